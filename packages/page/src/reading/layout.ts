import { EVERYWHERE, intersect, paintsBackground } from '../dom/visibility.ts';
import type { Box } from '../protocol.ts';

interface Bounds {
  /** What is on screen of the nearest scroll area. */
  view: Box;
  /** Outside this, content is cut off, and no scrolling brings it back. */
  clip: Box;
  /** How far the scroll areas around it have been scrolled, together. */
  scrolled: { x: number; y: number };
}

/** What an element inherits from its ancestors. */
export interface Surroundings extends Bounds {
  /** The bounds for absolutely positioned and for fixed descendants, which escape some of their ancestors. */
  ofAbsolute?: Bounds;
  ofFixed: Bounds;
  depth: number;
  cursor: string;
  /** The colour behind text, or '' where it is not known. */
  background: string;
  textRole: string;
  /** Text here is already given as the name of a control or a group. */
  named?: boolean;
  /** A line is drawn through the text, as for an old price or a finished task. */
  struck?: boolean;
  /** The text is marked as added. */
  inserted?: boolean;
  aside?: boolean;
  floating?: boolean;
  fresh?: boolean;
  /** Read it however far from the view it is. */
  wanted?: boolean;
}

export function pageSurroundings(view: Box): Surroundings {
  const bounds = { view, clip: EVERYWHERE, scrolled: { x: scrollX, y: scrollY } };
  const light = !getComputedStyle(document.documentElement).colorScheme.includes('dark') && window === top;
  return {
    ...bounds,
    ofAbsolute: bounds,
    ofFixed: { view, clip: { left: 0, top: 0, right: innerWidth, bottom: innerHeight }, scrolled: { x: 0, y: 0 } },
    depth: 0,
    cursor: 'auto',
    background: light ? 'rgb(255, 255, 255)' : '',
    textRole: 'text',
  };
}

/** The surroundings of the element itself. */
export function placed(outer: Surroundings, position: string): Surroundings {
  if (position === 'fixed') return { ...outer, ...outer.ofFixed, floating: true };
  return position === 'absolute' ? { ...outer, ...outer.ofAbsolute } : outer;
}

/** The page's own scrolling is set on one of these, but does not happen in it. */
function scrollsThePage(element: Element): boolean {
  const root = document.documentElement;
  return element === root || (element === document.body && getComputedStyle(root).overflow === 'visible');
}

export function scrollAxes(element: Element, style: CSSStyleDeclaration): { x: boolean; y: boolean } | undefined {
  if (style.overflow === 'visible' || scrollsThePage(element)) return undefined;
  return {
    x: /auto|scroll/.test(style.overflowX) && element.scrollWidth > element.clientWidth + 4,
    y: /auto|scroll/.test(style.overflowY) && element.scrollHeight > element.clientHeight + 4,
  };
}

/** Which ways a scroll area has more, or undefined if the element is not one. */
export function scrollStates(element: Element, style: CSSStyleDeclaration): string[] | undefined {
  const axes = scrollAxes(element, style);
  if (!axes?.x && !axes?.y) return undefined;
  const { scrollTop, scrollHeight, clientHeight } = element;
  const range = scrollHeight - clientHeight;
  const fromTop = style.flexDirection === 'column-reverse' ? range + scrollTop : scrollTop;
  const more = [
    axes.y && fromTop > 1 && 'more-above',
    axes.y && fromTop < range - 1 && 'more-below',
    axes.x && 'scrolls-sideways',
  ];
  return more.filter((state) => state !== false);
}

/** The surroundings of the element's children. */
export function within(own: Surroundings, element: Element, style: CSSStyleDeclaration, box: Box): Surroundings {
  const inner = { ...own, cursor: style.cursor };
  const tag = element.localName;
  if (tag === 'del' || style.textDecorationLine.includes('line-through')) inner.struck = true;
  if (tag === 'ins') inner.inserted = true;
  if (paintsBackground(style)) inner.background = style.backgroundColor;
  const axes = /^(inline|contents)$/.test(style.display) ? undefined : scrollAxes(element, style);
  if (axes) {
    const visible = intersect(own.clip, box);
    const open = visible.bottom - visible.top > 1 && visible.right - visible.left > 1;
    const across = open && axes.x ? EVERYWHERE : style.overflowX === 'visible' ? own.clip : visible;
    const down = open && axes.y ? EVERYWHERE : style.overflowY === 'visible' ? own.clip : visible;
    inner.clip = { left: across.left, right: across.right, top: down.top, bottom: down.bottom };
    if (axes.x || axes.y) {
      const seen = intersect(own.view, box);
      if (seen.bottom > seen.top && seen.right > seen.left) inner.view = seen;
      inner.scrolled = {
        x: own.scrolled.x + Math.abs(element.scrollLeft),
        y:
          own.scrolled.y +
          (element.scrollTop < 0 || style.flexDirection === 'column-reverse'
            ? element.scrollHeight
            : element.scrollTop),
      };
    }
  }
  const bounds = { view: inner.view, clip: inner.clip, scrolled: inner.scrolled };
  const transformed = style.transform !== 'none';
  if (transformed || style.position !== 'static') inner.ofAbsolute = bounds;
  if (transformed) inner.ofFixed = bounds;
  return inner;
}
