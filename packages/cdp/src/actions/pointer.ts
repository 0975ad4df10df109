import { WheelhouseError, type ActionOf, type ActionTarget } from '@wheelhouse/base';
import type { ClickOutcome, Point } from '@wheelhouse/page';
import type { Press } from '../input/input-device.ts';
import { nameElement } from '../perception/wording.ts';
import { askLast } from '../settling/settle.ts';
import type { NotYet, Step } from '../context/action-context.ts';
import { acquire, namesElement, tryToAcquire, type Acquired } from './targets.ts';

const DRAG_STEPS = 6;
/** Past the distance at which pages and the browser take a press for the start of a drag. */
const DRAG_START_PIXELS = 12;
const MAKING_ROOM_MS = 400;

export interface Spot {
  point: Point;
  label: string;
  scrolled?: boolean;
}

/** The point that the agent gave, and what is there. */
async function givenSpot(step: Step, { X, Y }: ActionTarget): Promise<Spot & { selectId?: number }> {
  const { Width, Height } = step.browser.tabs.viewport;
  if (X === undefined || Y === undefined)
    throw new WheelhouseError('bad-input', 'No target was given. Give a ref, a selector, or x and y.');
  if (X < 0 || Y < 0 || X >= Width || Y >= Height) {
    throw new WheelhouseError(
      'bad-input',
      `${X},${Y} is outside the ${Width}x${Height} viewport. Scroll first, or use a ref.`,
    );
  }
  const point = { x: X, y: Y };
  const there = await step.ask(step.document.call('describeAt', point));
  const what = there ? nameElement(there) : 'the page';
  step.showAim(what, point);
  return {
    point,
    label: `${what} at ${X},${Y}`,
    selectId: there?.role === 'combobox' ? there.id : undefined,
  };
}

export const spotOf = (step: Step, target: ActionTarget): Promise<Spot> =>
  namesElement(target) ? acquire(step, target, 'hover') : givenSpot(step, target);

/** The browser's own list or picker would open where no outline or picture shows it, and swallow the next input. */
function refuseNativePicker(label: string, options: string[]): never {
  const choices = options.length > 0 ? ` Its options are ${JSON.stringify(options)}.` : '';
  throw new WheelhouseError('refused', `${label} is set with browser_Fill, not by clicking.${choices}`);
}

export async function click(step: Step, action: ActionOf<'click'>): Promise<void> {
  const press = { button: action.Button, count: action.Count, modifiers: action.Modifiers };
  const verb = action.Button === 'right' ? 'Right-clicked' : action.Count === 2 ? 'Double-clicked' : 'Clicked';
  if (namesElement(action))
    return clickElement(
      step,
      (isLast) => tryToAcquire(step, action, 'click', isLast),
      press,
      (label) => step.succeed(`${verb} ${label}.`),
    );
  const { point, label, selectId } = await givenSpot(step, action);
  const options = selectId ? await step.ask(step.document.call('options', selectId)) : [];
  if (options.length > 0) refuseNativePicker(label, options);
  step.succeed(`${verb} ${label}.`);
  await step.ask(step.browser.device.click(step.tab.session, step.turn, point, press));
}

/**
 * Clicks an element, and nothing else even if the page changes between aiming and pressing. `onLastPress` is for a
 * click that ends its action.
 */
export async function clickElement(
  step: Step,
  aim: (isLast: boolean) => Promise<Acquired | NotYet>,
  press: Press = {},
  onLastPress?: (label: string) => void,
): Promise<void> {
  const before = step.outcome;
  for (let attempt = 1; ; attempt++) {
    const { document, target, point, label, scrolled, nativePicker } = await step.retry(aim);
    if (nativePicker) refuseNativePicker(label, await step.ask(document.call('options', target.id)));
    // The browser routes the pointer to another process by what it last painted.
    const crossesProcesses = document.session !== step.tab.session;
    const hasOtherProcesses = step.tab.frames.documents.some(({ session }) => session !== step.tab.session);
    if ((crossesProcesses && attempt > 1) || (hasOtherProcesses && scrolled))
      await step.ask(step.document.call('painted'));
    onLastPress?.(label);
    await step.ask(step.browser.device.click(step.tab.session, step.turn, point, press));
    const hasLanded = ({ landed }: ClickOutcome) =>
      landed === 'on-target' || (landed === 'elsewhere' && !hasOtherProcesses);
    const collected = document.call('collectClickGuard');
    const outcome = await (onLastPress ? askLast(step, collected, hasLanded) : step.ask(collected));
    if (hasLanded(outcome)) return;
    step.outcome = before;
    if (attempt < 4) continue;
    const cause =
      outcome.landed === 'blocked'
        ? `${nameElement(outcome.cover)} moves in front of it`
        : 'the click does not reach it';
    throw new WheelhouseError(
      'refused',
      `${label} was not clicked: ${cause}. Use browser_Inspect or browser_Screenshot to see why.`,
    );
  }
}

export async function hover(step: Step, action: ActionOf<'hover'>): Promise<void> {
  const { point, label } = await spotOf(step, action);
  step.succeed(`The pointer is over ${label}.`);
  await step.ask(step.browser.device.move(step.tab.session, step.turn, point));
}

export async function drag(step: Step, { From, To }: ActionOf<'drag'>): Promise<void> {
  const {
    turn,
    browser: { device },
    tab: { session },
  } = step;
  const moveTo = (point: Point) => step.ask(device.move(session, turn, point));
  // The end is checked first, so that nothing is picked up which cannot be put down.
  let end = await spotOf(step, To);
  const start = await spotOf(step, From);
  await moveTo(start.point);
  step.fail(`The drag of ${start.label} was not finished.`);
  await step.ask(device.down(session, turn, start.point));
  const length = Math.hypot(end.point.x - start.point.x, end.point.y - start.point.y);
  let from = between(start.point, end.point, Math.min(1, DRAG_START_PIXELS / Math.max(length, 1)));
  await moveTo(between(start.point, from, 0.5));
  await moveTo(from);
  if (start.scrolled && namesElement(To)) {
    end = await spotOf(step, To);
    from = between(from, end.point, 0.5);
  }
  for (let count = 1; count <= DRAG_STEPS; count++) await moveTo(between(from, end.point, count / DRAG_STEPS));
  // A list takes no notice of the pointer while its items slide aside.
  await step.ask(step.document.call('settle', MAKING_ROOM_MS));
  // A drop target answers the move that enters it only at the next one.
  await moveTo(end.point);
  step.succeed(`Dragged ${start.label} to ${end.label}.`);
  await step.ask(device.up(session, turn, end.point));
}

const between = (a: Point, b: Point, share: number): Point => ({
  x: a.x + (b.x - a.x) * share,
  y: a.y + (b.y - a.y) * share,
});

/** A screen's worth keeps a little of the last one in view. */
const SCREEN_SHARE = 0.9;
/** The wheel moves the page on another thread, which the page learns of a frame or more later. */
const MAX_FRAMES_AWAITED = 3;

export async function scroll(step: Step, action: ActionOf<'scroll'>): Promise<void> {
  step.wantsOutline = true;
  const hasDelta = Boolean(action.DeltaX) || Boolean(action.DeltaY);
  if (namesElement(action) && !hasDelta) {
    const { document, target, label } = await acquire(step, action, 'reveal');
    step.succeed(`Scrolled ${label} into view.`);
    return step.ask(document.call('scrollToCentre', target.id));
  }
  const screen = Math.round(step.browser.tabs.viewport.Height * SCREEN_SHARE);
  const delta = hasDelta ? { x: action.DeltaX ?? 0, y: action.DeltaY ?? 0 } : { x: 0, y: screen };
  const isAimed = namesElement(action) || action.X !== undefined;
  const point = isAimed
    ? (await spotOf(step, action)).point
    : await step.ask(step.document.call('pageScrollPoint', delta.y ? 'y' : 'x'));
  const before = await offsetAround(step, point);
  step.succeed('Scrolled.');
  await step.ask(step.browser.device.wheel(step.tab.session, step.turn, point, delta));
  for (let frames = 0; frames < MAX_FRAMES_AWAITED; frames++) {
    await step.ask(step.document.call('painted'));
    const { x, y } = await offsetAround(step, point);
    const moves = [describeMove(y - before.y, 'up', 'down'), describeMove(x - before.x, 'left', 'right')].filter(
      Boolean,
    );
    if (moves.length > 0) return step.succeed(`Scrolled ${moves.join(' and ')}.`);
  }
  step.succeed('Turned the wheel, but nothing scrolled: it goes no further that way.');
  step.wantsOutline = false;
}

async function offsetAround(step: Step, point: Point): Promise<Point> {
  const offsets = await step.askAll((document) => document.call('scrollOffset', point));
  return offsets.reduce((sum, { answer }) => ({ x: sum.x + answer.x, y: sum.y + answer.y }), { x: 0, y: 0 });
}

function describeMove(pixels: number, back: string, on: string): string {
  return Math.abs(pixels) < 1 ? '' : `${pixels < 0 ? back : on} ${Math.round(Math.abs(pixels))} px`;
}
