// A row that a run makes shows when it was made, and a replay's row will show another time.
import { CELL_BREAK, CLOCK_TIME, RUN_TIME } from '@wheelhouse/base';
import type { TraceTarget } from './trace.ts';

const MAX_AGE_MINUTES = 10;
/** A clock may have 12 hours. */
const HALF_DAY_MINUTES = 12 * 60;

function isRecent(cell: string, now: Date): boolean {
  const [, hours, minutes] = CLOCK_TIME.exec(cell) ?? [];
  const shown = Number(hours) * 60 + Number(minutes);
  const clocks = [now.getHours() * 60 + now.getMinutes(), now.getUTCHours() * 60 + now.getUTCMinutes()];
  return clocks.some((clock) => (clock - shown + 2 * HALF_DAY_MINUTES) % HALF_DAY_MINUTES <= MAX_AGE_MINUTES);
}

/** Marks the last few minutes' times in a row that has a cell of what the run typed. */
export function markRunTimes(target: TraceTarget, typed: string[]): TraceTarget {
  const now = new Date();
  const marked = (text: string) => {
    const cells = text.split(CELL_BREAK);
    if (!cells.some((cell) => typed.includes(cell))) return text;
    const isRunTime = (cell: string) =>
      isRecent(cell, now) && !typed.some((value) => cell.includes(value) && /\d:\d/.test(value));
    return cells.map((cell) => (isRunTime(cell) ? RUN_TIME : cell)).join(CELL_BREAK);
  };
  // Where another row differs only in such things, they are what tells the two apart.
  if (target.Exact) return target;
  return { ...target, Row: target.Row && marked(target.Row), Around: target.Around?.map(marked) };
}
