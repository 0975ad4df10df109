import { TIMED_OUT, within } from '@wheelhouse/base';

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
  async until(condition: () => unknown, ms: number, signal?: AbortSignal): Promise<boolean> {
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
