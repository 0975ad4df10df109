// Notes what the elements of a reply mean, after that reply has left.
import { pageRunsScripts } from '../dom/bridge.ts';
import { nextMoment } from '../dom/moment.ts';
import type { Meanings } from '../protocol.ts';
import { Places, meanings } from '../semantics/places.ts';
import { nextTask } from '../settling/settle.ts';

const SLICE_MS = 4;

const unfinished = new Set<() => void>();

/** On a long page this takes as long as a reading, so it works in slices, which the next reading need not wait for. */
export async function witness(ids: number[]): Promise<Meanings> {
  const [places, waiting, noted] = [new Places(), ids.toReversed(), meanings([])];
  function work(ms = Infinity): void {
    const until = performance.now() + ms;
    while (waiting.length > 0 && performance.now() < until)
      noted.elements.push(...meanings(waiting.splice(-1), places).elements);
  }
  if (!pageRunsScripts()) work();
  unfinished.add(work);
  try {
    for (work(SLICE_MS); waiting.length > 0; work(SLICE_MS)) await nextTask().then(nextMoment);
  } finally {
    unfinished.delete(work);
  }
  return noted;
}

/** Call before anything is done to the page. */
export function finishWitnessing(): void {
  for (const work of unfinished) work();
}
