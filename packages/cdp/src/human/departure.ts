import type { Tab } from '../browser/tab.ts';

/** A person's request to leave a page. It is a step only once the tab has done so, since they can still call it off. */
export class Departure {
  readonly url: string | undefined;
  readonly #closes: boolean;
  readonly #from: { commits: number; url: string; abortedAt: number };

  constructor(
    readonly tab: Tab,
    private readonly summary: string,
    { url, closes = false }: { url?: string; closes?: boolean } = {},
  ) {
    this.url = url;
    this.#closes = closes;
    this.#from = { commits: tab.loads.commits, url: tab.url, abortedAt: tab.loads.pageAbortedAt };
  }

  /** Undefined while the tab is where it was. */
  get step(): string | undefined {
    const { loads, url, unreachable, closed } = this.tab;
    if (this.#closes) return closed ? this.summary : undefined;
    if (loads.commits === this.#from.commits && url === this.#from.url) return undefined;
    return unreachable ? `${this.summary}, but it did not load` : this.summary;
  }

  /** It was stopped, or led to a file or to nothing. */
  get isAbandoned(): boolean {
    const { loads, closed } = this.tab;
    return closed || (!this.#closes && loads.pageAbortedAt !== this.#from.abortedAt && !loads.navigating);
  }

  /** What can be said of it when the turn ends first. */
  get stepSoFar(): string | undefined {
    return this.tab.dialog ? undefined : `${this.summary} (still ${this.#closes ? 'closing' : 'loading'})`;
  }
}
