import { formatLine, joined, say, toolFor, type Message, type OutlineLine, type PageReading } from '@wheelhouse/base';
import type { PageDocument } from '../browser/frames.ts';
import type { Item, Listing } from './listing.ts';
import type { Located, Refs } from './refs.ts';

const TOKEN = /[A-Z]?[a-z]{1,7}|[A-Z]{1,2}|\d{1,3}|[!-/:-@[-`{-~]{1,2}|[\u0400-\u04ff]{1,3}|\n|\S/g;

/** Close to what models' tokenizers count, in any script, and a hundred times cheaper. */
const estimateTokens = (text: string): number => text.match(TOKEN)?.length ?? 0;

/** The length of the longest start of the text that fits. */
function lengthWithin(text: string, tokens: number): number {
  let count = 0;
  for (const { index } of text.matchAll(TOKEN)) if (++count > tokens) return index;
  return text.length;
}

/** Equal for text that a person would call the same. */
export const normalized = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, ' ')
    .trim();

const MAX_PART_TOKENS = 1400;
export const MAX_PART_LENGTH = 12_000;
const CONTAINERS = new Set(['gap', 'iframe', 'scrollarea', 'navigation', 'menu', 'tablist']);

function textOf({ role, name, value, states, glue }: Item): string {
  if (role === 'heading' && glue === undefined) return `# ${name}`;
  if (states?.includes('checked') || states?.includes('unchecked'))
    return `${states.includes('checked') ? '☑' : '☐'} ${name}`;
  if (value !== undefined) return name ? `${name}: ${value}` : value;
  return role === 'img' && name ? `[image: ${name}]` : name;
}

const CAVEATS: Record<string, string | undefined> = {
  'only-lines-in-view': '\n[This is only the lines that the editor has drawn. Scroll it to read the rest.]',
  'tabs-shown-as-spaces': '\n[This editor draws tabs as spaces, so some of these spaces may be tabs.]',
};

/** The page as a person would read it aloud. A field's text is given as it is, since it may be filled back in. */
export function pageText({ items }: Listing): string {
  const isVerbatim = ({ role, value, inRow }: Item) =>
    role === 'textbox' && (inRow ? /\n|\s\s/ : /./s).test(value ?? '');
  let [text, prose] = ['', ''];
  const tidied = () => (text ? prose : prose.trimStart()).replace(/\n\s*\n/g, '\n');
  for (const item of items) {
    if (isVerbatim(item)) {
      prose += item.inRow || item.value?.includes('\n') ? '\n' : (item.glue ?? '\n');
      text += tidied() + textOf(item);
      prose = item.states?.map((state) => CAVEATS[state] ?? '').join('') ?? '';
    } else if (!item.inRow && !CONTAINERS.has(item.role)) prose += (item.glue ?? '\n') + textOf(item);
  }
  return text + tidied().trimEnd();
}

/** Where the part that starts here ends: at a line's end if one is near, else a word's. */
export function endOfPart(text: string, start: number): number {
  const rest = text.slice(start, start + MAX_PART_LENGTH);
  const part = rest.slice(0, lengthWithin(rest, MAX_PART_TOKENS));
  if (start + part.length === text.length) return text.length;
  const cut = [part.lastIndexOf('\n'), part.lastIndexOf(' ')].find((index) => index > part.length * 0.7);
  return start + (cut ? cut + 1 : part.isWellFormed() ? part.length : part.length - 1);
}

export const MAX_OUTLINE_TOKENS = 1400;
/** The ref, the indent and the line break. */
const LINE_OVERHEAD_TOKENS = 2;
const REF_TOKENS = 3;

/** False for gaps, and for bare punctuation such as the commas between links. */
export const isListed = (item: Item): boolean =>
  item.role !== 'gap' &&
  ((item.role !== 'text' && item.role !== 'heading') ||
    !/^[\s.,;:|·•()[\]/¶»«›—–-]*$/.test(item.name) ||
    (item.glue === undefined && /[—–-]/.test(item.name)));

/** Some of a listing's lines, chosen within a budget of tokens and shown in reading order under what holds them. */
export class Excerpt {
  readonly #chosen = new Set<number>();
  /** The line that each one needs in order to make sense: its container, or a row's column names. */
  readonly #needs: Int32Array;
  #spent = 0;

  constructor(readonly items: Item[]) {
    this.#needs = new Int32Array(items.length);
    const open: number[] = [];
    items.forEach((item, index) => {
      const closes = (holder: Item | undefined) =>
        holder &&
        (holder.depth > item.depth ||
          (holder.depth === item.depth && !(holder.role === 'columns' && item.role === 'row')));
      if (item.role === 'gap') return;
      while (closes(items[open.at(-1) ?? -1])) open.pop();
      this.#needs[index] = open.at(-1) ?? -1;
      open.push(index);
    });
  }

  get spent(): number {
    return this.#spent;
  }

  has(index: number): boolean {
    return this.#chosen.has(index);
  }

  /** Takes all of these lines or, if they would pass the limit, none. The first to be asked for always fit. */
  take(indexes: number[], limit = MAX_OUTLINE_TOKENS): boolean {
    const wanted = new Set<number>();
    for (const index of indexes) {
      for (let at = index; at >= 0 && !this.#chosen.has(at); at = this.#needs[at] ?? -1) wanted.add(at);
    }
    const cost = [...wanted].reduce((sum, index) => sum + costOf(this.items[index]), 0);
    if (this.#spent > 0 && this.#spent + cost > limit) return false;
    this.#spent += cost;
    for (const index of wanted) this.#chosen.add(index);
    return true;
  }

  /** Takes lines in order until one does not fit. Returns how many it took. */
  takeWhileFitting(indexes: number[], limit?: number): number {
    const refused = indexes.findIndex((index) => !this.take([index], limit));
    return refused < 0 ? indexes.length : refused;
  }

  /** Gives the lines their refs, which from now on stand for what is shown here. */
  lines(refs: Refs, changeOf?: (item: Item) => OutlineLine['change'], replaced?: string[]): OutlineLine[] {
    const chosen = [...this.#chosen].sort((a, b) => a - b).flatMap((index) => this.items[index] ?? []);
    // A list of changes leaves out a control whose row has changed around it.
    const bystanders = new Set(changeOf ? [...this.#chosen].flatMap((index) => this.#near(index, ROW_REACH)) : []);
    const seen = this.#witness(refs, new Set([...this.#chosen, ...bystanders]), replaced);
    for (const { document, id } of [...bystanders].flatMap((index) => this.items[index] ?? []))
      refs.renew(document, id, seen.get(document));
    return chosen.map((item) => {
      const {
        document,
        id,
        fingerprint,
        role,
        name,
        hint: clue,
        value,
        states,
        options,
        depth,
        focused,
        colour,
        href,
      } = item;
      const reported = item.role === 'scrollarea' ? undefined : fingerprint === undefined ? { name } : { fingerprint };
      const ref = hasRef(item) ? refs.give(document, id, reported, seen.get(document)) : undefined;
      return {
        role,
        // The bracket is around a link that follows, as in "History[edit]".
        name: role === 'heading' ? name.replace(/ ?\[$/, '') : name,
        hint: clue,
        ref,
        value,
        states,
        options,
        depth,
        focused,
        colour,
        href,
        change: changeOf?.(item),
      };
    });
  }

  #near(index: number, reach: number): number[] {
    return Array.from({ length: 2 * reach + 1 }, (_, at) => index - reach + at).filter(
      (at) => this.items[at]?.actionable,
    );
  }

  /** For each document, the meanings of these lines' elements and of the look-alikes near them. */
  #witness(refs: Refs, indexes: Set<number>, replaced?: string[]): Map<PageDocument, Located['seen']> {
    const ids = new Map<PageDocument, Map<number, string>>();
    for (const index of indexes) {
      const item = this.items[index];
      if (!item || !hasRef(item)) continue;
      const near = this.items.slice(Math.max(0, index - LOOK_ALIKE_REACH), index + LOOK_ALIKE_REACH);
      const known = ids.get(item.document) ?? new Map<number, string>();
      for (const { document, role, name, id, fingerprint } of near)
        if (document === item.document && role === item.role && (name === item.name || fingerprint))
          known.set(id, fingerprint ?? name);
      ids.set(item.document, known);
    }
    return new Map(
      [...ids].map(([document, known]) => [
        document,
        refs.witnessShown(document, [...known.keys()], [...known].join(), replaced),
      ]),
    );
  }
}

/** In lines, either way. */
const LOOK_ALIKE_REACH = 60;
const ROW_REACH = 8;

const hasRef = ({ actionable, fingerprint }: Item) => actionable === true || fingerprint !== undefined;

function costOf(item: Item | undefined): number {
  return item ? estimateTokens(formatLine(item)) + LINE_OVERHEAD_TOKENS + (item.actionable ? REF_TOKENS : 0) : 0;
}

export function indexesWhere(items: Item[], test: (item: Item, index: number) => boolean): number[] {
  const indexes: number[] = [];
  items.forEach((item, index) => test(item, index) && isListed(item) && indexes.push(index));
  return indexes;
}

// Each kind of line may take this much before the next has had its share, so that none crowds the others out.
const MAX_URGENT_TOKENS = 400;
const MAX_CONTROL_TOKENS = 400;
const MAX_ASIDE_TOKENS = 300;
/** Lines outside the view are added only up to this total. */
const MAX_NEAR_TOKENS = 1150;

export type Lines = Pick<PageReading, 'lines' | 'footer'>;

/** What is in or near the view, and a last line on how to get the rest. */
export function outline({ items, modal, scroll }: Listing, refs: Refs): Lines {
  const excerpt = new Excerpt(items);
  const share = (tokens: number, test: (item: Item) => boolean | undefined) =>
    excerpt.takeWhileFitting(
      indexesWhere(items, (item) => test(item) === true),
      Math.min(excerpt.spent + tokens, MAX_OUTLINE_TOKENS),
    );
  const inView = (item: Item) => item.distance === 0;
  share(MAX_URGENT_TOKENS, (item) => item.fresh || item.focused || (inView(item) && item.floating && !item.aside));
  share(MAX_CONTROL_TOKENS, (item) => inView(item) && item.actionable && item.role !== 'link' && !item.inRow);
  share(MAX_ASIDE_TOKENS, (item) => inView(item) && item.aside);
  share(MAX_OUTLINE_TOKENS, (item) => inView(item) && !item.aside);
  share(MAX_OUTLINE_TOKENS, inView);
  const below = indexesWhere(items, (item) => item.distance > 0 && !item.aside);
  const above = indexesWhere(items, (item) => item.distance < 0 && !item.aside).reverse();
  const rest = indexesWhere(items, (item) => item.distance !== 0 && item.aside === true);
  for (const near of [above.slice(0, 3), below, above, rest]) excerpt.takeWhileFitting(near, MAX_NEAR_TOKENS);

  const lines = excerpt.lines(refs);
  const blank = say`The page shows nothing that can be read. Use ${toolFor('wait')} if it is loading, or ${toolFor('screenshot')}.`;
  const remarks = [
    ...(lines.length === 0 ? [blank] : []),
    ...(modal ? ['This is the modal in front; the page behind it is left out.'] : []),
    ...whatIsLeftOut(excerpt, scroll),
  ];
  return { lines, footer: remarks.length > 0 ? [say`(${joined(remarks, ' ')})`] : [] };
}

function whatIsLeftOut(excerpt: Excerpt, scroll: Listing['scroll']): Message[] {
  const { items } = excerpt;
  const isMissing = (item: Item, index: number) => item.role === 'gap' || (!excerpt.has(index) && isListed(item));
  if (!items.some(isMissing)) return [];
  const next = items.findIndex((item, index) => isMissing(item, index) && item.distance >= 0 && !item.aside);
  const lastRead = items.findLast((item, index) => index < next && item.role !== 'gap');
  const hasEarlier = items.some((item, index) => isMissing(item, index) && (!lastRead || index < next));
  const ways = [
    lastRead && `cursor "${lastRead.uid}" reads on`,
    hasEarlier && 'cursor "top" reads from the start',
    'find searches the whole page',
  ];
  const position =
    scroll.range > 0 ? ` The view is ${Math.round((100 * scroll.top) / scroll.range)}% down the page.` : '';
  return [say`More of the page is left out.${position} In ${toolFor('inspect')}, ${ways.filter(Boolean).join('; ')}.`];
}

/** The whole page's lines from one on, as far as the budget goes. */
export function outlineFrom({ items }: Listing, start: number, refs: Refs): Lines {
  const excerpt = new Excerpt(items);
  const rest = indexesWhere(items, (_item, index) => index >= start);
  const taken = excerpt.takeWhileFitting(rest);
  const last = items[rest[taken - 1] ?? -1];
  const footer =
    last && taken < rest.length
      ? say`(${rest.length - taken} more lines. In ${toolFor('inspect')}, cursor "${last.uid}" reads on.)`
      : '(That is the end of the page.)';
  return { lines: excerpt.lines(refs), footer: [footer] };
}
