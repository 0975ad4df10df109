import { intersect, viewportBox } from '../dom/geometry.ts';
import { documentRoots, elementAt, lineageOf } from '../dom/tree.ts';
import type { Point } from '../protocol.ts';
import { scrollAxes } from '../reading/surroundings.ts';
import { watch } from '../settling/settle.ts';

const pageScroller = () => document.scrollingElement ?? documentRoots()[0] ?? document.createElement('html');

function scrollsAlong(element: Element, axis: 'x' | 'y'): boolean {
  return scrollAxes(element, getComputedStyle(element))?.[axis] ?? false;
}

/** Where to turn the wheel so that the page scrolls, or its main pane or modal if the page itself does not. */
export function pageScrollPoint(axis: 'x' | 'y'): Point {
  const fractions = [0.5, 0.75, 0.25, 0.98, 0.02];
  const spots = fractions.flatMap((y) => fractions.map((x) => ({ x: x * innerWidth, y: y * innerHeight })));
  const root = pageScroller();
  const locked = [...document.querySelectorAll(':root, :root > body')].some((element) =>
    /hidden|clip/.test(getComputedStyle(element).overflowY),
  );
  const pageScrolls =
    !locked && (axis === 'y' ? root.scrollHeight > innerHeight + 4 : root.scrollWidth > innerWidth + 4);
  let best = { spot: spots[0] ?? { x: 0, y: 0 }, area: 0 };
  for (const spot of spots) {
    const path = lineageOf(elementAt(spot.x, spot.y) ?? document);
    const pane = path.find((element) => element.matches('iframe,frame,textarea') || scrollsAlong(element, axis));
    if (!pane && pageScrolls) return spot;
    if (pane && path.some((element) => element.matches(':modal,[aria-modal=true]'))) return spot;
    const seen = pane && intersect(pane.getBoundingClientRect(), viewportBox());
    const area = seen ? (seen.right - seen.left) * (seen.bottom - seen.top) : 0;
    if (area > best.area) best = { spot, area };
  }
  return best.spot;
}

/** How far everything around a point is scrolled, so that a scroll can tell whether anything moved. */
export function scrollOffset({ x, y }: Point): Point {
  const scrollers = new Set([pageScroller(), ...lineageOf(elementAt(x, y) ?? document)]);
  watch.scrolled = true;
  const total = (side: 'scrollLeft' | 'scrollTop') => [...scrollers].reduce((sum, element) => sum + element[side], 0);
  return { x: total('scrollLeft'), y: total('scrollTop') };
}

export function scrollToCentre(element: Element): void {
  const tall = element.getBoundingClientRect().height > innerHeight;
  element.scrollIntoView({ block: tall ? 'start' : 'center', inline: 'nearest', behavior: 'instant' });
  watch.scrolled = true;
}
