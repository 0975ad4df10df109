// Monaco, CodeMirror 5, Ace and their like draw the text themselves, and take input through a field that nobody sees.
import { findInside, lineageOf, nodesInside } from '../dom/tree.ts';
import { boxOfContents } from '../dom/visibility.ts';

export interface CodeEditor {
  input: HTMLElement;
  /** Where the text is drawn. */
  surface: Element;
}

const INPUTS = ':scope > textarea, :scope > div > textarea, :scope > [role=textbox]:not([contenteditable])';
const MAX_HIDDEN_INPUT_WIDTH = 20;
const MAX_NODES_READ = 5000;

const editors = new WeakMap<Element, CodeEditor>();

export const codeEditorOf = (element: Element): CodeEditor | undefined => editors.get(element);

function isHiddenInput(input: HTMLElement): boolean {
  if (!input.checkVisibility({ visibilityProperty: true }) || input.tabIndex < 0) return false;
  const { opacity, color } = getComputedStyle(input);
  const isTiny = input.offsetWidth < MAX_HIDDEN_INPUT_WIDTH || input.parentElement?.offsetHeight === 0;
  return (
    isTiny || ('editContext' in input && input.editContext !== null) || opacity === '0' || color === 'rgba(0, 0, 0, 0)'
  );
}

/** Finds out whether an element is the frame of such an editor. From then on it counts as a text field. */
export function noteCodeEditor(element: Element, style: CSSStyleDeclaration): void {
  if (style.position === 'static' || style.overflow !== 'hidden') return;
  const input = [...element.querySelectorAll<HTMLElement>(INPUTS)].find(isHiddenInput);
  const surface =
    input &&
    findInside(
      element,
      (inner) => !inner.matches('input,textarea') && inner !== input && getComputedStyle(inner).cursor === 'text',
    );
  if (input && surface) editors.set(element, { input, surface });
  else editors.delete(element);
}

/** The editor that an element is a part of. */
export const codeEditorAround = (element: Element): Element | undefined =>
  lineageOf(element).find((outer) => editors.has(outer));

/** The lines that are drawn now, from top to bottom and without their numbers. */
export function drawnText({ surface }: CodeEditor): string {
  const rows = new Map<number, string>();
  for (const node of nodesInside(surface, MAX_NODES_READ)) {
    if (!(node instanceof Text) || !node.parentElement) continue;
    const { cursor, visibility, position } = getComputedStyle(node.parentElement);
    const { top, height } = boxOfContents(node);
    const isCaret = position === 'absolute' && !/\S/.test(node.data);
    if (cursor !== 'text' || visibility !== 'visible' || height === 0 || isCaret) continue;
    const row = [...rows.keys()].find((known) => Math.abs(known - top) < 4) ?? top;
    rows.set(row, (rows.get(row) ?? '') + node.data);
  }
  return [...rows]
    .sort(([above], [below]) => above - below)
    .map(([, text]) =>
      text
        .replace(/[\u200b\u200c]/g, '')
        .replace(/\u00a0/g, ' ')
        .trimEnd(),
    )
    .join('\n')
    .trimEnd();
}
