import { boxOfArea, imageOf } from '../dom/areas.ts';
import { pageRunsScripts, signal } from '../dom/bridge.ts';
import { documentRoots, elementAt, elementOf, idOf, isWithin, lineageOf, nodesInside } from '../dom/tree.ts';
import {
  boxOfContents,
  drawnBox,
  framePlacement,
  hasRoom,
  intersect,
  isShown,
  rectangleOf,
  shareOfViewport,
  viewportBox,
} from '../dom/visibility.ts';
import {
  SIGNAL,
  type AimOptions,
  type Aimed,
  type Box,
  type Described,
  type Obstacle,
  type Point,
  type Purpose,
} from '../protocol.ts';
import { scrollAxes } from '../reading/layout.ts';
import { tabClosedBy } from '../semantics/items.ts';
import { addressOf, clip, describe, labelsOf } from '../semantics/names.ts';
import { CONTROL_SELECTOR } from '../semantics/roles.ts';
import { howChanged } from '../semantics/sameness.ts';
import { isDisabled } from '../semantics/states.ts';
import { nextFrame, placedBy, runningAnimations, watch } from '../settling/settle.ts';

const NATIVE_PICKERS = 'select:not([multiple],[size]),select[size="1"],input[type=color]';
const MAX_PARTS_TRIED = 12;
const SPOTS = [0.5, 0.2, 0.8, 0.04, 0.96];

/** Whether a pointer event on `hit` acts on `target`, and not on another control inside or over it. */
function reaches(hit: Element | undefined, target: Element, strict = false): boolean {
  if (!hit) return false;
  const path = lineageOf(hit);
  const surface = [target, ...labelsOf(target)].find((element) => path.includes(element));
  if (surface) {
    const mayIntercept = strict || surface !== target;
    const intercepts = (inner: Element) =>
      inner.matches(CONTROL_SELECTOR) || tabClosedBy(inner) !== undefined || (strict && inner.matches('li li'));
    return (
      !mayIntercept || !path.slice(0, path.indexOf(surface)).some((inner) => inner !== target && intercepts(inner))
    );
  }
  // A list's invisible field lies under the box that is drawn for it.
  const box =
    target.matches('input[role=combobox]') && getComputedStyle(target).opacity === '0' && target.parentElement;
  if (box && path.includes(box)) return !strict || hit === box;
  // Text that is slotted into a control counts as its host's, and an icon often lets the pointer through.
  const root = target.getRootNode();
  if (root instanceof ShadowRoot && root.host === hit && target.querySelector('slot')) return true;
  return (
    !target.matches(CONTROL_SELECTOR) && getComputedStyle(target).pointerEvents === 'none' && isWithin(target, hit)
  );
}

function boxesOf(surface: Element): Box[] {
  const image = surface instanceof HTMLAreaElement && imageOf(surface);
  if (image) return [boxOfArea(surface, image)];
  const own = [...surface.getClientRects()]
    .map((box) => drawnBox(surface, box))
    .filter(hasRoom)
    .slice(0, 4);
  return own.length > 0 ? own : [boxOfContents(surface)];
}

/** For when its box is mostly something else's: points along a curve, or on the label of an open branch. */
function* spotsWithin(surface: Element): Generator<Point> {
  for (const node of [surface, ...nodesInside(surface, MAX_PARTS_TRIED)]) {
    if (node instanceof SVGGeometryElement && node.checkVisibility() && node.getTotalLength() > 0) {
      for (const share of SPOTS) {
        const { x, y } = node.getPointAtLength(node.getTotalLength() * share);
        const drawn = new DOMPoint(x, y).matrixTransform(node.getScreenCTM() ?? undefined);
        yield { x: drawn.x, y: drawn.y };
      }
    } else if (node instanceof Text && /\S/.test(node.data)) {
      const { x, y, width, height } = boxOfContents(node);
      if (width > 0) yield { x: x + width / 2, y: y + height / 2 };
    }
  }
}

function* spotsOn(surfaces: Element[]): Generator<Point> {
  for (const surface of surfaces) {
    for (const box of boxesOf(surface)) {
      const { left, top, right, bottom } = intersect(box, viewportBox());
      if (!hasRoom({ left, top, right, bottom })) continue;
      for (const down of SPOTS)
        for (const across of SPOTS) yield { x: left + (right - left) * across, y: top + (bottom - top) * down };
    }
  }
}

function clearSpot(target: Element, surfaces: Element[]): Point | undefined {
  let fallback: Point | undefined;
  for (const spot of spotsOn(surfaces)) {
    const hit = elementAt(spot.x, spot.y);
    if (reaches(hit, target, true)) return spot;
    if (reaches(hit, target)) fallback ??= spot;
  }
  for (const spot of spotsWithin(target)) if (reaches(elementAt(spot.x, spot.y), target, true)) return spot;
  return fallback;
}

/** The whole layer that `hit` belongs to, which is what a person would say is in the way. */
function coverAt(hit: Element, target: Element): Element {
  const apart = lineageOf(hit).filter((element) => !isWithin(target, element));
  return apart.findLast((element) => /fixed|sticky|absolute/.test(getComputedStyle(element).position)) ?? hit;
}

function describeCover(cover: Element): Described {
  const described = describe(cover);
  const name = described.name || describe(cover, '').name;
  return { ...described, name: clip(name, 80), hint: name ? undefined : (described.hint ?? cover.localName) };
}

async function isMoving(element: Element): Promise<boolean> {
  const lineage = lineageOf(element);
  const animated = runningAnimations().some((animation) => lineage.includes(placedBy(animation) as Element));
  if (!animated && !signal(SIGNAL.isAnimating)) return false;
  const place = () => JSON.stringify(element.getBoundingClientRect());
  const before = place();
  await nextFrame().then(nextFrame);
  return place() !== before;
}

function bringIntoView(element: Element, block: ScrollLogicalPosition): boolean {
  const image = element instanceof HTMLAreaElement && imageOf(element);
  if (image) return bringIntoView(image, block);
  const before = element.getBoundingClientRect();
  element.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
  const after = element.getBoundingClientRect();
  const scrolled = before.top !== after.top || before.left !== after.left;
  watch.scrolled ||= scrolled;
  return scrolled;
}

/** Finds a point at which the pointer really reaches the element, scrolling if need be. */
export async function aim(id: number, { purpose, reported, evenIfMoving }: AimOptions): Promise<Aimed | Obstacle> {
  const element = elementOf(id);
  if (!element) return { obstacle: 'gone' };
  const target = describe(element);
  const changed = reported ? howChanged(element, target, reported) : 'not';
  if (changed !== 'not') return { obstacle: 'renamed', target, slightly: changed === 'slightly' };
  const surfaces = [element, ...labelsOf(element)].filter(isShown);
  const [first] = surfaces;
  const tab = !first && tabClosedBy(element);
  if (tab && isShown(tab)) return { obstacle: 'hidden', target, shownByHovering: idOf(tab) };
  if (!first || (purpose === 'fill' && first !== element && !element.matches('[type=checkbox],[type=radio]')))
    return { obstacle: 'hidden', target };
  if (purpose === 'reveal') return { target, point: { x: 0, y: 0 }, scrolled: false };
  if (purpose !== 'hover' && isDisabled(element)) return { obstacle: 'disabled', target };
  if (purpose !== 'fill' && !evenIfMoving && (await isMoving(first))) return { obstacle: 'moving', target };

  let point = clearSpot(element, surfaces);
  let scrolled = false;
  const coverNow = () => {
    const [spot] = spotsOn(surfaces);
    const hit = spot && elementAt(spot.x, spot.y);
    return hit && coverAt(hit, element);
  };
  // A sticky bar can cover the middle, top or bottom of the screen, but scrolling escapes no overlay of all of it.
  for (const position of ['center', 'end', 'start'] as const) {
    const cover = point ? undefined : coverNow();
    if (point || (cover && !isWithin(element, cover) && shareOfViewport(cover) > 0.9)) break;
    scrolled =
      bringIntoView(surfaces.find((surface) => surface.getBoundingClientRect().right > -scrollX) ?? first, position) ||
      scrolled;
    point = clearSpot(element, surfaces);
  }
  if (!point) {
    const cover = coverNow();
    if (!cover) return { obstacle: 'hidden', target };
    const ignoresPointer = isWithin(element, cover);
    if (
      purpose === 'fill' &&
      (ignoresPointer ? !element.closest('[inert]') : shareOfViewport(cover) < 0.5 && !cover.matches(':modal'))
    )
      point = { x: 0, y: 0 };
    else if (!ignoresPointer) return { obstacle: 'covered', target, cover: describeCover(cover) };
    else return { obstacle: getComputedStyle(element).pointerEvents === 'none' ? 'disabled' : 'hidden', target };
  }
  watch.target = element;
  const href = purpose === 'hover' ? addressOf(element) : undefined;
  const nativePicker = element.matches(NATIVE_PICKERS);
  return { target, point, around: rectangleOf(first, point), scrolled, nativePicker, href };
}

/** Takes a point inside a frame to this document's coordinates, and makes sure that nothing here is over it. */
export function aimThroughFrame(
  frameElementId: number,
  inner: Point,
  target: Described,
  purpose: Purpose,
): Aimed | Obstacle {
  const frame = elementOf(frameElementId);
  if (!frame || !isShown(frame)) return { obstacle: 'hidden', target };
  if (purpose === 'reveal') return { target, point: inner, scrolled: false };
  const place = () => {
    const { x, y, scale } = framePlacement(frame);
    return { x: x + inner.x * scale, y: y + inner.y * scale };
  };
  let point = place();
  let scrolled = false;
  if (elementAt(point.x, point.y) !== frame) {
    scrolled = bringIntoView(frame, 'center');
    // A frame can be taller than the screen.
    const offCentre = place().y - innerHeight / 2;
    if (Math.abs(offCentre) > innerHeight / 3) scrollBy({ top: offCentre, behavior: 'instant' });
    scrolled ||= place().y !== point.y;
    point = place();
  }
  const hit = elementAt(point.x, point.y);
  if (!hit) return { obstacle: 'hidden', target };
  const cover = hit === frame ? undefined : coverAt(hit, frame);
  const matters = cover && (purpose !== 'fill' || (!isWithin(frame, cover) && shareOfViewport(cover) >= 0.5));
  return matters ? { obstacle: 'covered', target, cover: describeCover(cover) } : { target, point, scrolled };
}

const CLICK_EVENTS = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'dblclick',
  'contextmenu',
];
/** A guard expires, since one that a takeover left behind must not block the person's click. */
const GUARD_TTL_MS = 1000;

export type ClickOutcome = { landed: 'on-target' | 'elsewhere' } | { landed: 'blocked'; cover: Described };

let guard: { target: Element; point: Point; expires: number; outcome?: ClickOutcome } | undefined;

function check(event: Event): void {
  if (!guard || !event.isTrusted || !(event instanceof MouseEvent) || event.timeStamp > guard.expires) return;
  if (!guard.outcome) {
    if (Math.abs(event.clientX - guard.point.x) > 2 || Math.abs(event.clientY - guard.point.y) > 2) return;
    const hit = elementAt(guard.point.x, guard.point.y);
    guard.outcome =
      !hit || reaches(hit, guard.target)
        ? { landed: 'on-target' }
        : { landed: 'blocked', cover: describeCover(coverAt(hit, guard.target)) };
  }
  if (guard.outcome.landed !== 'blocked') return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Listening before the page's own scripts do lets the guard stop an event before any of them sees it. */
export function listenForClicks(): void {
  for (const type of CLICK_EVENTS) window.addEventListener(type, check, true);
}

/** The page can change between aiming and pressing. If the press would land on anything else, nothing gets it. */
export function armClickGuard(target: Element, point: Point): void {
  listenForClicks();
  guard = { target, point, expires: performance.now() + GUARD_TTL_MS };
}

export function collectClickGuard(): ClickOutcome {
  const outcome = guard?.outcome ?? {
    landed: guard && pageRunsScripts() && performance.now() < guard.expires ? 'elsewhere' : 'on-target',
  };
  guard = undefined;
  return outcome;
}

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
    const pane = path.find(
      (element) => element.matches('iframe,frame,embed,object,textarea') || scrollsAlong(element, axis),
    );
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
