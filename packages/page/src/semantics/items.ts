// Things whose clicks something around them handles: the rows of a list or a tree, the days of a calendar, the shapes
// of a drawing and the cross on a tab.
import { signal } from '../dom/bridge.ts';
import { oncePerMoment } from '../dom/moment.ts';
import { elementsInside, parentOf } from '../dom/tree.ts';
import { SIGNAL } from '../protocol.ts';

/** How far above its list a listener may be. */
const MAX_WRAPPERS = 3;
/** The least share of a listener's text that is its list's. With less, it listens for something else. */
const MIN_SHARE_OF_TEXT = 0.5;
const MAX_ELEMENTS_COMPARED = 300;
const MIN_BOXES_IN_A_LIST = 3;
const MAX_ICON_SIZE = 48;
const MAX_CLOSER_SIZE = 40;

export const SHAPES = 'rect,circle,ellipse,path,polygon,polyline,line,use';
const NESTING = 'li,ul,ol,tbody,g,[role=group]';
const ACTS_ALONE = '[tabindex],[data-href],[data-action]';

/** A list that is not marked up as one: its first and last children are built alike. */
export function hasSimilarChildren({ firstElementChild: first, lastElementChild: last }: Element): boolean {
  const kind = first?.classList[0];
  return kind !== undefined && first !== last && first?.localName === 'div' && last?.classList[0] === kind;
}

/** A framework's root listens for every event, which says nothing about what is in it. */
const listensForItems = oncePerMoment(
  (element: Element) =>
    element !== document.body && signal(SIGNAL.takesClicks, element) && !signal(SIGNAL.takesEverything, element),
);

const isMostOf = (list: Element, outer: Element) =>
  list.getElementsByTagName('*')[MAX_ELEMENTS_COMPARED] !== undefined ||
  (!outer.getElementsByTagName('*')[MAX_ELEMENTS_COMPARED * 2] &&
    list.textContent.trim().length >= outer.textContent.replace(/\s\s+/g, '').length * MIN_SHARE_OF_TEXT);

/** The list itself or the widget around it, if that handles the clicks on its items. */
const listenerFor = oncePerMoment((list: Element): Element | undefined => {
  if (listensForItems(list)) return list;
  let outer = parentOf(list);
  if (outer && (outer.matches(NESTING) || list.matches('tbody,g'))) return listenerFor(outer);
  for (let level = 0; outer && level < MAX_WRAPPERS; level++, outer = parentOf(outer)) {
    if (!listensForItems(outer)) continue;
    if (signal(SIGNAL.takesDoubleClicks, outer)) return outer;
    // A card is one thing to click, however its inside is laid out.
    const isLayout = list.localName === 'div' && list.childElementCount < MIN_BOXES_IN_A_LIST;
    const isCard = !(list instanceof SVGElement) && (isLayout || getComputedStyle(outer).cursor === 'pointer');
    return !isCard && isMostOf(list, outer) ? outer : undefined;
  }
  return undefined;
});

const isList = oncePerMoment(hasSimilarChildren);

export function isWeek(row: Element): boolean {
  if (row.childElementCount < 7 || row.childElementCount > 8) return false;
  const texts = [...row.querySelectorAll(':scope > *')].map((cell) => cell.textContent.trim()).filter(Boolean);
  const days = texts.slice(-7).map((text) => Number(/^\d\d?(?!\d)/.exec(text)?.[0]));
  return days.length > 0 && days.every((day, at) => day <= 31 && (at === 0 || day === 1 || day - 1 === days[at - 1]));
}

const isKnownWeek = oncePerMoment(isWeek);

export function isIcon(picture: Element): boolean {
  const { width, height } = picture.getBoundingClientRect();
  return Math.max(width, height) <= MAX_ICON_SIZE;
}

const isMarked = (shape: Element) =>
  shape.querySelector(':scope > title') !== null ||
  shape.getAttributeNames().some((name) => /^(id|tabindex|aria-label|data-(?!v-|name))/.test(name));

/** The paths of a logo and the layers of a chart are not things of their own. */
function listenerForShape(shape: SVGElement, parent: Element): Element | undefined {
  const drawing = shape.ownerSVGElement;
  const isGroup = shape.localName === 'g';
  if (!drawing || !(isGroup || shape.matches(SHAPES))) return undefined;
  const listener = listenerFor(parent);
  if (!listener || isIcon(drawing) || listener.closest('a,button,[role=button]')) return undefined;
  if (isThing(parent)) return undefined;
  if (isGroup) return isThing(shape) ? listener : undefined;
  const isPlain = shape.matches('path,line,polyline') || getComputedStyle(drawing).cursor === 'pointer';
  const fillsDrawing = shape.getBoundingClientRect().width > drawing.getBoundingClientRect().width * 0.9;
  const isOneOfSeveral =
    parent.childElementCount > 1 && !fillsDrawing && getComputedStyle(shape).pointerEvents !== 'none';
  return isOneOfSeveral && (!isPlain || isMarked(shape)) ? listener : undefined;
}

/** A group that draws one thing, such as a box with its label, and not a layer or a row of them. */
const isThing = oncePerMoment((group: Element) => {
  if (group.localName !== 'g' || group.querySelectorAll('text').length > 2) return false;
  // The tick of an axis is a line with a label.
  if (group.querySelector(':scope > line:first-child + text:last-child')) return false;
  const kinds = [...group.querySelectorAll(SHAPES)].map((shape) => shape.localName + shape.getAttribute('class'));
  return kinds.length > 0 && new Set(kinds).size === kinds.length;
});

/** What handles the clicks on this element, if it is one of several items that leave that to something else. */
export function delegateOf(element: Element): Element | undefined {
  const list = element.parentElement;
  if (!list) return undefined;
  if (element instanceof SVGElement) return listenerForShape(element, list);
  const tag = element.localName;
  if (tag === 'td') {
    const listener = list.parentElement ? listenerFor(list.parentElement) : undefined;
    return listener && isKnownWeek(list) && /\d/.test(element.textContent) ? listener : undefined;
  }
  if (tag !== 'li' && tag !== 'tr' && !isList(list)) return undefined;
  const listener = listenerFor(list) ?? (tag !== 'div' && element.matches(ACTS_ALONE) ? element : undefined);
  return listener && tag === 'tr' && (!element.querySelector('td') || isKnownWeek(element)) ? undefined : listener;
}

export function takesDoubleClicks(element: Element): boolean {
  const hears = (at: Element | undefined) => at !== undefined && signal(SIGNAL.takesDoubleClicks, at);
  if (hears(element)) return !signal(SIGNAL.takesEverything, element);
  // A drawing's own double click zooms it.
  return !(element instanceof SVGElement) && hears(delegateOf(element));
}

const TAB_CLASS = /(^|\s|[-_])tab(\s|$)/i;
const CLOSES = /(^|[^a-z])([Cc]lose|[Rr]emove)(?![a-z])|[a-z]Close(?![a-z])/;
const tabs = new WeakMap<Element, Element>();

function isCloser(part: Element): boolean {
  const text = part.textContent.trim();
  const markup = ['class', 'title', 'aria-label', 'data-testid'].map((name) => part.getAttribute(name)).join(' ');
  if (!/^[×✕✖⨯]$/.test(text) && !(CLOSES.test(markup) && /^(close|x|●)?$/i.test(text))) return false;
  const { width, height } = part.getBoundingClientRect();
  // A tab that cannot be closed may keep an empty place for the cross.
  const isDrawn = part.checkVisibility() ? width > 1 && height > 1 : !part.hasAttribute('hidden');
  return isDrawn && width < MAX_CLOSER_SIZE;
}

/** The cross on a tab, also if only the pointer brings it out. From then on `tabClosedBy` knows it. */
export function closerOf(tab: Element, role: string): Element | undefined {
  if (role !== 'tab' && !(tab.firstElementChild && TAB_CLASS.test(tab.getAttribute('class') ?? ''))) return undefined;
  const beside = tab.parentElement?.childElementCount === 2 ? tab.nextElementSibling : null;
  const closer = [...elementsInside(tab, 40), ...(beside && beside.role !== 'tab' ? [beside] : [])].find(isCloser);
  const control = closer?.querySelector('button,a,[role=button]') ?? closer;
  if (control) tabs.set(control, tab);
  return control;
}

export const tabClosedBy = (element: Element): Element | undefined => tabs.get(element);
