import type { Rectangle } from '@wheelhouse/base';
import type { Box, Point } from '../protocol.ts';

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
