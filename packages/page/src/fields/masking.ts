import { allRoots, elementOf, focusedElement } from '../dom/tree.ts';
import { fieldOf } from './fill.ts';

const HIGHLIGHT = 'wheelhouse-secret';
/** As the redactor has it: a shorter value counts only as a whole word. */
const MIN_INSIDE_A_WORD_LENGTH = 6;
/** An echo may be split between an element and the inline ones around it. */
const INLINE = 'a,abbr,b,code,em,i,mark,small,span,strong,u';

const secrets = new Set<string>();
const covered = new WeakMap<Node, Map<string, Range>>();
/** A sheet fits only the document that it was made for, and this world may outlive one. */
let painter: { of: Document; highlight: Highlight; sheet: CSSStyleSheet; observer: MutationObserver } | undefined;

function mask(element: Element): void {
  if (element instanceof HTMLElement) element.style.setProperty('-webkit-text-security', 'disc', 'important');
}

export function maskField(id: number): void {
  const element = elementOf(id);
  if (element) mask(fieldOf(element));
}

/** Says whether keys would reach this document, and not a frame inside or beside it. */
export function maskFocused(): boolean {
  const element = focusedElement();
  if (
    !element || element === document.body
      ? !document.querySelector('body')?.isContentEditable
      : element.matches('iframe,frame,object,embed')
  )
    return false;
  if (element) mask(element);
  return window === top || document.hasFocus();
}

/** Paints over these values, which are in lower case, wherever the document shows them now or later. */
export function maskEchoes(values: string[]): void {
  for (const value of values) secrets.add(value);
  for (const root of allRoots()) cover(root);
}

function startPainter(): NonNullable<typeof painter> {
  const sheet = new CSSStyleSheet();
  const style = 'color: transparent; -webkit-text-fill-color: transparent; text-shadow: none; background-color: #777';
  sheet.replaceSync(`::highlight(${HIGHLIGHT}) { ${style} }`);
  const highlight = Object.assign(new Highlight(), { priority: 2 ** 30 });
  // An observer is called before the next frame is painted.
  const observer = new MutationObserver((mutations) => {
    for (const range of highlight) if (range.collapsed) highlight.delete(range);
    const changed = mutations.flatMap(({ type, target, addedNodes }) =>
      type === 'childList' ? [...addedNodes] : target,
    );
    for (const scope of new Set(changed.map(blockAround))) if (scope.isConnected) cover(scope);
  });
  for (const type of ['input', 'change']) addEventListener(type, () => coverFields(document), true);
  return { of: document, highlight, sheet, observer };
}

function blockAround(node: Node): Node {
  let scope = node;
  while (scope.parentNode && (scope instanceof Text || (scope instanceof Element && scope.matches(INLINE))))
    scope = scope.parentNode;
  return scope;
}

function cover(scope: Node): void {
  if (painter?.of !== document) painter = startPainter();
  const { highlight, sheet, observer } = painter;
  const root = scope.getRootNode() as Document | ShadowRoot;
  if (scope === root) observer.observe(root, { subtree: true, childList: true, characterData: true });
  if (scope instanceof Element || scope === root) coverFields(scope as ParentNode);
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
  const parts: { node: Text; start: number }[] = [];
  let text = '';
  while (walker.nextNode()) {
    const node = walker.currentNode as Text;
    parts.push({ node, start: text.length });
    // Only where lower case keeps the length, so that places in the text stay true.
    const lower = node.data.toLowerCase();
    text += lower.length === node.length ? lower : node.data;
  }
  for (const [from, to] of placesIn(
    text,
    parts.map(({ start }) => start),
  )) {
    const first = parts.findLast(({ start }) => start <= from);
    const last = parts.findLast(({ start }) => start < to);
    if (!first || !last) continue;
    const known = covered.get(first.node) ?? new Map<string, Range>();
    const key = `${from - first.start} ${to - from}`;
    const range = known.get(key) ?? new Range();
    covered.set(first.node, known.set(key, range));
    range.setStart(first.node, from - first.start);
    range.setEnd(last.node, to - last.start);
    CSS.highlights.set(HIGHLIGHT, highlight.add(range));
    if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  }
}

function coverFields(scope: ParentNode): void {
  for (const field of [scope, ...scope.querySelectorAll('input,textarea,select')]) {
    const shown =
      field instanceof HTMLSelectElement
        ? field.selectedOptions[0]?.label
        : (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) && field.value;
    if (shown && placesIn(shown.toLowerCase(), []).length > 0) mask(field as Element);
  }
}

/** `breaks` are where one node's text ends and the next begins, which ends a word too. */
function placesIn(text: string, breaks: number[]): [from: number, to: number][] {
  const isBoundary = (at: number, outside: number) => !/[a-z\d]/.test(text[outside] ?? '') || breaks.includes(at);
  return [...secrets].flatMap((secret) => {
    const places: [number, number][] = [];
    for (let from = text.indexOf(secret); from >= 0; from = text.indexOf(secret, from + secret.length)) {
      const to = from + secret.length;
      if (secret.length >= MIN_INSIDE_A_WORD_LENGTH || (isBoundary(from, from - 1) && isBoundary(to, to)))
        places.push([from, to]);
    }
    return places;
  });
}
