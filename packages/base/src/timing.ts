import pTimeout from 'p-timeout';

export const TIMED_OUT = Symbol('timed out');

/** For a failure that leaves nothing to do, such as a command whose target has closed meanwhile. */
export const ignore = (): undefined => undefined;

/** The promise's outcome, unless the deadline comes first. It throws the signal's reason if that does. */
export function within<T>(promise: Promise<T>, ms: number, signal?: AbortSignal): Promise<T | typeof TIMED_OUT> {
  promise.catch(ignore);
  return pTimeout<T, typeof TIMED_OUT>(promise, { milliseconds: Math.max(ms, 1), signal, fallback: () => TIMED_OUT });
}

/** Starts the work unless the signal has aborted, and stops waiting for it once it does, even if the work goes on. */
export async function unlessAborted<T>(signal: AbortSignal, work: () => T | Promise<T>): Promise<T> {
  signal.throwIfAborted();
  return (await within(Promise.resolve(work()), Infinity, signal)) as T;
}

/** Aborts with any of its parents. Unlike `AbortSignal.any`, aborting it leaves nothing on a long-lived parent. */
export function childController(...parents: (AbortSignal | undefined)[]): AbortController {
  const child = new AbortController();
  for (const parent of parents) {
    if (parent?.aborted) child.abort(parent.reason);
    parent?.addEventListener('abort', () => child.abort(parent.reason), { signal: child.signal });
  }
  return child;
}

/** Registers something to close when the enclosing `withCleanup` ends. */
export type Defer = (close: () => unknown) => void;

/** Runs `work`, then closes whatever it has opened, the newest first, also when it fails. */
export async function withCleanup<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  const closers: (() => unknown)[] = [];
  try {
    return await work((close) => closers.unshift(close));
  } finally {
    for (const close of closers) await close();
  }
}

/** A longer wait, as for a spent quota, is reported instead of sat out. */
export const MAX_RETRY_WAIT_MS = 30_000;

/** How long a service's reply asks its caller to wait, in any of the forms that the vendors' SDKs obey. */
export function retryAfterMs(headers: Headers): number | undefined {
  const written = headers.get('retry-after') ?? '';
  const forms = [
    parseFloat(headers.get('retry-after-ms') ?? ''),
    parseFloat(written) * 1000,
    Date.parse(written) - Date.now(),
  ];
  return forms.find((ms) => ms > 0);
}
