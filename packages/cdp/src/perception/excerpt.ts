import type { Item } from './listing.ts';
import type { Refs } from './refs.ts';
import { estimateTokens, formatLine } from './wording.ts';

export const OUTLINE_TOKENS = 1400;
/** The ref, the indent and the line break. */
const LINE_OVERHEAD_TOKENS = 2;
const REF_TOKENS = 3;

/** Commas and brackets between links say nothing on a line of their own. */
export const isWorthALine = (item: Item): boolean =>
  item.role !== 'gap' &&
  (item.role !== 'text' ||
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
  take(indexes: number[], limit = OUTLINE_TOKENS): boolean {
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
  render(refs: Refs, markOf: (item: Item) => string = () => ''): string[] {
    const chosen = [...this.#chosen].sort((a, b) => a - b).flatMap((index) => this.items[index] ?? []);
    return chosen.map((item) => {
      const { document, id, name, fingerprint } = item;
      const reported = item.role === 'scrollarea' ? undefined : fingerprint === undefined ? { name } : { fingerprint };
      const ref = item.actionable || fingerprint !== undefined ? refs.give(document, id, reported) : undefined;
      return `${markOf(item)}${' '.repeat(Math.min(item.depth, 12))}${formatLine(item, ref)}${item.focused ? ' focused' : ''}`;
    });
  }
}

function costOf(item: Item | undefined): number {
  return item ? estimateTokens(formatLine(item)) + LINE_OVERHEAD_TOKENS + (item.actionable ? REF_TOKENS : 0) : 0;
}

export function indexesWhere(items: Item[], test: (item: Item, index: number) => boolean): number[] {
  const indexes: number[] = [];
  items.forEach((item, index) => test(item, index) && isWorthALine(item) && indexes.push(index));
  return indexes;
}
