import type { PageDocument } from '../browser/page-document.ts';
import { Excerpt, OUTLINE_TOKENS, indexesWhere, isWorthALine } from './excerpt.ts';
import type { Item, Listing } from './listing.ts';
import type { Refs } from './refs.ts';
import { formatLine, shorten } from './wording.ts';

const MOST_REMOVALS_LISTED = 8;
const MOST_LINES_REMEMBERED = 20_000;

/** What each line of one page said when it was last read. */
export class PageMemory {
  readonly #lines = new Map<string, { text: string; document: PageDocument }>();

  /** Remembers the listing, and returns how it differs from what was remembered. */
  update({ items, gone }: Listing): { marks: Map<Item, '+' | '~'>; removed: string[] } {
    const removed: string[] = [];
    const left = new Set(gone);
    for (const [uid, { text, document }] of this.#lines) {
      const hasLeft = left.has(uid) || document.gone;
      if (hasLeft) removed.push(text);
      if (hasLeft || this.#lines.size > MOST_LINES_REMEMBERED) this.#lines.delete(uid);
    }
    const marks = new Map<Item, '+' | '~'>();
    for (const item of items.filter(isWorthALine)) {
      const text = formatLine(item);
      const before = this.#lines.get(item.uid)?.text;
      this.#lines.set(item.uid, { text, document: item.document });
      // A page that draws itself afresh has not changed its text, though its controls need new refs.
      const twin = before === undefined ? removed.indexOf(text) : -1;
      if (twin >= 0) removed.splice(twin, 1);
      if (text !== before && (twin < 0 || item.actionable))
        marks.set(item, before === undefined && twin < 0 ? '+' : '~');
    }
    return { marks, removed };
  }
}

/** The changed lines, marked `+`, `~` or `-`. After scrolling, a line beyond those read before is no change. */
export function describeDifferences(
  { items }: Listing,
  { marks, removed }: ReturnType<PageMemory['update']>,
  scrolled: boolean,
  refs: Refs,
): string[] {
  const isKnown = (item: Item) =>
    isWorthALine(item) && marks.get(item) !== '+' && !item.fresh && !item.floating && !item.aside;
  const [firstKnown, lastKnown] = [items.findIndex(isKnown), items.findLastIndex(isKnown)];
  const isAmongKnown = (index: number) => index > firstKnown && index < lastKnown;
  const changed = indexesWhere(
    items,
    (item, index) =>
      marks.get(item) === '~' ||
      (marks.has(item) && (!scrolled || item.fresh === true || item.distance === 0 || isAmongKnown(index))),
  );
  const urgency = (index: number) =>
    Number(!items[index]?.fresh) + 2 * Number(items[index]?.distance !== 0 && !items[index]?.fresh);
  const excerpt = new Excerpt(items);
  const taken = excerpt.takeWhileFitting(
    changed.toSorted((a, b) => urgency(a) - urgency(b)),
    OUTLINE_TOKENS - 200,
  );
  const lines = excerpt.render(refs, (item) => `${marks.get(item) ?? ' '} `);
  lines.push(
    ...removed.slice(0, MOST_REMOVALS_LISTED).map((text) => `- ${text.length > 90 ? `${shorten(text, 80)}"` : text}`),
  );
  if (removed.length > MOST_REMOVALS_LISTED)
    lines.push(`(${removed.length - MOST_REMOVALS_LISTED} more lines are gone.)`);
  if (taken < changed.length) lines.push(`(${changed.length - taken} more lines changed. Use browser_Inspect.)`);
  return lines;
}
