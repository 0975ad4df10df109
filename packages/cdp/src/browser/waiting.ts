export const TIMED_OUT = Symbol('timed out');

/** The promise's outcome, unless the deadline or the signal comes first. */
export function within<T>(promise: Promise<T>, ms: number, signal?: AbortSignal): Promise<T | typeof TIMED_OUT> {
  return new Promise((resolve, reject) => {
    const finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    };
    const abort = () => {
      finish();
      reject(signal?.reason as Error);
    };
    const timer = setTimeout(() => {
      finish();
      resolve(TIMED_OUT);
    }, ms);
    signal?.addEventListener('abort', abort);
    if (signal?.aborted) abort();
    promise.finally(finish).then(resolve, reject);
  });
}

/** Lets a caller wait for a condition that is checked again whenever something changes. */
export class Changes {
  readonly #checks = new Set<() => void>();

  constructor(onChange: () => void) {
    this.#checks.add(onChange);
  }

  readonly announce = (): void => {
    for (const check of this.#checks) check();
  };

  /** Calls `listener` after every change, until `signal` aborts. */
  follow(listener: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#checks.add(listener);
    signal.addEventListener('abort', () => this.#checks.delete(listener), { once: true });
  }

  /** Says whether the condition came true in time. */
  async until(condition: () => boolean, ms: number, signal?: AbortSignal): Promise<boolean> {
    if (condition()) return true;
    let check = (): void => undefined;
    const met = new Promise<void>((resolve) => this.#checks.add((check = () => (condition() ? resolve() : undefined))));
    try {
      return (await within(met, ms, signal)) !== TIMED_OUT;
    } finally {
      this.#checks.delete(check);
    }
  }
}
