import type { Described, Point } from '../../protocol.ts';
import { pageRunsScripts } from '../dom/bridge.ts';
import { elementAt } from '../dom/flat-tree.ts';
import { elementOf } from '../dom/node-ids.ts';
import { coverAt, describeCover, reaches } from './aim.ts';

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
/** A guard that was never collected, because the wheel changed hands, must not swallow a person's click. */
const GUARD_LIFE_MS = 1000;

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
export function armClickGuard(id: number, point: Point): void {
  listenForClicks();
  const target = elementOf(id);
  guard = target && { target, point, expires: performance.now() + GUARD_LIFE_MS };
}

export function collectClickGuard(): ClickOutcome {
  const outcome = guard?.outcome ?? {
    landed: guard && pageRunsScripts() && performance.now() < guard.expires ? 'elsewhere' : 'on-target',
  };
  guard = undefined;
  return outcome;
}
