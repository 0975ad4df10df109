import { chordOf } from '../input/keys.ts';
import type { Located } from '../perception/refs.ts';
import { press } from './keyboard.ts';
import type { Step } from './step.ts';

const MOST_PRESSES = 300;
/** With fewer arrow presses than this to go, Page Up is not worth trying. */
const FAR = 12;

/** Brings the focused slider as near to a value as its keys can. */
export async function slide(step: Step, { document, id }: Located, wanted: number): Promise<void> {
  const read = async () => Number((await step.ask(document.call('readField', id)))?.value);
  let now = await read();
  /** How far each key has been seen to move it. */
  const strides: { arrow?: number; page?: number } = {};
  for (let presses = 0; presses < MOST_PRESSES; presses++) {
    const distance = Math.abs(wanted - now);
    if (!(distance > (strides.arrow ?? 0) / 2)) return;
    const { arrow = Infinity, page = arrow * FAR } = strides;
    const size = page > 0 && distance >= page ? 'page' : 'arrow';
    await press(step, chordOf(`${size === 'page' ? 'Page' : 'Arrow'}${wanted > now ? 'Up' : 'Down'}`));
    const before = now;
    now = await read();
    if (now === before) now = await step.ask(document.call('painted')).then(read);
    if (now === before && size === 'arrow') return;
    strides[size] = Math.abs(now - before);
  }
}
