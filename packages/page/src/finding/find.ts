// A person's search in one document: its matches, their marks, and the one that is current.
import { focusedElement, lineageOf, parentOf } from '../dom/tree.ts';
import { framePlacement, isUnreadable } from '../dom/visibility.ts';
import { SIGNAL, type Box, type TextMatches } from '../protocol.ts';
import { patternFor, readPageText, type PageText, type Source } from './page-text.ts';
import { bringIntoView } from './scrolling.ts';

const MAX_MATCHES = 10_000;
/** On either side of the current one. Each mark costs time in every frame. */
const MAX_MARKED = 500;
const COLOURS = { all: '#ffff00', current: '#ff9632' };
type Kind = keyof typeof COLOURS;
const KINDS = ['all', 'current'] as const;

/** A tint is for clear words over a picture of them, as in a PDF, which they fit only roughly. */
const nameOf = (kind: Kind, manner: 'ink' | 'tint') => `wheelhouse-found-${kind}-${manner}`;
const STYLE = KINDS.map(
  (
    kind,
  ) => `::highlight(${nameOf(kind, 'ink')}) { color: #000; -webkit-text-fill-color: #000; background-color: ${COLOURS[kind]} }
    ::highlight(${nameOf(kind, 'tint')}) { background-color: ${COLOURS[kind]}80 }`,
).join('');

/** The part of a match that lies in one source. */
interface Piece {
  source: Source;
  from: number;
  to: number;
}

class Search {
  /** Kept between one letter and the next, until the page may have changed. */
  #page: PageText | undefined;
  #matches: Piece[][] = [];
  /** Where the last current match began. A longer or a shorter word goes on from there. */
  #anchor: Piece | undefined;
  /** Unset once the person has pressed something in the page, whose selection is then theirs. */
  #current: Piece[] | undefined;
  #outlines: Animation[] = [];
  readonly #sheet = new CSSStyleSheet();
  readonly #styled = new Set<Document | ShadowRoot>();
  readonly #changes = new MutationObserver(() => this.#forgetText());
  readonly #ended = new AbortController();

  constructor() {
    this.#sheet.replaceSync(STYLE);
    const options = { capture: true, signal: this.#ended.signal };
    // The history may bring the document back, marks and all.
    addEventListener('pagehide', () => endFind(false), options);
    for (const type of ['input', 'click', 'resize', SIGNAL.masked, SIGNAL.valueSet, SIGNAL.shadowRoot])
      addEventListener(type, () => this.#forgetText(), options);
    for (const type of ['mousedown', 'input']) addEventListener(type, () => (this.#current = undefined), options);
  }

  find(query: string): TextMatches {
    const { text, parts } = this.#text;
    const pattern = patternFor(query);
    const anchor = this.#anchor;
    const anchorAt = anchor && (parts.find(({ source }) => source === anchor.source)?.start ?? 0) + anchor.from;
    const found: TextMatches = { count: 0, hasMore: false };
    this.#matches = [];
    let first = 0;
    for (const { index, 0: match } of pattern ? text.matchAll(pattern) : []) {
      if ((found.hasMore = found.count === MAX_MATCHES)) break;
      if (anchorAt !== undefined && index >= anchorAt) found.current ??= found.count;
      const end = index + match.length;
      while ((parts[first]?.end ?? Infinity) <= index) first++;
      const pieces: Piece[] = [];
      for (let at = first, part; (part = parts[at]) && part.start < end; at++)
        pieces.push({
          source: part.source,
          from: Math.max(index - part.start, 0),
          to: Math.min(end, part.end) - part.start,
        });
      found.count = this.#matches.push(pieces);
    }
    return found;
  }

  show(index: number | null): Box | undefined {
    const current = (this.#current = index === null ? undefined : this.#matches[index]);
    if (current || this.#matches.length > 0) this.#anchor = current?.[0];
    this.#unmark();
    const near = this.#matches.slice(Math.max((index ?? 0) - MAX_MARKED, 0), (index ?? 0) + MAX_MARKED);
    this.#mark('all', near.filter((match) => match !== current).flat());
    this.#mark('current', current ?? []);
    const [piece] = current ?? [];
    const holder = piece && (piece.source instanceof Text ? parentOf(piece.source) : piece.source);
    if (!piece || !holder) return undefined;
    unfold(piece.source);
    return bringIntoView(holder, () => (rangeOf([piece]) ?? holder).getBoundingClientRect());
  }

  end(selects: boolean): void {
    this.#ended.abort();
    this.#changes.disconnect();
    this.#unmark();
    for (const root of this.#styled)
      root.adoptedStyleSheets = root.adoptedStyleSheets.filter((sheet) => sheet !== this.#sheet);
    if (selects && this.#current) select(this.#current);
  }

  get #text(): PageText {
    if (this.#page && this.#changes.takeRecords().length === 0) return this.#page;
    this.#page = readPageText();
    for (const root of this.#page.roots)
      this.#changes.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
    return this.#page;
  }

  #forgetText(): void {
    this.#page = undefined;
    this.#changes.disconnect();
  }

  #mark(kind: Kind, pieces: Piece[]): void {
    const [ink, tint] = [new Highlight(), new Highlight()];
    const fields = new Set<Element>();
    for (const { source, from, to } of pieces) {
      this.#style(source.getRootNode());
      if (source instanceof Text) {
        const range = new StaticRange({
          startContainer: source,
          startOffset: from,
          endContainer: source,
          endOffset: to,
        });
        (source.parentElement && isUnreadable(getComputedStyle(source.parentElement)) ? tint : ink).add(range);
      } else fields.add(source);
    }
    CSS.highlights.set(nameOf(kind, 'ink'), ink).set(nameOf(kind, 'tint'), tint);
    // No highlight reaches into a field. An animation outlines it without a change to the document.
    const outline = { outline: `3px solid ${COLOURS[kind]}` };
    for (const field of fields) this.#outlines.push(field.animate(outline, { fill: 'forwards' }));
  }

  #style(root: Node): void {
    if (!(root instanceof Document || root instanceof ShadowRoot) || root.adoptedStyleSheets.includes(this.#sheet))
      return;
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, this.#sheet];
    this.#styled.add(root);
  }

  #unmark(): void {
    for (const kind of KINDS)
      for (const manner of ['ink', 'tint'] as const) CSS.highlights.delete(nameOf(kind, manner));
    for (const outline of this.#outlines.splice(0)) outline.cancel();
  }
}

/** Undefined for a field, and for text that has changed since it was found. */
function rangeOf(pieces: Piece[]): Range | undefined {
  const [first, last] = [pieces[0], pieces.at(-1)];
  if (!(first?.source instanceof Text && last?.source instanceof Text)) return undefined;
  if (first.from > first.source.length || last.to > last.source.length) return undefined;
  const range = new Range();
  range.setStart(first.source, first.from);
  range.setEnd(last.source, last.to);
  return range;
}

function unfold(source: Source): void {
  const lineage = lineageOf(source);
  for (const [index, outer] of lineage.entries()) {
    if (outer instanceof HTMLDetailsElement && !outer.open && lineage[index - 1]?.localName !== 'summary')
      outer.open = true;
    if (outer.getAttribute('hidden') !== 'until-found') continue;
    outer.dispatchEvent(new Event('beforematch', { bubbles: true }));
    outer.removeAttribute('hidden');
  }
}

/** As in Chrome, the focus goes to the match's field or link, and otherwise leaves whatever had it. */
function select(pieces: Piece[]): void {
  const [first] = pieces;
  if (!first?.source.isConnected) return;
  const { source, from, to } = first;
  const taker = lineageOf(source).find((outer) => outer.matches('a[href],input,textarea,[contenteditable]'));
  const focused = focusedElement();
  if (focused instanceof HTMLElement && focused !== taker) focused.blur();
  if (window !== top) window.focus();
  if (taker instanceof HTMLElement) taker.focus({ preventScroll: true });
  const range = rangeOf(pieces);
  if (range)
    getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  else if (!(source instanceof Text) && source.selectionStart !== null) source.setSelectionRange(from, to);
}

let search: Search | undefined;

export const findText = (query: string): TextMatches => (search ??= new Search()).find(query);

/** Marks what was last found, and scrolls to the match with this index, if the current one is in this document. */
export const showMatch = (index: number | null): Box | undefined => search?.show(index);

export function endFind(selects: boolean): void {
  search?.end(selects);
  search = undefined;
}

/** Scrolls to a box of the document in this frame element. */
export function showInFrame(frame: Element, box: Box): Box {
  return bringIntoView(frame, () => {
    const { x, y, scale } = framePlacement(frame);
    return {
      left: x + box.left * scale,
      top: y + box.top * scale,
      right: x + box.right * scale,
      bottom: y + box.bottom * scale,
    };
  });
}
