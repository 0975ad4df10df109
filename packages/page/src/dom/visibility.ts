import type { Rectangle } from '@wheelhouse/base';
import type { Box, Point } from '../protocol.ts';
import { imageOf } from './areas.ts';
import { pageRunsScripts } from './bridge.ts';
import { lineageOf } from './tree.ts';

export const viewportBox = (): Box => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });
export const EVERYWHERE: Box = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

export function intersect(a: Box, b: Box): Box {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** Whether there is more to it than the single pixel that text for screen readers is squeezed into. */
export const hasRoom = (box: Box): boolean => box.right - box.left > 1 && box.bottom - box.top > 1;

/** Negative above the view, 0 in it, and positive below or beside it. */
export function distanceFrom(view: Box, box: Box): number {
  if (box.bottom <= view.top) return Math.floor(box.bottom - view.top) - 1;
  const away = Math.max(box.top - view.bottom, box.left - view.right, view.left - box.right);
  return away >= 0 ? Math.ceil(away) + 1 : 0;
}

export function shareOfViewport(element: Element): number {
  const seen = intersect(element.getBoundingClientRect(), viewportBox());
  return hasRoom(seen) ? ((seen.right - seen.left) * (seen.bottom - seen.top)) / (innerWidth * innerHeight) : 0;
}

/** Where a frame's own coordinates start in this document, and how they are scaled. */
export function framePlacement(frame: Element): { x: number; y: number; scale: number } {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = frame instanceof HTMLElement && frame.offsetWidth > 0 ? box.width / frame.offsetWidth : 1;
  return {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  };
}

/** A part of this document, in the coordinates of one of its frames. */
export function boxInFrame(frame: Element, { left, top, right, bottom }: Box): Box {
  const { x, y, scale } = framePlacement(frame);
  return { left: (left - x) / scale, top: (top - y) / scale, right: (right - x) / scale, bottom: (bottom - y) / scale };
}

export function rectangleOf(element: Element, from: Point = { x: 0, y: 0 }): Rectangle {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { X: x - from.x, Y: y - from.y, Width: width, Height: height };
}

const isTransparent = (colour: string) => /^rgba\(.*, 0(\.0\d*)?\)$/.test(colour);
export const paintsBackground = (style: CSSStyleDeclaration): boolean => !isTransparent(style.backgroundColor);

/** Whether a style hides its element together with everything inside it. */
export function hidesSubtree(style: CSSStyleDeclaration, position: string): boolean {
  if (Number(style.opacity) < 0.05 || style.contentVisibility === 'hidden') return true;
  const { clipPath } = style;
  if (clipPath !== 'none' && /^(inset\((50|100)%\)|circle\(0(px|%)?[ )])/.test(clipPath)) return true;
  return (
    (position === 'absolute' || position === 'fixed') &&
    /^rect\([01]px, [01]px, [01]px, [01]px\)$/.test(style.getPropertyValue('clip'))
  );
}

export const LABEL_STANDS_IN = 'input[type=checkbox],input[type=radio],input[type=file]';

/** An invisible native field on top of a styled copy that the page draws. */
export const overlaysStyledControl = (element: Element, style: CSSStyleDeclaration): boolean =>
  element.matches('input[type=range]') ||
  (style.opacity !== '1' &&
    (element.matches(`${LABEL_STANDS_IN},input[role=combobox]`) ||
      (element.matches('select') && style.pointerEvents !== 'none')));

/** The box or the dot that a page draws under its invisible checkbox or radio button. */
export const drawsToggle = (element: Element, box: Box): boolean =>
  [element.previousElementSibling, element.nextElementSibling].some(
    (other) =>
      other?.matches('input[type=checkbox],input[type=radio]') &&
      element.textContent.trim() === '' &&
      isShown(other) &&
      getComputedStyle(other).opacity === '0' &&
      hasRoom(intersect(other.getBoundingClientRect(), box)),
  );

/** A document viewer paints each page on a canvas, and lays the same words over it in clear ink to be selected. */
function isCanvasTextLayer(element: Element): boolean {
  const near = lineageOf(element).slice(0, 5);
  const canvas = near
    .map((outer) => outer.querySelector(':scope > canvas, :scope > div > canvas'))
    .find((found) => found !== null);
  return (
    canvas !== undefined &&
    near.slice(0, 2).some((at) => getComputedStyle(at).position === 'absolute') &&
    hasRoom(intersect(canvas.getBoundingClientRect(), element.getBoundingClientRect()))
  );
}

/** Such a viewer places each word by itself, though together they are running text. */
export const isTextLayerWord = (element: Element, style: CSSStyleDeclaration): boolean =>
  element.localName === 'span' && style.position === 'absolute' && isTransparent(style.color);

/** Whether text in this style is too small or too faint for anyone to read. */
export function isUnreadable(style: CSSStyleDeclaration): boolean {
  if (parseFloat(style.fontSize) < 4) return true;
  return (
    isTransparent(style.webkitTextFillColor) &&
    !style.backgroundClip.includes('text') &&
    style.textShadow === 'none' &&
    parseFloat(style.webkitTextStrokeWidth) === 0
  );
}

const channelsOf = (colour: string) =>
  colour.startsWith('rgb(') ? (colour.match(/\d+/g) ?? []).map(Number) : undefined;

function looksAlike(first: string, second: string): boolean {
  const [a, b] = [channelsOf(first), channelsOf(second)];
  return (
    first === second ||
    (a !== undefined && b !== undefined && a.every((value, index) => Math.abs(value - (b[index] ?? 0)) < 8))
  );
}

/** For text in its background's colour: whether a picture or another layer may lie between the two after all. */
function mayHaveLayerBehind(element: Element): boolean {
  const box = element.getBoundingClientRect();
  const overlaps = (other: Element) => {
    const { left, right, top, bottom } = other.getBoundingClientRect();
    return left < box.right && right > box.left && top < box.bottom - 2 && bottom > box.top + 2;
  };
  for (const at of lineageOf(element)) {
    const style = getComputedStyle(at);
    const decorated = ['::before', '::after'].some((pseudo) => getComputedStyle(at, pseudo).position === 'absolute');
    if (style.backgroundImage !== 'none' || style.textShadow !== 'none' || style.mixBlendMode !== 'normal' || decorated)
      return true;
    if (paintsBackground(style)) return false;
    if (style.position === 'fixed' || style.position === 'sticky') return true;
    const near = [at.previousElementSibling, at.previousElementSibling?.previousElementSibling, at.nextElementSibling];
    if (near.some((sibling) => sibling && !getComputedStyle(sibling).display.startsWith('inline') && overlaps(sibling)))
      return true;
    if (near.some((sibling) => sibling?.matches('img,video,canvas,svg,picture') && overlaps(sibling))) return true;
  }
  return false;
}

/** Beyond the top or start of the document, where no scrolling leads. */
export function isOffPage(box: Box, scrolled: { x: number; y: number }): boolean {
  return box.bottom + scrolled.y <= 0 || (box.right + scrolled.x <= 0 && document.dir !== 'rtl');
}

/** A straight line in a drawing has a box without room, though its stroke has some. */
export function drawnBox(element: Element, box: Box = element.getBoundingClientRect()): Box {
  if (hasRoom(box) || !(element instanceof SVGGeometryElement)) return box;
  const { stroke, strokeWidth } = getComputedStyle(element);
  const reach = stroke === 'none' ? 0 : parseFloat(strokeWidth) / 2;
  return { left: box.left - reach, right: box.right + reach, top: box.top - reach, bottom: box.bottom + reach };
}

/** Whether an element is drawn at all. A checkbox or file input is often made transparent over a prettier one. */
export function isShown(element: Element): boolean {
  if (element instanceof HTMLAreaElement) return imageOf(element) !== undefined;
  const opacityProperty = !element.matches('input,select');
  if (!element.checkVisibility({ opacityProperty, visibilityProperty: true })) {
    return getComputedStyle(element).display === 'contents' && hasRoom(boxOfContents(element));
  }
  return hasRoom(drawnBox(element)) || hasRoom(boxOfContents(element));
}

/** Whether Chrome draws what is in this frame element, as far as this document can tell. */
export async function isInSight(frame: Element): Promise<boolean> {
  if (!isShown(frame) || !pageRunsScripts()) return isShown(frame);
  return new Promise((resolve) => {
    const observer = new IntersectionObserver(([entry]) => {
      observer.disconnect();
      resolve(entry !== undefined && hasRoom(entry.intersectionRect));
    });
    observer.observe(frame);
  });
}

const range = new Range();

export function boxOfContents(node: Node): DOMRect {
  range.selectNodeContents(node);
  const box = range.getBoundingClientRect();
  // A live range slows every later change to the nodes that it touches.
  range.selectNodeContents(document);
  return box;
}

/**
 * A declarative closed shadow root is invisible to scripts. The only sign is a box whose size has no other explanation.
 */
export function mayHostDeclaredRoot(element: Element, box: Box): boolean {
  if (!hasRoom(box)) return false;
  if (element.localName.includes('-')) return !element.firstElementChild || element.matches(':defined');
  if (element.firstElementChild || element.textContent.trim() || !element.matches('div,span,section,article,p,main'))
    return false;
  return (
    element.computedStyleMap().get('height')?.toString() === 'auto' &&
    getComputedStyle(element, '::before').content === 'none'
  );
}

/** Whether a person can read an element's own text, against this colour. */
export function showsText(element: Element, style: CSSStyleDeclaration, background: string): boolean {
  if (style.visibility !== 'visible') return false;
  if (element instanceof SVGElement) return true;
  if (!isUnreadable(style)) return !looksAlike(style.color, background) || mayHaveLayerBehind(element);
  const isCutFromBackground = () =>
    lineageOf(element).some((at) => getComputedStyle(at).backgroundClip.includes('text'));
  return parseFloat(style.fontSize) >= 4 && (isCanvasTextLayer(element) || isCutFromBackground());
}
