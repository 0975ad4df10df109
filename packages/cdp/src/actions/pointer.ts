import {
  ActionError,
  WheelhouseError,
  hint,
  mention,
  quote,
  renderMessage,
  say,
  toolFor,
  type ActionOf,
  type ActionTarget,
  type Message,
} from '@wheelhouse/base';
import type { ClickOutcome, Point } from '@wheelhouse/page';
import type { ActionContext } from '../context/action-context.ts';
import type { Press } from '../input/input-device.ts';
import type { Located } from '../perception/refs.ts';
import { admitClick, admitPoint } from './admission.ts';
import { askLast } from './settle.ts';
import { acquire, namesElement, type ElementTarget } from './targets.ts';

const DRAG_STEPS = 6;
/** Past the distance at which pages and the browser take a press for the start of a drag. */
const DRAG_START_PIXELS = 12;
const REORDER_TIMEOUT_MS = 400;

interface PointerTarget {
  point: Point;
  label: Message;
  scrolled?: boolean;
  href?: string;
}

/** The point that the agent gave, and what is there. */
async function givenPoint(ctx: ActionContext, { X, Y }: ActionTarget): Promise<PointerTarget & { selectId?: number }> {
  const { Width, Height } = ctx.tabs.viewport;
  if (X === undefined || Y === undefined)
    throw new WheelhouseError('bad-input', 'No target was given. Give a ref, a selector, or x and y.');
  if (X < 0 || Y < 0 || X >= Width || Y >= Height) {
    throw new WheelhouseError(
      'bad-input',
      `${X},${Y} is outside the ${Width}x${Height} viewport. Scroll first, or use a ref.`,
    );
  }
  const point = { x: X, y: Y };
  const there = await ctx.ask(ctx.document.call('describeAt', point));
  const what = there ? mention(there) : 'the page';
  ctx.showAim(renderMessage(what), point);
  return {
    point,
    label: say`${what} at ${X},${Y}`,
    selectId: there?.role === 'combobox' ? there.id : undefined,
  };
}

export const pointerTarget = (ctx: ActionContext, target: ActionTarget): Promise<PointerTarget> =>
  namesElement(target) ? acquire(ctx, target, { purpose: 'hover' }) : givenPoint(ctx, target);

/** The browser's own list or picker would open where no outline or picture shows it, and swallow the next input. */
function refuseNativePicker(label: Message, options: string[] = []): never {
  const choices = options.length > 0 ? ` Its options are ${JSON.stringify(options)}.` : '';
  throw new ActionError('refused', say`${label} is set with ${toolFor('fill')}, not by clicking.${choices}`);
}

export async function click(ctx: ActionContext, action: ActionOf<'click'>): Promise<void> {
  const press = { button: action.Button, count: action.Count, modifiers: action.Modifiers };
  const verb = action.Button === 'right' ? 'Right-clicked' : action.Count === 2 ? 'Double-clicked' : 'Clicked';
  const done = (label: Message) => ctx.succeed(say`${verb} ${label}.`);
  if (namesElement(action)) return clickElement(ctx, action, press, done);
  const { point, label, selectId } = await givenPoint(ctx, action);
  const options = selectId ? await ctx.ask(ctx.document.call('options', selectId)) : undefined;
  if (options?.length) refuseNativePicker(label, options);
  const admission = action.Button === 'right' ? 'free' : await admitPoint(ctx, point);
  done(label);
  await ctx.input('click', point, admission === 'commits' ? { ...press, count: 1 } : press);
}

async function acquireAdmitted(ctx: ActionContext, target: ElementTarget | Located, { button }: Press) {
  for (;;) {
    const acquired = await acquire(ctx, target, { purpose: 'click' });
    const admission = button === 'right' ? 'free' : await admitClick(ctx, acquired.point, acquired.target);
    if (admission !== 'again') return { ...acquired, commits: admission === 'commits' };
  }
}

/**
 * Clicks an element, and nothing else even if the page changes between aiming and pressing. `onLastPress` is for a
 * click that ends its action.
 */
export async function clickElement(
  ctx: ActionContext,
  target: ElementTarget | Located,
  press: Press = {},
  onLastPress?: (label: Message) => void,
): Promise<void> {
  const before = ctx.outcome;
  for (let attempt = 1; ; attempt++) {
    const { document, id, point, label, scrolled, nativePicker, commits } = await acquireAdmitted(ctx, target, press);
    if (nativePicker) refuseNativePicker(label, await ctx.ask(document.call('options', id)));
    // The browser routes the pointer to another process by what it last painted.
    const crossesProcesses = document.session !== ctx.tab.session;
    const hasOtherProcesses = ctx.tab.frames.documents.some(({ session }) => session !== ctx.tab.session);
    if ((crossesProcesses && attempt > 1) || (hasOtherProcesses && scrolled))
      await ctx.ask(ctx.document.call('painted'));
    onLastPress?.(label);
    // A double click would pay twice.
    await ctx.input('click', point, commits ? { ...press, count: 1 } : press);
    const hasLanded = ({ landed }: ClickOutcome) =>
      landed === 'on-target' || (landed === 'elsewhere' && !hasOtherProcesses);
    const collected = document.call('collectClickGuard');
    const outcome = await (onLastPress ? askLast(ctx, collected, hasLanded) : ctx.ask(collected));
    if (hasLanded(outcome)) return;
    ctx.outcome = before;
    if (attempt < 4) continue;
    const cause =
      outcome.landed === 'blocked'
        ? say`${mention(outcome.cover)} moves in front of it`
        : 'the click does not reach it';
    throw new ActionError(
      'refused',
      say`${label} was not clicked: ${cause}. ${hint`Use ${toolFor('inspect')} or ${toolFor('screenshot')} to see why.`}`,
    );
  }
}

export async function hover(ctx: ActionContext, action: ActionOf<'hover'>): Promise<void> {
  const { point, label, href } = await pointerTarget(ctx, action);
  ctx.succeed(say`The pointer is over ${label}.`);
  if (href) ctx.remarks.push(`It leads to ${quote(ctx.masks.mask(href), 500)}.`);
  await ctx.input('move', point);
}

export async function drag(ctx: ActionContext, { From, To }: ActionOf<'drag'>): Promise<void> {
  const moveTo = (point: Point) => ctx.input('move', point);
  // The end is checked first, so that nothing is picked up which cannot be put down.
  let end = await pointerTarget(ctx, To);
  const start = await pointerTarget(ctx, From);
  // A drag that ends where it began is a click, and some controls are slid.
  await admitPoint(ctx, start.point);
  await moveTo(start.point);
  ctx.fail(say`The drag of ${start.label} was not finished.`);
  await ctx.input('down', start.point);
  const length = Math.hypot(end.point.x - start.point.x, end.point.y - start.point.y);
  let from = between(start.point, end.point, Math.min(1, DRAG_START_PIXELS / Math.max(length, 1)));
  await moveTo(between(start.point, from, 0.5));
  await moveTo(from);
  if (start.scrolled && namesElement(To)) {
    end = await pointerTarget(ctx, To);
    from = between(from, end.point, 0.5);
  }
  for (let count = 1; count <= DRAG_STEPS; count++) await moveTo(between(from, end.point, count / DRAG_STEPS));
  // A sortable list ignores the pointer while its items are animating.
  await ctx.ask(ctx.document.call('settle', REORDER_TIMEOUT_MS));
  // A drop target accepts a drag only on the move after the one that enters it.
  await moveTo(end.point);
  ctx.succeed(say`Dragged ${start.label} to ${end.label}.`);
  await ctx.input('up', end.point);
}

const between = (a: Point, b: Point, share: number): Point => ({
  x: a.x + (b.x - a.x) * share,
  y: a.y + (b.y - a.y) * share,
});

/** The default scroll distance, as a fraction of the viewport, so that a little overlap remains. */
const SCROLL_FRACTION = 0.9;
/** The wheel moves the page on another thread, which the page learns of a frame or more later. */
const MAX_FRAMES_AWAITED = 3;

export async function scroll(ctx: ActionContext, action: ActionOf<'scroll'>): Promise<void> {
  ctx.wantsOutline = true;
  const hasDelta = Boolean(action.DeltaX) || Boolean(action.DeltaY);
  if (namesElement(action) && !hasDelta) {
    const { document, id, label } = await acquire(ctx, action, { purpose: 'reveal' });
    ctx.succeed(say`Scrolled ${label} into view.`);
    return ctx.ask(document.call('scrollToCentre', id));
  }
  const screen = Math.round(ctx.tabs.viewport.Height * SCROLL_FRACTION);
  const delta = hasDelta ? { x: action.DeltaX ?? 0, y: action.DeltaY ?? 0 } : { x: 0, y: screen };
  const isAimed = namesElement(action) || action.X !== undefined;
  const point = isAimed
    ? (await pointerTarget(ctx, action)).point
    : await ctx.ask(ctx.document.call('pageScrollPoint', delta.y ? 'y' : 'x'));
  const before = await offsetAround(ctx, point);
  ctx.succeed('Scrolled.');
  await ctx.input('wheel', point, delta);
  for (let frames = 0; frames < MAX_FRAMES_AWAITED; frames++) {
    await ctx.ask(ctx.document.call('painted'));
    const { x, y } = await offsetAround(ctx, point);
    const moves = [describeMove(y - before.y, 'up', 'down'), describeMove(x - before.x, 'left', 'right')].filter(
      Boolean,
    );
    if (moves.length > 0) return ctx.succeed(`Scrolled ${moves.join(' and ')}.`);
  }
  ctx.succeed('Turned the wheel, but nothing scrolled: it goes no further that way.');
  ctx.wantsOutline = false;
}

async function offsetAround(ctx: ActionContext, point: Point): Promise<Point> {
  const offsets = await ctx.askAll((document) => document.call('scrollOffset', point));
  return offsets.reduce((sum, { answer }) => ({ x: sum.x + answer.x, y: sum.y + answer.y }), { x: 0, y: 0 });
}

function describeMove(pixels: number, back: string, on: string): string {
  return Math.abs(pixels) < 1 ? '' : `${pixels < 0 ? back : on} ${Math.round(Math.abs(pixels))} px`;
}
