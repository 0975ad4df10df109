import { TIMED_OUT, within, type GoalWaiting } from '@wheelhouse/base';

/** The work's result, or undefined once the caller will wait no longer. */
export async function patiently<T>(work: Promise<T>, { Until }: GoalWaiting = {}): Promise<T | undefined> {
  const outcome = await within(work, Infinity, Until).catch((error: unknown) => {
    if (!Until?.aborted) throw error;
    return undefined;
  });
  return outcome === TIMED_OUT ? undefined : outcome;
}
