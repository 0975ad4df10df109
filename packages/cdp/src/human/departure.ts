import type { Tab } from '../browser/tab.ts';

/** A person's request for another page. It is a step only once the tab has gone there, since they can still call it off. */
export class Departure {
  readonly #from: { commits: number; url: string; abortedAt: number };

  constructor(
    private readonly tab: Tab,
    private readonly summary: string,
    readonly url?: string,
  ) {
    this.#from = { commits: tab.loads.commits, url: tab.url, abortedAt: tab.loads.pageAbortedAt };
  }

  /** Undefined while the tab is where it was. */
  get step(): string | undefined {
    const { loads, url, unreachable } = this.tab;
    if (loads.commits === this.#from.commits && url === this.#from.url) return undefined;
    return unreachable ? `${this.summary}, but it did not load` : this.summary;
  }

  /** It was stopped, or led to a file or to nothing. */
  get isAbandoned(): boolean {
    return this.tab.loads.pageAbortedAt !== this.#from.abortedAt && !this.tab.loads.navigating;
  }

  /** What can be said of it when the turn ends first. */
  get stepSoFar(): string | undefined {
    return this.tab.dialog ? undefined : `${this.summary} (still loading)`;
  }
}
