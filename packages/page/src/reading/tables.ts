import type { Line } from '../protocol.ts';
import { childrenOf } from '../dom/tree.ts';
import { FIELD_ROLES, TOGGLE_ROLES } from '../semantics/roles.ts';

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
