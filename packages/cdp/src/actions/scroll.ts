import type { ActionOf } from '@wheelhouse/base';
import type { Point } from '../in-page/protocol.ts';
import { spotOf } from './pointer.ts';
import type { Step } from './step.ts';
import { acquire, namesElement } from './targets.ts';

/** A screen's worth keeps a little of the last one in view. */
const SCREEN_SHARE = 0.9;
/** The wheel moves the page on another thread, which the page learns of a frame or more later. */
const MOST_FRAMES_AWAITED = 3;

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
  for (let frames = 0; frames < MOST_FRAMES_AWAITED; frames++) {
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
