import { signal } from '../dom/bridge.ts';
import { elementsInside, findInside, lineageOf, parentOf } from '../dom/tree.ts';
import { isShown, shareOfViewport } from '../dom/visibility.ts';
import { SIGNAL } from '../protocol.ts';
import { delegateOf, hasSimilarChildren, tabClosedBy } from './items.ts';

const MIN_DELEGATED = 3;
const MAX_TRIGGER_HEIGHT = 80;
const MAX_CODE_BOX_WIDTH = 90;
/** An element that covers this much of the viewport is a container, and not a click target. */
const WORKSPACE_SHARE = 0.4;

/** An app that takes files dropped anywhere is not a place to drop things. */
const WHOLE_PAGE_SHARE = 0.9;

const words = (list: string) => new Set(list.split(' '));

export const TOGGLE_ROLES = words('checkbox radio switch menuitemcheckbox menuitemradio');
export const FIELD_ROLES = words('textbox searchbox combobox listbox spinbutton slider');
const PRESSABLE_ROLES = words('button link tab menuitem option treeitem');
export const isControlRole = (role: string): boolean =>
  PRESSABLE_ROLES.has(role) || FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role);

export const CONTROL_SELECTOR =
  'a[href],area[href],button,input:not([type=hidden]),select,textarea,summary,iframe,[contenteditable],[onclick],' +
  [...PRESSABLE_ROLES, ...FIELD_ROLES, ...TOGGLE_ROLES].map((role) => `[role=${role}]`).join();

const INPUT_ROLES = new Map(
  Object.entries({
    button: 'button',
    submit: 'button',
    reset: 'button',
    image: 'button',
    file: 'button',
    checkbox: 'checkbox',
    radio: 'radio',
    range: 'slider',
    number: 'spinbutton',
    search: 'searchbox',
  }),
);

const TAG_ROLES = new Map(
  Object.entries({
    button: 'button',
    summary: 'button',
    textarea: 'textbox',
    option: 'option',
    img: 'img',
    canvas: 'canvas',
    video: 'video',
    audio: 'audio',
    iframe: 'iframe',
    frame: 'iframe',
    table: 'table',
    tr: 'row',
    dialog: 'dialog',
    fieldset: 'group',
    nav: 'navigation',
    aside: 'complementary',
    footer: 'contentinfo',
    progress: 'progressbar',
    meter: 'meter',
    h1: 'heading',
    h2: 'heading',
    h3: 'heading',
    h4: 'heading',
    h5: 'heading',
    h6: 'heading',
  }),
);

export function isEditor(element: Element): element is HTMLElement {
  if (!(element instanceof HTMLElement)) return false;
  const mayBeHost = element.hasAttribute('contenteditable') || element === document.body;
  return mayBeHost && element.isContentEditable && !element.parentElement?.isContentEditable;
}

export const TEXT_FIELDS =
  'textarea,input:not([type=checkbox],[type=radio],[type=button],[type=submit],[type=reset],[type=image],[type=file],[type=hidden])';

export const takesText = (element: Element): boolean =>
  element.matches(TEXT_FIELDS) ||
  (element instanceof HTMLElement && element.isContentEditable) ||
  codeEditorOf(element) !== undefined;

function nativeRole(element: Element): string {
  if (element instanceof HTMLInputElement) return INPUT_ROLES.get(element.type) ?? 'textbox';
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  if (element.localName === 'a' || element.localName === 'area') return element.matches('[*|href]') ? 'link' : '';
  return isEditor(element) || codeEditorOf(element) ? 'textbox' : (TAG_ROLES.get(element.localName) ?? '');
}

/** The ARIA role, or '' for none. A `role` attribute cannot turn a native control or a frame into a non-control. */
export function roleOf(element: Element): string {
  const native = nativeRole(element);
  // Only letters, since the role is the one part of a line that is not quoted.
  const declared = /^[a-z]{1,20}\b/.exec(element.getAttribute('role')?.trim().toLowerCase() ?? '')?.[0];
  if (!declared || native === 'iframe' || (isControlRole(native) && !isControlRole(declared))) return native;
  return ['none', 'presentation', 'generic', 'text', 'gap', 'iframe'].includes(declared) ? '' : declared;
}

/** What an element without a control's role turns out to be, from its cursor and its listeners. */
export function behaviourOf(
  element: Element,
  cursor: string,
  inheritedCursor: string,
): 'clickable' | 'draggable' | 'droparea' | undefined {
  if (element === document.body || element === document.documentElement) return undefined;
  const ownCursor = cursor === inheritedCursor ? '' : cursor;
  if (element.getAttribute('draggable') === 'true' || ownCursor === 'grab' || ownCursor === 'move') return 'draggable';
  if (ownCursor === 'pointer' || element.hasAttribute('onclick')) return 'clickable';
  if (tabClosedBy(element) || (cursor === 'pointer' && takesCursorFromList(element))) return 'clickable';
  const listens = signal(SIGNAL.takesPointer, element);
  if (listens && signal(SIGNAL.takesClicks, element))
    return !delegatesEvents(element) || isTrigger(element) || isItem(element) ? 'clickable' : undefined;
  if (isItem(element) || (element.hasAttribute('aria-haspopup') && isTrigger(element))) return 'clickable';
  const takesDrops = element.hasAttribute('ondrop') || (listens && signal(SIGNAL.takesDrops, element));
  return takesDrops && shareOfViewport(element) < WHOLE_PAGE_SHARE ? 'droparea' : undefined;
}

function takesCursorFromList(item: Element): boolean {
  const outer = item.localName === 'li' ? item.parentElement?.parentElement : undefined;
  return Boolean(outer && getComputedStyle(outer).cursor !== 'pointer' && !holdsControl(item));
}

const showsControl = (element: Element) =>
  findInside(element, (inner) => inner.matches(CONTROL_SELECTOR) && isShown(inner)) !== undefined;

/** A list may listen only for the buttons in its rows, or for the rows of the lists inside it. */
function isItem(element: Element): boolean {
  const listener = delegateOf(element);
  if (!listener) return false;
  if (element instanceof SVGElement) return !holdsControl(element) && clickablesInside(element) === 0;
  if (element.matches('ul,ol') || isWorkspace(element)) return false;
  if (showsControl(element)) return signal(SIGNAL.takesDoubleClicks, listener) && !element.querySelector('a[href]');
  if (element.matches('li,tr')) return true;
  // A row of cells is an item, and a column of rows is not.
  const [first, last] = [element.firstElementChild, element.lastElementChild].map((part) =>
    part?.getBoundingClientRect(),
  );
  const isColumn = hasSimilarChildren(element) && first && last && last.top >= first.bottom;
  const isCell = element.parentElement !== listener && element.parentElement && isItem(element.parentElement);
  return !isColumn && !isCell && clickablesInside(element) < MIN_DELEGATED;
}

const triggers = new WeakSet<Element>();

/** Whether an element that takes clicks opens a menu that lies inside it. It stays one while that is open. */
export function isTrigger(element: Element): boolean {
  if (triggers.has(element)) return true;
  if (element.matches('ul,ol,table,dialog')) return false;
  const isClosed = () =>
    (holdsControl(element) || element.matches('[role=menu],[role=tablist]')) &&
    element.getBoundingClientRect().height <= MAX_TRIGGER_HEIGHT &&
    !showsControl(element) &&
    !(hasSimilarChildren(element) && element.lastElementChild?.checkVisibility());
  const saysSo = element.matches('[aria-haspopup][tabindex]:not([aria-haspopup=false],[tabindex="-1"])');
  if (saysSo || isClosed()) triggers.add(element);
  return triggers.has(element);
}

const isWorkspace = (element: Element) => shareOfViewport(element) > WORKSPACE_SHARE && /\S/.test(element.textContent);

export const holdsControl = (element: Element): boolean =>
  element.querySelector(CONTROL_SELECTOR) !== null ||
  findInside(element, (inner) => inner.matches(CONTROL_SELECTOR)) !== undefined;

/** The root of an app, a drawing area, a list or a calendar listens on behalf of what is inside it, and is not itself a thing to click. */
function delegatesEvents(element: Element): boolean {
  return (
    element.matches('ul,ol,tbody') ||
    hasSimilarChildren(element) ||
    isWorkspace(element) ||
    holdsControl(element) ||
    clickablesInside(element) >= MIN_DELEGATED
  );
}

export const CONTAINER_ROLES = words('dialog alertdialog table grid treegrid navigation menu tablist radiogroup group');
export const ASIDE_ROLES = words('navigation complementary contentinfo');
export const TEXT_ROLES = words('heading alert status');
export const PICTURE_ROLES = words('img progressbar meter');
export const SURFACE_ROLES = words('canvas video audio');

/** How many smaller things to click an element starts with. */
export function clickablesInside(element: Element, maxNodes = 100): number {
  const hasOwnPointer = (inner: Element) =>
    getComputedStyle(inner).cursor === 'pointer' && getComputedStyle(parentOf(inner) ?? inner).cursor !== 'pointer';
  return elementsInside(element, maxNodes).filter(
    (inner) =>
      inner.matches('li,[onclick],[draggable=true]') ||
      signal(SIGNAL.takesClicks, inner) ||
      hasOwnPointer(inner) ||
      delegateOf(inner) !== undefined,
  ).length;
}

/** This input and its neighbours, if together they take a code one character each. */
export function codeBoxesAround(input: Element): HTMLInputElement[] {
  const isBox = (element: Element): element is HTMLInputElement =>
    element instanceof HTMLInputElement &&
    element.matches(TEXT_FIELDS) &&
    isShown(element) &&
    (element.maxLength === 1 || element.offsetWidth <= MAX_CODE_BOX_WIDTH);
  if (!isBox(input)) return [];
  for (const holder of lineageOf(input).slice(1, 5)) {
    const row = [...holder.querySelectorAll('input')].filter(isBox);
    const sameRow = row.filter(
      (box) => Math.abs(box.getBoundingClientRect().top - input.getBoundingClientRect().top) < 5,
    );
    const single = row.filter((box) => box.maxLength === 1);
    const boxes =
      input.maxLength === 1
        ? single
        : sameRow.filter((box) => box.offsetWidth === input.offsetWidth && box.offsetWidth < box.offsetHeight * 1.6);
    if (boxes.length >= 4 || (holder.localName === 'form' && boxes.length > 1 && input.maxLength === 1)) return boxes;
  }
  return [];
}

/** Monaco, CodeMirror 5 and Ace draw the text themselves, and take input through a hidden field. */
interface CodeEditor {
  input: HTMLElement;
  /** Where the text is drawn. */
  surface: Element;
}

const INPUTS = ':scope > textarea, :scope > div > textarea, :scope > [role=textbox]:not([contenteditable])';
const MAX_HIDDEN_INPUT_WIDTH = 20;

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
