import { isReading } from '../actions/browser-action.ts';
import type { StepRecord } from '../engine/results.ts';

interface Stagnation {
  /** How many screenshots, steps or addresses in a row show it. */
  count: number;
  kind: 'stuck' | 'loop' | 'errors';
}

export const WORRYING = 3;

function trailing<T>(items: readonly T[], test: (item: T, index: number) => boolean): number {
  return items.length - 1 - items.findLastIndex((item, index) => !test(item, index));
}

/** Reading and calling tools are progress that no screenshot shows. */
const learned = (step: StepRecord) =>
  !step.Error && (step.ToolCalls.length > 0 || step.ActionsRequested.some(isReading));

/** The strongest sign that the steps, which led to this page, are getting nowhere. */
export function stagnationOf(steps: readonly StepRecord[], url: string, screenshot: string): Stagnation {
  const urls = [...steps.map(({ Url }) => Url), url];
  const cycle = (length: number) => {
    const repeated = trailing(urls, (address, index) => address === urls[index - length]);
    return repeated >= length && new Set(urls.slice(-length)).size > 1 ? repeated + length : 0;
  };
  const unchanged = trailing(steps, (step) => screenshot !== '' && step.Screenshot === screenshot && !learned(step));
  const signs: Stagnation[] = [
    { kind: 'errors', count: trailing(steps, ({ Error }) => Error !== undefined) },
    { kind: 'loop', count: Math.max(cycle(2), cycle(3)) },
    { kind: 'stuck', count: unchanged > 0 ? unchanged + 1 : 0 },
  ];
  return signs.reduce((a, b) => (b.count > a.count ? b : a));
}
