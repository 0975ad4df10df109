import type { TextItem } from 'pdfjs-dist/types/src/display/api.js';

/** A sum, a date or a number, as opposed to a line of another column of prose. */
const FIGURE = /^(?=.*\d)\P{L}*\p{L}{0,3}\P{L}*$/u;
const SAME_LINE_POINTS = 2;
const COLUMN_GAP_POINTS = 12;
/** Fonts share one glyph between these and ordinary characters, and a PDF often names the wrong one. */
const RADICALS_AND_LIGATURES = /[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]/g;

interface Line {
  text: string;
  x: number;
  y: number;
}

function lineOf(items: TextItem[]): Line {
  const xOf = ({ transform }: TextItem) => Number(transform[4]);
  const isRightToLeft = items.filter(({ dir }) => dir === 'rtl').length > items.filter(isLatinWord).length;
  const text = (isRightToLeft ? items.toSorted((a, b) => xOf(b) - xOf(a)) : items)
    .map(({ str, width }) => (str === ' ' && width > COLUMN_GAP_POINTS ? '\t' : str))
    .join('')
    .replace(RADICALS_AND_LIGATURES, (character) => character.normalize('NFKC'));
  const first = items.find(({ str }) => str.trim());
  return { text: text.trim(), x: first ? xOf(first) : 0, y: Number(first?.transform[5]) };
}

const isLatinWord = ({ str, dir }: TextItem) => dir === 'ltr' && /\p{L}/u.test(str);

/** A page's lines in the order in which they are drawn, which keeps columns apart. */
export function linesOf(items: TextItem[]): string[] {
  const drawn: TextItem[][] = [[]];
  for (const item of items) {
    drawn.at(-1)?.push(item);
    if (item.hasEOL) drawn.push([]);
  }
  const lines: Line[] = [];
  for (const line of drawn.map(lineOf).filter(({ text }) => text)) {
    // A bill is often a printed form, whose figures are drawn after all of its labels.
    const beside = FIGURE.test(line.text)
      ? lines.filter(({ x, y }) => x < line.x && Math.abs(y - line.y) < SAME_LINE_POINTS)
      : [];
    const [label] = beside.sort((a, b) => b.x - a.x);
    if (label) label.text += `\t${line.text}`;
    else lines.push(line);
  }
  return lines.map(({ text }) => text);
}
