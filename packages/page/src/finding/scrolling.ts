import type { Box } from '../protocol.ts';
import { lineageOf } from '../dom/tree.ts';
import { viewportBox } from '../dom/visibility.ts';

/** The share of a view, at its top and its bottom, where a sticky bar or the find bar may hide a match. */
const EDGE = 0.15;

/** How far to scroll along one axis: not at all if it is inside, and otherwise to the middle. */
function distance(from: number, to: number, start: number, end: number, edge = 0): number {
  const margin = (end - start) * edge;
  return from >= start + margin && to <= end - margin ? 0 : (from + to - start - end) / 2;
}

function scrollTo(scroller: Element | Window, view: Box, box: Box): void {
  const left = distance(box.left, box.right, view.left, view.right);
  const top = distance(box.top, box.bottom, view.top, view.bottom, EDGE);
  scroller.scrollBy({ left, top, behavior: 'instant' });
}

/** Shows a part of an element, which `scrollIntoView` cannot. Returns where that then is. */
export function bringIntoView(element: Element, measure: () => Box): Box {
  const lineage = lineageOf(element);
  const fixed = lineage.findIndex((outer) => getComputedStyle(outer).position === 'fixed');
  for (const outer of fixed < 0 ? lineage : lineage.slice(0, fixed + 1)) {
    const overflows = outer.scrollHeight > outer.clientHeight || outer.scrollWidth > outer.clientWidth;
    if (overflows && outer !== document.scrollingElement) scrollTo(outer, outer.getBoundingClientRect(), measure());
  }
  if (fixed < 0) scrollTo(window, viewportBox(), measure());
  const { left, top, right, bottom } = measure();
  return { left, top, right, bottom };
}
