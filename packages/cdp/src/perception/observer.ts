import type { Step } from '../context/action-context.ts';
import { PageMemory, describeDifferences } from './differences.ts';
import { listPage, type Listing } from './listing.ts';
import { outline } from './outline.ts';
import type { Refs } from './refs.ts';
import { UNTRUSTED, quote, shortUrl } from './wording.ts';

/** Reading on through a long page does not list all of it again for each part. */
const WHOLE_LISTING_LIFE_MS = 10_000;
const OPENING_LINES = 3000;

export const pageHeading = (step: Step, { title }: Listing): string[] => {
  const { tabs } = step.browser;
  const which = tabs.all.length > 1 ? ` (tab ${step.tab.number}; ${tabs.all.length} are open)` : '';
  return [`Page: ${title ? `${quote(title)} ` : ''}${shortUrl(step.tab.url)}${which}`, UNTRUSTED];
};

/** Knows what the agent was last told of the page, and so what to tell it now. */
export class Observer {
  #last: { listing: Listing; url: string; memory: PageMemory } | undefined;
  #whole: { listing: Listing; at: number } | undefined;

  constructor(private readonly refs: Refs) {}

  /** The outline of a page that is new to the agent, and otherwise only what changed. */
  async observe(step: Step): Promise<string[]> {
    this.#whole = undefined;
    const listing = await listPage(step);
    const { url } = step.tab;
    step.retitle(listing.title);
    const before = this.#last?.listing.document === listing.document ? this.#last : undefined;
    const memory = before?.memory ?? new PageMemory();
    const differences = memory.update(listing);
    this.#last = { listing, url, memory };
    const scrolled = before?.listing.scroll.top !== listing.scroll.top;
    const isNewView =
      !before ||
      before.listing.modal !== listing.modal ||
      (before.url !== url && (scrolled || differences.removed.length > 0));
    if (isNewView) step.extras.NewView = true;
    if (isNewView || step.wantsOutline) return [...pageHeading(step, listing), ...outline(listing, this.refs)];
    const lines = describeDifferences(listing, differences, scrolled, this.refs);
    const moved = before.url === url ? [] : [`The address is now ${shortUrl(url)}`];
    const retitled = before.listing.title === listing.title ? [] : [`The title is now ${quote(listing.title)}.`];
    if (lines.length > 0) return [...moved, ...retitled, `${UNTRUSTED} Changes (+ new, ~ changed, - gone):`, ...lines];
    return moved.length + retitled.length > 0 || step.refused
      ? [...moved, ...retitled]
      : ['Nothing that the outline shows has changed.'];
  }

  /** Every line of the page, unless it is very long. */
  async opening(step: Step): Promise<Listing> {
    const listing = await listPage(step, { whole: true, mostLines: OPENING_LINES });
    this.#whole = listing.cutShort ? undefined : { listing, at: performance.now() };
    return listing;
  }

  /** Every line of the page. `continuing` accepts the listing that the last part came from. */
  async wholePage(step: Step, continuing: boolean): Promise<Listing> {
    const kept = this.#whole;
    if (continuing && kept?.listing.document === step.document && performance.now() - kept.at < WHOLE_LISTING_LIFE_MS)
      return kept.listing;
    const listing = await listPage(step, { whole: true });
    this.#whole = { listing, at: performance.now() };
    return listing;
  }
}
