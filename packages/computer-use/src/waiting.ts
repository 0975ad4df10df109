import { setTimeout } from 'node:timers/promises';
import { TIMED_OUT, ignore, within } from '@wheelhouse/base';

export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  if (ms > 0) await setTimeout(ms, undefined, { signal });
}

export const settlesWithin = async (work: Promise<unknown>, ms: number): Promise<boolean> =>
  (await within(work.catch(ignore), ms)) !== TIMED_OUT;
