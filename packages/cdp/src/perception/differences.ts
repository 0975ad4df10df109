import type { PageDocument } from '../browser/frames.ts';
import { Excerpt, OUTLINE_TOKENS, indexesWhere, isWorthALine } from './outline.ts';
import type { Item, Listing } from './listing.ts';
import type { Refs } from './refs.ts';
import { formatLine, shorten } from './wording.ts';

const MAX_REMOVALS_LISTED = 8;
const MAX_LINES_REMEMBERED = 20_000;

interface Remembered {
  text: string;
  document: PageDocument;
  /** Counts on through all listings, so those of the last one are the highest. */
  place: number;
}

interface Differences {
  marks: Map<Item, '+' | '~'>;
  removed: string[];
  moved: Set<Item>;
}

/** What each line of one page said when it was last read. */
export class PageMemory {
  readonly #lines = new Map<string, Remembered>();
  #lastListing = { start: 0, end: 0 };

  /** Remembers the listing, and returns how it differs from what was remembered. */
  update({ items, gone }: Listing): Differences {
    const removed = this.#forget(new Set(gone));
    const marks = new Map<Item, '+' | '~'>();
    const stayed: Stayed[] = [];
    const { start, end } = this.#lastListing;
    const lines = items.filter(isWorthALine);
    const isAmbiguous = repeatedIn(removed.map(({ text }) => text));
    for (const [index, item] of lines.entries()) {
      const text = formatLine(item);
      const before = this.#lines.get(item.uid);
      this.#lines.set(item.uid, { text, document: item.document, place: end + index });
      // A page that draws itself afresh has not changed its text, though its controls need new refs.
      const at = before ? -1 : removed.findIndex((line) => line.text === text);
      const [twin] = at < 0 ? [] : removed.splice(at, 1);
      if (text !== before?.text && (!twin || item.actionable)) marks.set(item, (before ?? twin) ? '~' : '+');
      const place = (before ?? (isAmbiguous.has(text) || item.actionable ? undefined : twin))?.place ?? -1;
      if (place >= start && !item.floating && !item.inRow) stayed.push({ item, place });
    }
    this.#lastListing = { start: end, end: end + lines.length };
    return { marks, removed: removed.map(({ text }) => text), moved: movedAmong(stayed) };
  }

  /** Returns the lines that have left the page. */
  #forget(gone: Set<string>): Remembered[] {
    const removed: Remembered[] = [];
    for (const [uid, line] of this.#lines) {
      const hasLeft = gone.has(uid) || line.document.gone;
      if (hasLeft) removed.push(line);
      if (hasLeft || this.#lines.size > MAX_LINES_REMEMBERED) this.#lines.delete(uid);
    }
    return removed;
  }
}

function repeatedIn(texts: string[]): Set<string> {
  const seen = new Set<string>();
  return new Set(texts.filter((text) => seen.has(text) || !seen.add(text)));
}

interface Stayed {
  item: Item;
  place: number;
}

/** The stretch that is in another order than before, with a line on either side to place it by. */
function movedAmong(stayed: Stayed[]): Set<Item> {
  const earlier = stayed.toSorted((a, b) => a.place - b.place);
  const differs = (line: Stayed, index: number) => line !== earlier[index];
  const first = stayed.findIndex(differs);
  const stretch = first < 0 ? [] : stayed.slice(Math.max(first - 1, 0), stayed.findLastIndex(differs) + 2);
  return new Set(stretch.map(({ item }) => item));
}

/** The changed lines, marked `+`, `~` or `-`. After scrolling, a line beyond those read before is no change. */
export function describeDifferences(
  { items }: Listing,
  { marks, removed, moved }: Differences,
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
      moved.has(item) ||
      (marks.has(item) && (!scrolled || item.fresh === true || item.distance === 0 || isAmongKnown(index))),
  );
  const urgency = (index: number) => {
    const item = items[index];
    if (!item || !marks.has(item)) return 4;
    return item.fresh ? 0 : item.distance === 0 ? 1 : 3;
  };
  const excerpt = new Excerpt(items);
  const taken = excerpt.takeWhileFitting(
    changed.toSorted((a, b) => urgency(a) - urgency(b)),
    OUTLINE_TOKENS - 200,
  );
  const lines = excerpt.render(refs, (item) => `${marks.get(item) ?? (moved.has(item) ? '~' : ' ')} `);
  lines.push(
    ...removed.slice(0, MAX_REMOVALS_LISTED).map((text) => `- ${text.length > 90 ? `${shorten(text, 80)}"` : text}`),
  );
  if (removed.length > MAX_REMOVALS_LISTED)
    lines.push(`(${removed.length - MAX_REMOVALS_LISTED} more lines are gone.)`);
  if (moved.size > 0) lines.push('(Lines have moved, and are shown in their new order.)');
  if (taken < changed.length) lines.push(`(${changed.length - taken} more lines changed. Use browser_Inspect.)`);
  return lines;
}
