import { formatLine, quote, say, shorten, toolFor, type Message, type PageReading } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';
import type { PageDocument } from '../browser/frames.ts';
import { listPage, type Item, type Listing, type PageAccess } from './listing.ts';
import { Excerpt, MAX_OUTLINE_TOKENS, indexesWhere, isListed, outline, type Lines } from './outline.ts';
import type { Refs } from './refs.ts';

/** Reading on through a long page does not list all of it again for each part. */
const WHOLE_LISTING_TTL_MS = 10_000;
const MAX_OPENING_LINES = 3000;

/** The reader of a turn that names none. */
export const HOST = {};

export const outlineView = ({ tab, tabs, masks }: PageAccess, { title }: Listing, lines: Lines): PageReading => ({
  kind: 'outline',
  title,
  url: masks.mask(tab.url),
  tab: tab.number,
  tabCount: tabs.all.length,
  ...lines,
});

/** The page as a reader was last told it. */
interface Baseline {
  listing: Listing;
  url: string;
  memory: PageMemory;
}

/** Knows what each reader was last told of the page, and so what to tell it now. */
export class Observer {
  readonly #baselines = new WeakMap<object, Baseline>();
  /** The lines that have left the page, and what each went with. A document says so once, to whichever reader comes first. */
  readonly #gone = new LRUCache<string, string>({ maxSize: MAX_LINES_REMEMBERED, sizeCalculation: () => 1 });
  #whole: { listing: Listing; at: number; maskVersion: number } | undefined;

  constructor(private readonly refs: Refs) {}

  /** The outline of a page that is new to the reader, and otherwise only what changed. */
  async observe(page: PageAccess, reader: object, wantsOutline: boolean): Promise<PageReading> {
    this.#whole = undefined;
    const listing = await listPage(page);
    const url = page.masks.mask(page.tab.url);
    // The browser is slower to tell of a title than the page is.
    page.tab.retitle(listing.title);
    for (const uid of listing.gone) this.#gone.set(uid, uid);
    for (const [uid, part] of listing.goneWith ?? []) this.#gone.set(uid, part);
    for (const { uid } of listing.items) this.#gone.delete(uid);

    // A reader starts from what the host saw, such as the start page.
    const own = this.#baselines.get(reader);
    const last = own ?? this.#baselines.get(HOST);
    const before = last?.listing.document === listing.document ? last : undefined;
    const memory = own && before ? own.memory : new PageMemory(before?.memory);
    const differences = memory.update(listing, this.#gone, before?.url === url);
    this.#baselines.set(reader, { listing, url, memory });

    const scrolled = before?.listing.scroll.top !== listing.scroll.top;
    const isOtherView = !before || before.listing.modal !== listing.modal;
    const isNew = isOtherView || (before.url !== url && (scrolled || differences.removed.length > 0));
    const newness = isNew ? { isNew } : {};
    if (isOtherView || wantsOutline || (isNew && !hasMostlyStayed(before.listing, listing, differences))) {
      const { lines, footer } = outline(listing, this.refs);
      return { ...outlineView(page, listing, { lines, footer: [...aboutSelection(listing), ...footer] }), ...newness };
    }
    const changes = changedLines(listing, differences, scrolled, this.refs);
    if (listing.selection !== before.listing.selection) {
      const isAllThatChanged = !listing.selection && changes.lines.length + changes.gone.length === 0;
      changes.footer.push(...(isAllThatChanged ? ['(No text is selected now.)'] : aboutSelection(listing)));
    }
    return {
      kind: 'changes',
      url: before.url === url ? undefined : url,
      title: before.listing.title === listing.title ? undefined : listing.title,
      ...changes,
      ...newness,
    };
  }

  /** Every line of the page, unless it is very long. */
  async opening(page: PageAccess): Promise<Listing> {
    const listing = await listPage(page, { whole: true, maxLines: MAX_OPENING_LINES });
    this.#whole = listing.cutShort ? undefined : { listing, at: performance.now(), maskVersion: page.masks.version };
    return listing;
  }

  /** Every line of the page. `continuing` accepts the listing that the last part came from. */
  async wholePage(page: PageAccess, continuing: boolean): Promise<Listing> {
    const kept = this.#whole;
    if (
      continuing &&
      kept?.maskVersion === page.masks.version &&
      kept.listing.document === page.document &&
      performance.now() - kept.at < WHOLE_LISTING_TTL_MS
    )
      return kept.listing;
    const listing = await listPage(page, { whole: true });
    this.#whole = { listing, at: performance.now(), maskVersion: page.masks.version };
    return listing;
  }
}

const aboutSelection = ({ selection }: Listing): Message[] =>
  selection ? [`(Selected text: ${quote(selection)})`] : [];

/** The share of the view that must be as it was, for a list of changes to say enough. */
const MIN_SHARE_STAYED = { still: 0.5, scrolled: 0.8 };

function hasMostlyStayed(before: Listing, now: Listing, { marks }: Differences): boolean {
  const inView = ({ items }: Listing) => items.filter((item) => item.distance === 0 && isListed(item));
  const [earlier, lines] = [new Set(inView(before).map(({ name }) => name)), inView(now)];
  const stayed = lines.filter((item) => earlier.has(item.name) && !marks.has(item));
  return stayed.length > lines.length * MIN_SHARE_STAYED[before.scroll.top === now.scroll.top ? 'still' : 'scrolled'];
}

const MAX_REMOVALS_LISTED = 8;
const MIN_LINES_IN_A_PART = 3;
const MAX_PART_TITLE_LENGTH = 60;
const MAX_LINES_REMEMBERED = 20_000;

interface KnownLine {
  text: string;
  words: string;
  document: PageDocument;
  /** Counts on through all listings, so those of the last one are the highest. */
  place: number;
}

interface GoneLine extends KnownLine {
  /** What it went with. */
  part: unknown;
}

interface Differences {
  marks: Map<Item, 'new' | 'changed'>;
  removed: GoneLine[];
  moved: Set<Item>;
  /** The words and values that have given way to others, if nothing else has changed. */
  replaced?: string[];
}

type GoneLines = Pick<LRUCache<string, string>, 'has' | 'peek'>;

/** Scrolling, or a new line above it, does not change an element. Where a canvas or a dragged thing is does matter. */
const withoutPlace = (item: Item): Item =>
  item.states?.[0]?.startsWith('at=') && item.role !== 'canvas' && item.role !== 'draggable'
    ? { ...item, states: item.states.slice(1) }
    : item;

/** One entry for each part that went as a whole, by its first line. */
function goneParts(removed: GoneLine[]): string[][] {
  const parts = new Map<unknown, string[]>();
  for (const { part, text } of removed.toSorted((a, b) => a.place - b.place)) {
    if (!parts.has(part)) parts.set(part, []);
    parts.get(part)?.push(text);
  }
  return [...parts.values()].flatMap((texts) =>
    texts.length < MIN_LINES_IN_A_PART ? texts.map((text) => [text]) : [texts],
  );
}

function describePart([first = '', ...rest]: string[]): string {
  if (rest.length === 0) return first;
  const title =
    first.length > MAX_PART_TITLE_LENGTH
      ? `${shorten(first, MAX_PART_TITLE_LENGTH - 2).replace(/\\+…$/, '…')}"`
      : first;
  return `${title} and ${rest.length} lines with it`;
}

/** What each line of one page said when it was last read. */
class PageMemory {
  readonly #lines: Map<string, KnownLine>;
  #lastListing: { start: number; end: number };

  constructor(copied?: PageMemory) {
    this.#lines = new Map(copied && copied.#lines);
    this.#lastListing = copied ? copied.#lastListing : { start: 0, end: 0 };
  }

  /** Remembers the listing, and returns how it differs from what was remembered. */
  update({ items }: Listing, gone: GoneLines, isSameAddress: boolean): Differences {
    const removed = this.#forget(gone);
    const marks = new Map<Item, 'new' | 'changed'>();
    const stayed: KeptLine[] = [];
    const { start, end } = this.#lastListing;
    const lines = items.filter(isListed);
    const isAmbiguous = repeatedIn(removed.map(({ text }) => text));
    const redrawn: Item[] = [];
    const replaced: string[] = [];
    for (const [index, item] of lines.entries()) {
      const text = formatLine(withoutPlace(item));
      const before = this.#lines.get(item.uid);
      this.#lines.set(item.uid, { text, words: item.value ?? item.name, document: item.document, place: end + index });
      // A page that draws itself afresh has not changed its text, though its controls may need new refs.
      const at = before ? -1 : removed.findIndex((line) => line.text === text);
      const [twin] = at < 0 ? [] : removed.splice(at, 1);
      if (text !== before?.text && (!twin || item.actionable)) marks.set(item, (before ?? twin) ? 'changed' : 'new');
      if (before && text !== before.text && isWording(item)) replaced.push(before.words);
      if (twin?.document === item.document && item.actionable && !isAmbiguous.has(text)) redrawn.push(item);
      const place = (before ?? (isAmbiguous.has(text) || item.actionable ? undefined : twin))?.place ?? -1;
      if (place >= start && !item.floating && !item.inRow) stayed.push({ item, place });
    }
    const isSameView = isSameAddress && ![...marks.keys()].some(({ role }) => role === 'heading');
    const moved = movedAmong(stayed);
    const isReworded = isSameView && removed.length + moved.size === 0 && marks.size === replaced.length;
    if (isSameView) for (const item of foundByOldRef(redrawn, lines)) marks.delete(item);
    this.#lastListing = { start: end, end: end + lines.length };
    return { marks, removed, moved, replaced: isReworded ? replaced : undefined };
  }

  /** Returns the lines that have left the page. */
  #forget(gone: GoneLines): GoneLine[] {
    const removed: GoneLine[] = [];
    for (const [uid, line] of this.#lines) {
      const hasLeft = gone.has(uid) || line.document.gone;
      if (hasLeft) removed.push({ ...line, part: line.document.gone ? line.document : gone.peek(uid) });
      if (hasLeft || this.#lines.size > MAX_LINES_REMEMBERED) this.#lines.delete(uid);
    }
    return removed;
  }
}

/** A long number says what the controls near it act on. */
const isWording = ({ role, name }: Item) => role !== 'row' && !/\d{3}/.test(name);

/** The redrawn controls that their names alone tell from all others, so that their refs still lead to them. */
function foundByOldRef(redrawn: Item[], lines: Item[]): Item[] {
  if (redrawn.length === 0) return [];
  const shared = repeatedIn(lines.filter(({ actionable }) => actionable).map(({ name }) => name));
  return redrawn.filter(({ name, inRow, fingerprint }) => name && !inRow && !fingerprint && !shared.has(name));
}

function repeatedIn(texts: string[]): Set<string> {
  const seen = new Set<string>();
  return new Set(texts.filter((text) => seen.has(text) || !seen.add(text)));
}

interface KeptLine {
  item: Item;
  place: number;
}

/** The stretch that is in another order than before, with a line on either side to place it by. */
function movedAmong(stayed: KeptLine[]): Set<Item> {
  const earlier = stayed.toSorted((a, b) => a.place - b.place);
  const differs = (line: KeptLine, index: number) => line !== earlier[index];
  const first = stayed.findIndex(differs);
  const stretch = first < 0 ? [] : stayed.slice(Math.max(first - 1, 0), stayed.findLastIndex(differs) + 2);
  return new Set(stretch.map(({ item }) => item));
}

/** After scrolling, a line beyond those read before is no change. */
function changedLines(
  { items }: Listing,
  { marks, removed, moved, replaced }: Differences,
  scrolled: boolean,
  refs: Refs,
): Lines & { gone: string[] } {
  const isKnown = (item: Item) =>
    isListed(item) && marks.get(item) !== 'new' && !item.fresh && !item.floating && !item.aside;
  const [firstKnown, lastKnown] = [items.findIndex(isKnown), items.findLastIndex(isKnown)];
  const isAmongKnown = (index: number) => index > firstKnown && index < lastKnown;
  const changed = indexesWhere(
    items,
    (item, index) =>
      marks.get(item) === 'changed' ||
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
    MAX_OUTLINE_TOKENS - 200,
  );
  const footer: Message[] = [];
  const parts = goneParts(removed);
  const unlisted = parts.slice(MAX_REMOVALS_LISTED).flat().length;
  if (unlisted > 0) footer.push(`(${unlisted} more lines are gone.)`);
  if (moved.size > 0) footer.push('(Lines have moved, and are shown in their new order.)');
  if (taken < changed.length)
    footer.push(say`(${changed.length - taken} more lines changed. Use ${toolFor('inspect')}.)`);
  const lines = excerpt.lines(refs, (item) => marks.get(item) ?? (moved.has(item) ? 'changed' : undefined), replaced);
  return { lines, gone: parts.slice(0, MAX_REMOVALS_LISTED).map(describePart), footer };
}
