import { setTimeout } from 'node:timers/promises';

/** Starts the work unless the signal has aborted, and stops waiting for it once it does, even if the work goes on. */
export async function unlessAborted<T>(signal: AbortSignal, work: () => T | Promise<T>): Promise<T> {
  signal.throwIfAborted();
  let abort = (): void => undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      signal.addEventListener('abort', (abort = () => reject(signal.reason as Error)));
      Promise.resolve(work()).then(resolve, reject);
    });
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  if (ms > 0) await setTimeout(ms, undefined, { signal });
}

export async function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  const settled = new AbortController();
  const finish = () => settled.abort();
  work.then(finish, finish);
  await pause(ms, settled.signal).catch(finish);
  return settled.signal.aborted;
}
