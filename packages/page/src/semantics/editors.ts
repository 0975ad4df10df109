// An editor's text, to the character: what is read here is edited and filled back in.
import { childrenOf, lineageOf, nodesInside } from '../dom/tree.ts';
import { boxOfContents, isShown } from '../dom/visibility.ts';
import { markOf } from '../masking/fields.ts';
import { SIGNAL, type EditorCaveat } from '../protocol.ts';
import { codeEditorOf, isEditor } from './roles.ts';

export interface EditorText {
  text: string;
  caveat?: EditorCaveat;
}

const MAX_NODES_READ = 20_000;

/** Undefined for anything but an editor. */
export function editorTextOf(element: Element): EditorText | undefined {
  const codeEditor = codeEditorOf(element);
  if (!codeEditor && !isEditor(element)) return undefined;
  const text = modelTextOf(element);
  if (text !== undefined) return { text };
  if (codeEditor) return mirrored(element, codeEditor.input, drawnText(element, codeEditor.surface));
  return { text: editableText(element), caveat: element.querySelector('.cm-gap') ? 'only-lines-in-view' : undefined };
}

/** The text as a code editor's own model has it, if the page's world can reach that. */
export function modelTextOf(editor: Element): string | undefined {
  let text: unknown;
  const take = (event: Event) => (text = (event as CustomEvent<unknown>).detail);
  editor.addEventListener(SIGNAL.editorText, take);
  editor.dispatchEvent(new Event(SIGNAL.askEditor, { composed: true }));
  editor.removeEventListener(SIGNAL.editorText, take);
  return typeof text === 'string' ? text.replace(/\r\n?/g, '\n') : undefined;
}

const plain = (text: string) => text.replace(/[\u200b\ufeff]/g, '').replace(/\u00a0/g, ' ');

/** A placeholder, a line number or a collaborator's caret, which lies among the text and is no part of it. */
function isDecoration(element: Element, style: CSSStyleDeclaration): boolean {
  if (element.getAttribute('contenteditable') !== 'false') return false;
  return (
    element.matches('[aria-hidden=true],[class*=placeholder i],[data-slate-placeholder],.ProseMirror-widget') ||
    style.pointerEvents === 'none' ||
    (style.userSelect === 'none' && /^\s*\d+\s*$/.test(element.textContent))
  );
}

/** A line for each block and each break. `innerText` doubles some breaks and drops others. */
function editableText(root: Element): string {
  const lines: string[] = [];
  /** Undefined until something begins a line, since the last break of a block begins none. */
  let line: string | undefined;
  let owesSpace = false;
  const add = (text: string) => {
    line = (line ?? '') + (owesSpace && line ? ' ' : '') + text;
    owesSpace = false;
  };
  const endLine = (evenIfEmpty = false) => {
    if (line !== undefined || evenIfEmpty) lines.push(line ?? '');
    line = undefined;
  };
  const addText = (data: string, collapse: string) => {
    for (const [index, part] of (collapse === 'collapse' ? [data] : data.split('\n')).entries()) {
      if (index > 0) endLine(true);
      const words = /^(preserve|break-spaces)$/.test(collapse) ? [part] : part.split(/[ \t\r\n]+/);
      for (const [at, word] of words.entries()) {
        owesSpace ||= at > 0;
        if (word) add(word);
      }
    }
  };
  const gather = (element: Element, { whiteSpaceCollapse, visibility }: CSSStyleDeclaration) => {
    for (const node of childrenOf(element)) {
      if (node instanceof Text && visibility === 'visible') addText(node.data, whiteSpaceCollapse);
      if (!(node instanceof Element) || node.matches('select,textarea')) continue;
      const style = getComputedStyle(node);
      if (style.display === 'none' || isDecoration(node, style)) continue;
      if (node.localName === 'br') endLine(true);
      else if (style.display === 'table-cell') gatherCell(node, style);
      else if (/^(inline|contents|ruby)/.test(style.display)) gather(node, style);
      else gatherBlock(node, style);
    }
  };
  const gatherCell = (cell: Element, style: CSSStyleDeclaration) => {
    owesSpace = false;
    if (cell.previousElementSibling && line !== undefined) add('\t');
    gather(cell, style);
  };
  const gatherBlock = (block: Element, style: CSSStyleDeclaration) => {
    endLine();
    const count = lines.length;
    gather(block, style);
    // An empty line may be held open by its style alone.
    endLine(lines.length === count && style.position !== 'absolute' && block.clientHeight > 0);
  };
  gather(root, getComputedStyle(root));
  // Text that a page has set keeps its last newline, though only a second one would be drawn.
  const endsInNewline = root.lastChild instanceof Text && /[^\n]\n$/.test(root.lastChild.data);
  endLine(endsInNewline && getComputedStyle(root).whiteSpaceCollapse !== 'collapse' && !root.querySelector('div,p'));
  return markOf(root) ? plain(root.textContent) : plain(lines.join('\n'));
}

interface Row {
  top: number;
  bottom: number;
  text: string;
}

const isSameRow = (a: Row, b: Pick<Row, 'top' | 'bottom'>) => Math.abs(a.top + a.bottom - b.top - b.bottom) < 12;
const kindOf = (element: Element) => `${element.localName} ${element.classList[0]}`;

/** The block that holds a piece of text, or the box that is only a wrapper for that. */
function lineAround(holder: Element, surface: Element): Element {
  const blocks = lineageOf(holder).filter((outer) => !getComputedStyle(outer).display.startsWith('inline'));
  const [inner = holder, outer] = blocks;
  return inner.localName === 'span' && outer && outer !== surface && outer.childElementCount === 1 ? outer : inner;
}

/** The rows of text that an editor has drawn, from top to bottom, and the numbers beside them. */
function rowsOf(frame: Element, surface: Element): { rows: Row[]; numbers: Row[] } {
  const [rows, numbers]: [Row[], Row[]] = [[], []];
  const rowOf = (line: Element) => {
    const { top, bottom } = line.getBoundingClientRect();
    const row = { top, bottom, text: '' };
    return rows.find((known) => isSameRow(known, row)) ?? (rows.push(row), row);
  };
  const lines = new Set<Element>();
  for (const node of nodesInside(frame, MAX_NODES_READ)) {
    const holder = node instanceof Text ? node.parentElement : null;
    if (!holder || holder.closest('textarea,[class*=placeholder i],[class*=ghost],.sticky-widget')) continue;
    const { cursor, visibility, position } = getComputedStyle(holder);
    const [{ top, bottom }, text] = [boxOfContents(node), node.textContent ?? ''];
    if (visibility !== 'visible' || bottom === top) continue;
    if (cursor !== 'text' || !surface.contains(node)) {
      if (/^\s*\d+\s*$/.test(text)) numbers.push({ top, bottom, text });
    } else if (position !== 'absolute' || /\S/.test(text) || !/cursor|caret/i.test(holder.className)) {
      const line = lineAround(holder, surface);
      lines.add(line);
      rowOf(line).text += text;
    }
  }
  const kinds = new Set([...lines].map(kindOf));
  for (const holder of new Set([...lines].map((line) => line.parentElement)))
    for (const blank of holder?.querySelectorAll(':scope > *') ?? [])
      if (!lines.has(blank) && kinds.has(kindOf(blank)) && isShown(blank)) rowOf(blank);
  return { rows: rows.sort((a, b) => a.top - b.top), numbers };
}

/** For an editor whose model is out of reach. Where lines are numbered, a row without a number continues the last. */
function drawnText(frame: Element, surface: Element): EditorText {
  const { rows, numbers } = rowsOf(frame, surface);
  const [first, last] = [rows[0], rows.at(-1)];
  if (!first || !last) return { text: '' };
  const height = Math.min(...rows.map(({ top, bottom }) => bottom - top));
  const numberOf = (row: Row) => numbers.find(({ top }) => top > row.top - 5 && top < row.top + height - 5)?.text;
  const isNumbered = rows.some(numberOf);
  const lines: string[] = [];
  let skipsLines = false;
  for (const [index, row] of rows.entries()) {
    // Monaco draws a space that it marks as a dot and a character without width.
    const text = plain(row.text.replace(/[·⸱]\u200c/g, ' '));
    const number = numberOf(row);
    const gap = Math.floor((row.top - (rows[index - 1]?.bottom ?? row.top)) / height + 0.2);
    if (!isNumbered && gap > 0) lines.push(...Array<string>(Math.min(gap, MAX_NODES_READ)).fill(''));
    if (isNumbered && !number && text !== '' && index > 0) lines.push(lines.pop() + text.trimStart());
    else lines.push(text);
    skipsLines ||= number !== undefined && Number(number) !== lines.length;
  }
  const [view, all] = [frame.getBoundingClientRect(), surface.getBoundingClientRect()];
  const hasMoreAbove = first.top < view.top + height && all.top < first.top - height;
  const hasMoreBelow = last.bottom > view.bottom - 2 && all.bottom > last.bottom + height * 0.9;
  const text = lines.join('\n');
  if (skipsLines || hasMoreAbove || hasMoreBelow) return { text, caveat: 'only-lines-in-view' };
  return { text, caveat: text.includes('  ') && frame.closest('.monaco-editor') ? 'tabs-shown-as-spaces' : undefined };
}

const squeezed = (text: string) => text.replace(/[^\S\n]/g, '');

/** What each hidden text area held when its editor was last edited. If it still does, it is not kept up to date. */
const heldAtEdit = new WeakMap<Element, string | undefined>();

function mirrorOf(frame: Element): string | undefined {
  const mirror = lineageOf(frame)
    .slice(1, 6)
    .flatMap((outer) => [...outer.querySelectorAll('textarea')])
    .find((area) => !frame.contains(area) && !area.checkVisibility());
  if (mirror && !heldAtEdit.has(mirror)) {
    heldAtEdit.set(mirror, undefined);
    const note = (event: Event) => {
      if (!(event instanceof KeyboardEvent && /^(Arrow|Page|Home|End|Shift|Control|Meta|Alt|Escape)/.test(event.key)))
        heldAtEdit.set(mirror, mirror.value);
    };
    for (const type of ['keydown', 'beforeinput', 'paste', 'cut', 'drop']) frame.addEventListener(type, note, true);
  }
  return mirror && !markOf(mirror) && heldAtEdit.get(mirror) !== mirror.value ? mirror.value : undefined;
}

/** A form keeps the text in a hidden text area, and an editor a part of it in its own. Each counts if it agrees with what is drawn. */
function mirrored(frame: Element, input: Element, drawn: EditorText): EditorText {
  const mirror = mirrorOf(frame);
  if (!drawn.caveat) return drawn;
  const shown = squeezed(drawn.text);
  const text =
    drawn.caveat === 'only-lines-in-view'
      ? [mirror].find((whole) => whole && shown.trim() !== '' && squeezed(whole).includes(shown))
      : [mirror, input instanceof HTMLTextAreaElement ? input.value : undefined].find(
          (whole) => whole && squeezed(whole) === shown,
        );
  return text === undefined ? drawn : { text };
}
