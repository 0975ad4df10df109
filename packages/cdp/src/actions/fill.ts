import { WheelhouseError, type ActionOf, type FillField } from '@wheelhouse/base';
import type { FieldValue, FillPlan } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import { chordOf, parseChord } from '../input/keys.ts';
import type { Located } from '../perception/refs.ts';
import { countOf, quote } from '../perception/wording.ts';
import { fillLabels, guardSecret } from '../secrets/labels.ts';
import { BUSY_BOUND_MS, askLast, settle } from '../settling/settle.ts';
import { DrawnList } from './choose.ts';
import { press } from './keyboard.ts';
import { clickElement } from './pointer.ts';
import { NotYet, type Step } from '../context/action-context.ts';
import { aimAt, tryToAcquire } from './targets.ts';
import { compareValues, showsChoice, showsCode } from './value-comparison.ts';

/** Longer text is not worth typing a second time, key by key. */
const MAX_RETYPED_LENGTH = 200;

interface Planned {
  document: PageDocument;
  id: number;
  label: string;
  role: string;
  isSecret: boolean;
  plan: Exclude<FillPlan, { step: 'refuse' }>;
}

export async function fill(step: Step, { Fields }: ActionOf<'fill'>): Promise<void> {
  const filled: Planned[] = [];
  const progress = () => `Filled ${filled.length} of ${countOf(Fields.length, 'field')}`;
  for (const field of Fields) {
    if (filled.length > 0) step.fail(`${progress()} before the page interrupted.`);
    // A select may submit its form as soon as it is set.
    const onSetting = (label: string) => {
      if (filled.length === Fields.length - 1)
        step.succeed(`Filled ${Fields.length === 1 ? label : countOf(Fields.length, 'field')}.`);
      else step.fail(`Filled ${filled.length + 1} of ${countOf(Fields.length, 'field')} before the page interrupted.`);
    };
    try {
      const planned = await plan(step, field, onSetting);
      await carryOut(step, planned, filled.length === Fields.length - 1);
      step.secretFor = undefined;
      filled.push(planned);
    } catch (error) {
      if (!(error instanceof WheelhouseError) || step.turn.Signal.aborted) throw error;
      // The cause may quote the value, so it stays off the first line.
      throw new WheelhouseError(
        error.Code,
        `${progress()}, and stopped at field ${filled.length + 1}.\n${error.message}`,
      );
    }
  }
  await settle(step);
  await readBack(step, filled);
}

function plan(step: Step, field: FillField, onSetting: (label: string) => void): Promise<Planned> {
  const before = step.outcome;
  return step.retry(async (isLast) => {
    const { Value } = field;
    // A secret waits until its field is known and masked.
    const isPlain = typeof Value === 'string' && !step.browser.context.Secrets.IsLabelled(Value);
    const acquired = await tryToAcquire(step, field, 'fill', isLast, isPlain ? { value: Value } : undefined);
    if (acquired instanceof NotYet) return acquired;
    const {
      document,
      target: { id, role },
      label,
    } = acquired;
    const value = Array.isArray(Value)
      ? Value.map((item) => fillLabels(step, document, item))
      : fillLabels(step, document, Value);
    const isSecret = step.secretFor !== undefined;
    if (isSecret) await step.ask(document.call('maskField', id));
    // Planning sets selects and dates itself, so it counts as input.
    step.turn.Signal.throwIfAborted();
    onSetting(label);
    const planned = acquired.plan ?? (await step.ask(document.call('planFill', id, value)));
    if (planned.step !== 'refuse') return { document, id, label, role, isSecret, plan: planned };
    step.outcome = before;
    if (planned.mayChange) return new NotYet(`${label} ${planned.reason}.`);
    throw new WheelhouseError('bad-input', `${label} ${planned.reason}.`);
  });
}

async function carryOut(step: Step, planned: Planned, isLastField: boolean): Promise<void> {
  const { document, id, plan: how } = planned;
  switch (how.step) {
    case 'done':
      return;
    case 'click':
      return clickElement(step, (isLast) => aimAt(step, { document, id: how.id }, 'click', isLast));
    case 'insert':
      return fillTextField(step, planned, isLastField);
    case 'edit':
      return fillEditor(step, planned);
    case 'paste':
      await press(step, parseChord('Control+A'));
      await step.ask(document.call('painted'));
      step.turn.Signal.throwIfAborted();
      if (!how.expected || planned.isSecret || !(await step.ask(document.call('paste', how.expected))))
        await replaceSelection(step, how.expected);
      return step.ask(document.call('painted'));
    case 'suggest':
      await replaceSelection(step, how.expected);
      if (!planned.isSecret && (await new DrawnList(step, planned).takeSuggestion(how.expected)))
        planned.plan = { step: 'choose', expected: how.expected, options: [how.expected] };
      return;
    case 'boxes':
      for (const [index, character] of Array.from(how.expected).entries()) {
        await step.ask(document.call('focusField', how.ids[index] ?? 0, 'all'));
        await press(step, chordOf(character));
      }
      return;
    case 'choose':
      how.options = await new DrawnList(step, { document, id }).replace(how.options);
      return;
    case 'slide':
      return slide(step, planned, Number(how.expected));
  }
}

async function replaceSelection(step: Step, text: string): Promise<void> {
  if (!text) return press(step, chordOf('Backspace'));
  if (step.secretFor) await guardSecret(step);
  await step.ask(step.browser.device.insert(step.tab.session, step.turn, text));
}

async function holdsIt(step: Step, { document, id, plan: { expected, step: kind } }: Planned): Promise<boolean> {
  const read = await step.ask(document.call('readField', id));
  return !read || compareValues(expected, read.value, kind === 'edit') !== 'different';
}

async function fillTextField(step: Step, planned: Planned, isLastField: boolean): Promise<void> {
  const {
    document,
    id,
    plan: { expected },
  } = planned;
  await replaceSelection(step, expected);
  step.turn.Signal.throwIfAborted();
  const committed = document.call('commitIfHolds', id, expected, isLastField);
  if (await (isLastField ? askLast(step, committed, Boolean) : step.ask(committed))) return;
  // A field with a mask may listen only to keys.
  if (expected.length <= MAX_RETYPED_LENGTH && !/[\n\t]/.test(expected) && !(await holdsIt(step, planned))) {
    if (!(await step.ask(document.call('focusField', id, 'all')))) return;
    await replaceSelection(step, '');
    for (const character of expected) await press(step, chordOf(character));
  }
  // Leaving the field would cancel suggestions that come after a pause.
  if (isLastField) await step.ask(document.call('settle', BUSY_BOUND_MS));
  step.turn.Signal.throwIfAborted();
  await step.ask(document.call('commitField'));
}

/** An editor keeps its own model, which follows real keys but not always a selection made by script. */
async function fillEditor(step: Step, planned: Planned): Promise<void> {
  const selectAll = async () => {
    await press(step, parseChord('Control+A'));
    await step.ask(planned.document.call('painted'));
  };
  await selectAll();
  await replaceSelection(step, planned.plan.expected);
  await step.ask(planned.document.call('painted'));
  if (await holdsIt(step, planned)) return;
  await selectAll();
  await replaceSelection(step, '');
  for (const [index, line] of planned.plan.expected.split('\n').entries()) {
    // In a chat box, Enter alone would send the message.
    if (index > 0) await press(step, parseChord('Shift+Enter'));
    if (line) await replaceSelection(step, line);
  }
}

async function readBack(step: Step, filled: Planned[]): Promise<void> {
  const valueOf = async ({ document, id }: Planned) =>
    step.previews.get(document)?.fields[id] ?? step.askFrame(document, () => document.call('readField', id));
  const values = await step.ask(Promise.all(filled.map(valueOf)));
  const wrong = filled.filter((planned, index) => {
    const isSuperseded = filled
      .slice(index + 1)
      .some(({ document, id }) => document === planned.document && id === planned.id);
    const read = values[index];
    return !isSuperseded && read !== undefined && !accepts(step, planned, read);
  });
  if (wrong.length > 0) step.fail(`The page did not keep the value of ${wrong.map(({ label }) => label).join(', ')}.`);
}

/** Notes any difference from what was asked for, and says whether the field is as good as filled. */
function accepts(step: Step, { label, isSecret, plan: how }: Planned, read: FieldValue): boolean {
  const { secret, choices } = read;
  const value = how.step === 'choose' && choices ? choices.map(({ name }) => name).join(', ') : read.value;
  const { step: kind, expected } = how;
  if (how.step === 'choose' && showsChoice(read, how.options)) return true;
  if (kind === 'paste' && showsCode(value, expected)) return true;
  const verdict = compareValues(expected, value, kind === 'edit');
  if (verdict === 'same') return true;
  const holds = isSecret ? 'something else' : secret ? countOf(value.length, 'character') : quote(value, 300);
  step.notes.push(
    verdict === 'reformatted'
      ? `The page changed the value: ${label} holds ${holds}.`
      : `${label} holds ${holds} instead. The page changed or refused the value; check what it allows.`,
  );
  // A masked card number may be grouped in fours, but a password must stay as it is.
  return verdict === 'reformatted' && (!secret || (isSecret && /^[\d\s/-]+$/.test(expected)));
}

const MAX_PRESSES = 300;
/** With fewer arrow presses than this to go, Page Up is not worth trying. */
const FAR = 12;

/** Brings the focused slider as near to a value as its keys can. */
export async function slide(step: Step, { document, id }: Located, wanted: number): Promise<void> {
  const read = async () => Number((await step.ask(document.call('readField', id)))?.value);
  let now = await read();
  /** How far each key has been seen to move it. */
  const strides: { arrow?: number; page?: number } = {};
  for (let presses = 0; presses < MAX_PRESSES; presses++) {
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
