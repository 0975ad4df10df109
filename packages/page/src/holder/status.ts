import { dispatchPaste, report } from '../dom/bridge.ts';
import { elementAt, focusedElement, idOf, isWithin, lineageOf } from '../dom/tree.ts';
import { showsDots } from '../masking/fields.ts';
import { maskedSelection } from '../masking/text.ts';
import { clip, describe } from '../semantics/names.ts';
import { takesText } from '../semantics/roles.ts';
import { isPassword } from '../semantics/sensitive.ts';
import { expectEdit, ownMaskedValue } from '../typing/typing.ts';
import { afterPage, afterPresses, beforePage, reportValue, tell, listening } from './steps.ts';

const MODES: Partial<Record<string, string>> = {
  text: 'text',
  password: 'text',
  search: 'search',
  email: 'email',
  tel: 'tel',
  url: 'url',
  number: 'decimal',
};

const MAX_TITLE_LENGTH = 64_000;
const examined = new WeakSet<Element>();

function inputModeOf(element: Element | undefined): string {
  if (!(element instanceof HTMLElement) || !element.matches(':read-write')) return 'none';
  const usual = element instanceof HTMLInputElement ? MODES[element.type] : 'text';
  return usual ? element.inputMode || usual : 'none';
}

/** Says what kind of keyboard the focus needs, unless it is in another frame. */
export function reportFocus(): void {
  const element = focusedElement();
  const isNowhere = !element || element === document.body;
  if (element?.matches('iframe,frame,embed,object') || (window !== top && !document.hasFocus())) return;

  // A focused element that is not focusable may host a closed shadow root with the real focus in it.
  if (!isNowhere && !element.matches('a,button,input,select,textarea,:read-write') && !examined.has(element)) {
    examined.add(element);
    report({ kind: 'host', id: idOf(element) });
  }
  tell({ Kind: 'focus', InputMode: inputModeOf(element) });
}

function watchFieldTaps(): void {
  let before: Element | undefined;
  beforePage('mousedown', () => (before = focusedElement()));
  beforePage('click', ({ clientX, clientY }) => {
    const hit = elementAt(clientX, clientY);
    setTimeout(() => {
      const field = focusedElement();
      if (field && inputModeOf(field) !== 'none' && (field !== before || (hit && isWithin(hit, field))))
        tell({ Kind: 'keyboard' });
    });
  });
}

/** The picture hides a sensitive value from its typist too, so they are sent it. A password waits for the page's Show button. */
export function watchMaskedField(): void {
  let field: Element | undefined;
  const tellValue = () => {
    const focused = focusedElement();
    if (focused && takesText(focused)) field = focused;
    if (field)
      tell({ Kind: 'masked', Label: describe(field).name, Text: (field.isConnected && ownMaskedValue(field)) || '' });
  };
  afterPresses(tellValue);
  const { signal } = listening;
  for (const type of ['input', 'paste'])
    addEventListener(type, () => setTimeout(() => signal.aborted || tellValue()), { capture: true, signal });
}

export function watchFocus(): void {
  beforePage('focusin', reportFocus);
  afterPresses(reportFocus);
  watchFieldTaps();
  if (window === top || focusedElement() !== document.body) reportFocus();
}

const MAX_TOOLTIP_LENGTH = 500;
const MAX_LINK_LENGTH = 32_000;

function isOverText(element: Element, x: number, y: number): boolean {
  const range = new Range();
  return [...element.childNodes].slice(0, 200).some((node) => {
    if (!(node instanceof Text)) return false;
    range.selectNode(node);
    return [...range.getClientRects()].some(
      (box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom,
    );
  });
}

function cursorAt(element: Element, x: number, y: number): string {
  const { cursor, userSelect } = getComputedStyle(element);
  // A list of images ends in the keyword to fall back on.
  const keyword = /[a-z-]+$/.exec(cursor)?.[0] ?? 'auto';
  if (keyword !== 'auto') return keyword;
  return element.matches(':read-write') || (userSelect !== 'none' && isOverText(element, x, y)) ? 'text' : 'default';
}

/** Tells the person what a picture cannot: the cursor's shape, tooltips, and that they asked for a menu. */
export function watchPointer(): void {
  let told = '';
  // The pointer may have been in another frame meanwhile.
  beforePage('mouseover', () => (told = ''));
  beforePage('mousemove', ({ clientX, clientY }) => {
    const hit = elementAt(clientX, clientY);
    if (!hit) return;
    const Cursor = cursorAt(hit, clientX, clientY);
    const Tooltip = clip(hit.closest('[title]')?.getAttribute('title') ?? '', MAX_TOOLTIP_LENGTH);
    if (told !== `${Cursor} ${Tooltip}`) tell({ Kind: 'cursor', Cursor, Tooltip });
    told = `${Cursor} ${Tooltip}`;
  });
  afterPage('contextmenu', (event) => {
    const hit = elementAt(event.clientX, event.clientY);
    if (event.defaultPrevented || !hit) return;
    // The browser's own menu would be in no picture, and would swallow the next click.
    event.preventDefault();
    const href = lineageOf(hit).find((element) => element instanceof HTMLAnchorElement)?.href ?? '';
    const Link = /^https?:/.test(href) && href.length <= MAX_LINK_LENGTH ? href : undefined;
    const Editable = takesText(hit) || hit.matches(':read-write');
    tell({ Kind: 'menu', Link, Selection: selectedText() !== '', Editable });
  });
}

export const reportTitle = (): void => report({ kind: 'title', title: document.title.slice(0, MAX_TITLE_LENGTH) });

/** The browser tells of a new title late or never, and no action of the agent's is there to read it. */
export function watchTitle(): void {
  if (window !== top) return;
  let told = '';
  const check = () => {
    if (document.head) observer.observe(document.head, { subtree: true, childList: true, characterData: true });
    if (document.title !== told) reportTitle();
    told = document.title;
  };
  const observer = new MutationObserver(check);
  listening.signal.addEventListener('abort', () => observer.disconnect());
  addEventListener('DOMContentLoaded', check, { signal: listening.signal });
  check();
}

export function selectedText(): string {
  const focused = focusedElement();
  const isDotted = focused && (isPassword(focused) || showsDots(focused));
  return isDotted ? '' : (maskedSelection() ?? getSelection()?.toString() ?? '');
}

export const textCopiedBy = (event: ClipboardEvent): string | undefined =>
  event.defaultPrevented ? event.clipboardData?.getData('text/plain') : selectedText();

/** Offers the text to the page's own paste handlers. Says whether they have dealt with it. */
export function offerPaste(text: string): boolean {
  const field = focusedElement() ?? document.documentElement;
  expectEdit(field);
  if (!dispatchPaste(field, text)) return false;
  if (field.matches(':read-write')) setTimeout(() => reportValue(field));
  return true;
}

/** Needs a user gesture. Copying nothing is the one way to do it that works on any page and asks no permission. */
export function emptyClipboard(): void {
  const copyNothing = (event: ClipboardEvent) => {
    event.stopImmediatePropagation();
    event.preventDefault();
    event.clipboardData?.setData('text/plain', '');
  };
  addEventListener('copy', copyNothing, true);
  document.execCommand('copy');
  removeEventListener('copy', copyNothing, true);
}
