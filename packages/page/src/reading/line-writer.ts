import { childrenOf, idOf } from '../dom/tree.ts';
import { distanceFrom } from '../dom/visibility.ts';
import { textOf } from '../masking/text.ts';
import type { Box, Described, Line } from '../protocol.ts';
import { tidy } from '../semantics/names.ts';
import { FIELD_ROLES, TOGGLE_ROLES } from '../semantics/roles.ts';
import type { Surroundings } from './layout.ts';

const MAX_PIECE_LENGTH = 400;

/** Neighbouring text of one paragraph, gathered until a block or a control interrupts it. */
interface TextRun {
  anchor: Node;
  /** Tells the run from another with the same anchor. */
  suffix: string;
  text: string;
  box: Box;
  preformatted: boolean;
  context: Surroundings;
}

/** A page that sets `textContent` makes a new text node each time, so a first child goes by its parent. */
const anchorOf = (text: Text): Node => (!text.previousSibling && text.parentElement ? text.parentElement : text);

/** Cuts long text after white space into pieces that join up again, each with an estimate of where it is. */
function piecesOf(text: string, { left, right, top, bottom }: Box): { text: string; box: Box }[] {
  const pieces = [];
  const heightAt = (offset: number) => top + ((bottom - top) * offset) / text.length;
  for (let start = 0; start < text.length;) {
    let end = Math.min(start + MAX_PIECE_LENGTH, text.length);
    if (end < text.length) {
      const piece = text.slice(start, end);
      const breaks = [piece.lastIndexOf('\n'), piece.lastIndexOf('. ') + 1, piece.lastIndexOf(' ')];
      const cut = breaks.find((index) => index > MAX_PIECE_LENGTH / 3);
      end = cut ? start + cut + 1 : piece.isWellFormed() ? end : end - 1;
    }
    pieces.push({ text: text.slice(start, end), box: { left, right, top: heightAt(start), bottom: heightAt(end) } });
    start = end;
  }
  return pieces;
}

/** How far from the view, in viewport heights, content still counts as near. */
const NEAR_ABOVE = 0.5;
const NEAR_BELOW = 1.5;

/** Gathers a reading's lines, and knows what is near enough to the view to be one. */
export class LineWriter {
  readonly lines: Line[] = [];
  /** What was passed over for being too far away. */
  readonly passedOver = new Set<number | Element>();
  #run: TextRun | undefined;
  /** Undefined at the start of a paragraph. */
  #glue: string | undefined;
  /** A list item's marker, which waits for the item's first words. */
  #marker: TextRun | undefined;
  readonly #screen = Math.max(innerHeight, 600);

  constructor(private readonly whole: boolean) {}

  get inParagraph(): boolean {
    return this.#run !== undefined;
  }

  isFar(distance: number, slack = 1): boolean {
    return (
      !this.whole && (distance < -NEAR_ABOVE * this.#screen * slack || distance > NEAR_BELOW * this.#screen * slack)
    );
  }

  passOver(what: number | Element, distance: number, around: Surroundings): void {
    this.passedOver.add(what);
    const last = this.lines.at(-1);
    if (last?.role === 'gap' && last.distance < 0 === distance < 0 && last.aside === around.aside) return;
    this.lines.push({ id: 0, key: '', role: 'gap', name: '', depth: around.depth, distance, aside: around.aside });
  }

  addText(node: Text, box: Box, preformatted: boolean, context: Surroundings): void {
    const text = preformatted ? textOf(node) : textOf(node).replace(/\s+/g, ' ');
    this.#extendRun({ anchor: anchorOf(node), suffix: '', text, box, preformatted, context });
  }

  addCssText(
    anchor: Element,
    side: 'before' | 'after',
    text: string,
    box: Box,
    preformatted: boolean,
    context: Surroundings,
  ): void {
    if (text) this.#extendRun({ anchor, suffix: side === 'after' ? 'a' : '', text, box, preformatted, context });
  }

  /** Reads a list item, with its marker before whatever comes first in it. */
  withMarker(item: Element, marker: string, box: Box, context: Surroundings, read: () => void): void {
    const text = `${this.#marker?.text ?? ''}${marker.trim()} `;
    this.#marker = { anchor: item, suffix: 'm', text, box, preformatted: false, context };
    read();
    this.#marker = undefined;
  }

  #extendRun(piece: TextRun): void {
    const { box, context } = piece;
    const mark = context.struck ? '~~' : context.inserted ? '++' : '';
    const text = mark ? piece.text.replace(/\S(.*\S)?/s, `${mark}$&${mark}`) : piece.text;
    const run = this.#run;
    if (!run) {
      piece.text = (this.#marker?.text ?? '') + text;
      [this.#run, this.#marker] = [piece, undefined];
      return;
    }
    const goesOn = mark !== '' && run.text.trimEnd().endsWith(mark);
    run.text = goesOn ? run.text.replace(/\S\S(\s*)$/, '$1') + text.replace(mark, '') : run.text + text;
    run.box = {
      left: Math.min(run.box.left, box.left),
      top: Math.min(run.box.top, box.top),
      right: Math.max(run.box.right, box.right),
      bottom: Math.max(run.box.bottom, box.bottom),
    };
    if (context.fresh) run.context = { ...run.context, fresh: true, wanted: true };
  }

  addSpace(space = ' '): void {
    if (this.#run) this.#run.text += space;
    else if (this.#glue !== undefined) this.#glue += space;
  }

  endParagraph(): void {
    this.#endRun();
    this.#glue = undefined;
  }

  addElement(described: Described, box: Box, around: Surroundings): Line {
    if (this.#marker) [this.#run, this.#marker] = [this.#marker, undefined];
    this.#endRun();
    return this.#add(described, String(described.id), distanceFrom(around.view, box), around);
  }

  #endRun(): void {
    const run = this.#run;
    if (!run) return;
    this.#run = undefined;
    const { context } = run;
    const id = idOf(run.anchor);
    const text = run.preformatted ? run.text.trim() : tidy(run.text);
    if (/^\s/.test(run.text)) this.addSpace(run.preformatted ? /^\s+/.exec(run.text)?.[0] : ' ');
    piecesOf(text, run.box).forEach(({ text: name, box }, index) => {
      const distance = distanceFrom(context.view, box);
      if (this.isFar(distance) && !context.wanted) this.passOver(id, distance, context);
      else this.#add({ id, role: context.textRole, name }, `${id}t${run.suffix}${index || ''}`, distance, context);
    });
    if (/\s$/.test(run.text)) this.addSpace(run.preformatted ? run.text.slice(run.text.trimEnd().length) : ' ');
  }

  #add(described: Described, key: string, distance: number, { depth, aside, floating, fresh }: Surroundings): Line {
    const line = { ...described, key, depth, distance, glue: this.#glue, aside, floating, fresh };
    this.lines.push(line);
    this.#glue = '';
    return line;
  }
}

const MAX_ROW_LENGTH = 1200;
const MAX_LINES_IN_A_ROW = 80;

const MAX_TOGGLE_NAME_LENGTH = 30;
const CELLS = '[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]';

/** A grid may group the cells of a row, such as the pinned ones and the others. */
export const cellsOf = (row: Element): Element[] =>
  childrenOf(row)
    .filter((node) => node instanceof Element)
    .flatMap((child) => (!child.matches(`td,th,${CELLS}`) && child.querySelector(CELLS) ? cellsOf(child) : child));

const rowIndexOf = (node: Node) => (node instanceof Element ? Number(node.getAttribute('aria-rowindex')) : 0);

/** A grid that draws only the rows in view reuses their elements in any order. */
export const inRowOrder = (nodes: Node[]): Node[] =>
  nodes.length > 1 && nodes.slice(0, 3).some(rowIndexOf) ? nodes.sort((a, b) => rowIndexOf(a) - rowIndexOf(b)) : nodes;

export const isHeaderRow = (cells: Element[]): boolean =>
  cells.length > 1 &&
  cells.every((cell, index) => cell.matches('th,[role=columnheader]') || (index === 0 && !cell.textContent.trim()));

const SORT_MARKS: Record<string, string | undefined> = { ascending: ' ↑', descending: ' ↓' };

export function textOfCell(cell: Element, lines: Line[]): string {
  const pieces = lines.map((line) => {
    // A long name is an instruction for screen readers, and is on the control's own line anyway.
    if (TOGGLE_ROLES.has(line.role))
      return ` ${line.states?.includes('checked') ? '☑' : '☐'} ${line.name.length > MAX_TOGGLE_NAME_LENGTH ? '' : line.name}`;
    return (line.glue ?? ' ') + (FIELD_ROLES.has(line.role) ? (line.value ?? '') : line.name);
  });
  return pieces.join('').replace(/\s+/g, ' ').trim() + (SORT_MARKS[cell.ariaSort ?? ''] ?? '');
}

/** A table that only lays out a page holds too much in a row to be read as one. */
export function readsAsRow(lines: Line[], texts: string[]): boolean {
  const nested = lines.some((line) => ['row', 'columns', 'iframe', 'scrollarea'].includes(line.role));
  return !nested && lines.length <= MAX_LINES_IN_A_ROW && texts.length > 1 && texts.join().length <= MAX_ROW_LENGTH;
}

/** Keeps each value under its column when cells span columns or rows. */
export class ColumnGrid {
  readonly #spanning = new Map<number, { text: string; lastRow: number }>();
  #section: Element | null = null;

  align(row: Element, cells: { cell: Element; text: string }[]): string[] {
    if (row.parentElement !== this.#section) this.#spanning.clear();
    this.#section = row.parentElement;
    // `sectionRowIndex` counts from the start each time, so it is read only where rows are spanned.
    const rowIndex = () => (row instanceof HTMLTableRowElement ? row.sectionRowIndex : 0);
    const columns: string[] = [];
    const takeSpanning = () => {
      for (let above; (above = this.#spanning.get(columns.length)); columns.push(above.text)) {
        if (above.lastRow < rowIndex()) return void this.#spanning.delete(columns.length);
      }
    };
    for (const { cell, text } of cells) {
      takeSpanning();
      const { colSpan, rowSpan } = cell instanceof HTMLTableCellElement ? cell : { colSpan: 1, rowSpan: 1 };
      for (let span = 0; span < Math.min(colSpan, 50); span++) {
        if (rowSpan > 1)
          this.#spanning.set(columns.length, { text: span === 0 ? text : '', lastRow: rowIndex() + rowSpan - 1 });
        columns.push(span === 0 ? text : '');
      }
    }
    takeSpanning();
    return columns;
  }
}
