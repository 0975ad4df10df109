import type { HolderMessage, MouseButton, RemoteBrowserHumanInput, Viewport } from '@wheelhouse/base';
import { modifiersOf } from './keyboard.ts';

interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface PagePoint {
  X: number;
  Y: number;
  /** False on the bars beside the picture, where `X` and `Y` are the nearest edge. */
  inside: boolean;
  /** The page's pixels to one of the viewer's. */
  scale: number;
}

/** Where a viewer's pointer is on the page, whose picture is centred in `box` at the largest size that fits. */
export function pagePoint(
  { clientX, clientY }: { clientX: number; clientY: number },
  box: Box,
  { Width, Height }: Viewport,
): PagePoint {
  const scale = Math.max(Width / box.width, Height / box.height);
  const x = (clientX - box.left - box.width / 2) * scale + Width / 2;
  const y = (clientY - box.top - box.height / 2) * scale + Height / 2;
  const within = (value: number, size: number) => Math.min(Math.max(value, 0), size - 1);
  return { X: within(x, Width), Y: within(y, Height), inside: x >= 0 && y >= 0 && x < Width && y < Height, scale };
}

const BUTTONS: readonly MouseButton[] = ['left', 'middle', 'right'];
const SIDE_BUTTONS: Partial<Record<number, 'back' | 'forward'>> = { 3: 'back', 4: 'forward' };
const PIXELS_PER_LINE = 40;
const LINES_PER_PAGE = 16;

export interface PointerTarget {
  locate(pointer: { clientX: number; clientY: number }): PagePoint;
  send(input: RemoteBrowserHumanInput): void;
  /** Called before each press is sent. */
  pressed(point: PagePoint, by: 'mouse' | 'touch'): void;
}

/** Turns the mouse and its wheel on `surface` into input, until `signal` aborts. */
export function captureMouse(surface: HTMLElement, target: PointerTarget, signal: AbortSignal): void {
  const held = new Map<MouseButton, number>();
  let last = { X: 0, Y: 0 };

  function press(event: MouseEvent): void {
    event.preventDefault();
    const point = target.locate(event);
    target.pressed(point, 'mouse');
    const Button = BUTTONS[event.button];
    if (!point.inside || !Button) return;
    const ClickCount = Math.min(Math.max(event.detail, 1), 3);
    held.set(Button, ClickCount);
    last = { X: point.X, Y: point.Y };
    target.send({ Kind: 'pointer-down', ...last, Button, ClickCount, Modifiers: modifiersOf(event) });
  }

  function release(Button: MouseButton | undefined, event?: MouseEvent): void {
    if (!Button || !held.has(Button)) return;
    const { X, Y } = event ? target.locate(event) : last;
    const Modifiers = event && modifiersOf(event);
    target.send({ Kind: 'pointer-up', X, Y, Button, ClickCount: held.get(Button), Modifiers });
    held.delete(Button);
  }

  function travel(event: MouseEvent): void {
    const Kind = SIDE_BUTTONS[event.button];
    if (!Kind) return;
    event.preventDefault();
    target.send({ Kind });
  }

  function move(event: MouseEvent): void {
    const { X, Y, inside } = target.locate(event);
    if (!inside && held.size === 0) return;
    last = { X, Y };
    target.send({ Kind: 'pointer-move', X, Y });
  }

  function wheel(event: WheelEvent): void {
    const { X, Y, inside } = target.locate(event);
    // A pinch on a trackpad also arrives with Control, and zooms the person's own browser.
    if (!inside || event.ctrlKey) return;
    event.preventDefault();
    const unit = [1, PIXELS_PER_LINE, PIXELS_PER_LINE * LINES_PER_PAGE][event.deltaMode] ?? 1;
    const [across, down] = event.shiftKey && event.deltaX === 0 ? [event.deltaY, 0] : [event.deltaX, event.deltaY];
    target.send({ Kind: 'scroll', X, Y, DeltaX: across * unit, DeltaY: down * unit, Modifiers: modifiersOf(event) });
  }

  const options = { signal, passive: false };
  surface.addEventListener('mousedown', press, options);
  surface.addEventListener('mouseup', travel, options);
  surface.addEventListener('mousemove', (event) => held.size === 0 && move(event), options);
  surface.addEventListener('wheel', wheel, options);
  surface.addEventListener('contextmenu', (event) => event.preventDefault(), options);
  // A drag goes on outside the picture, and must end wherever the button comes up.
  window.addEventListener('mousemove', (event) => held.size > 0 && move(event), { signal, capture: true });
  window.addEventListener('mouseup', (event) => release(BUTTONS[event.button], event), { signal, capture: true });
  window.addEventListener('blur', () => BUTTONS.forEach((button) => release(button)), options);
}

/** How far a finger may slip and still tap, in the person's pixels. */
const SLOP = 10;
const LONG_PRESS_MS = 500;
const DOUBLE_TAP_MS = 300;

const isNear = (a: PointerEvent, b: PointerEvent) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) <= SLOP;

interface Gesture {
  start: PointerEvent;
  last: PointerEvent;
  doing?: 'scroll' | 'drag';
  /** The way in which the finger set out, and the way of the slider on which it came down. */
  axis?: 'x' | 'y';
  sliderAxis?: 'x' | 'y';
}

/**
 * Turns touches into mouse input, until `signal` aborts: a tap clicks, and a swipe scrolls unless it goes along a slider;
 * a long press drags if it moves, and otherwise right-clicks. Two fingers zoom the person's own browser. Returns the
 * listener for what the page says of the place that was touched.
 */
export function captureTouch(
  surface: HTMLElement,
  target: PointerTarget,
  signal: AbortSignal,
): (message: HolderMessage) => void {
  let touch: Gesture | undefined;
  /** On a slow link the page's word comes after the finger has lifted. */
  let lifted: Gesture | undefined;
  let lastTap: PointerEvent | undefined;
  const at = (event: PointerEvent) => {
    const { X, Y } = target.locate(event);
    return { X, Y };
  };
  const isLong = (start: PointerEvent, now: PointerEvent) => now.timeStamp - start.timeStamp >= LONG_PRESS_MS;

  function begin(event: PointerEvent): void {
    lifted = undefined;
    if (event.pointerType !== 'touch') return;
    cancel();
    if (!event.isPrimary || !target.locate(event).inside) return;
    touch = { start: event, last: event };
    target.send({ Kind: 'pointer-move', ...at(event) });
  }

  function startDrag(gesture: Gesture): void {
    gesture.doing = 'drag';
    target.send({ Kind: 'pointer-down', ...at(gesture.start) });
  }

  function move(event: PointerEvent): void {
    // The page may say the same of a mouse.
    if (event.pointerType !== 'touch') lifted = undefined;
    if (touch?.start.pointerId !== event.pointerId || (!touch.doing && isNear(touch.start, event))) return;
    const { start, last } = touch;
    touch.axis ??= Math.abs(event.clientX - start.clientX) > Math.abs(event.clientY - start.clientY) ? 'x' : 'y';
    if (!touch.doing && (isLong(start, event) || touch.axis === touch.sliderAxis)) startDrag(touch);
    touch.doing ??= 'scroll';
    touch.last = event;
    if (touch.doing === 'drag') return target.send({ Kind: 'pointer-move', ...at(event) });
    const { scale } = target.locate(start);
    const [DeltaX, DeltaY] = [(last.clientX - event.clientX) * scale, (last.clientY - event.clientY) * scale];
    target.send({ Kind: 'scroll', ...at(start), DeltaX, DeltaY });
  }

  function hear(message: HolderMessage): void {
    const gesture = touch ?? lifted;
    if (message.Kind === 'date-field' && lifted && !lifted.doing) {
      lifted = undefined;
      target.send({ Kind: 'key', Key: 'ArrowDown', Modifiers: ['Alt'] });
    }
    if (message.Kind !== 'slider' || !gesture) return;
    gesture.sliderAxis = message.Axis;
    if (gesture.doing !== 'scroll' || gesture.axis !== message.Axis) return;
    startDrag(gesture);
    target.send({ Kind: 'pointer-move', ...at(gesture.last) });
    if (!touch) target.send({ Kind: 'pointer-up', ...at(gesture.last) });
  }

  function end(event: PointerEvent): void {
    if (touch?.start.pointerId !== event.pointerId) return;
    const { start, doing } = touch;
    [lifted, touch] = [touch, undefined];
    if (doing === 'drag') target.send({ Kind: 'pointer-up', ...at(event) });
    if (doing) return;
    target.pressed(target.locate(start), 'touch');
    if (isLong(start, event)) return target.send({ Kind: 'pointer-click', ...at(start), Button: 'right' });
    const isSecond = lastTap && start.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS && isNear(lastTap, start);
    lastTap = isSecond ? undefined : event;
    for (const Kind of ['pointer-down', 'pointer-up'] as const)
      target.send({ Kind, ...at(start), ClickCount: isSecond ? 2 : 1 });
  }

  function cancel(): void {
    if (touch?.doing === 'drag') target.send({ Kind: 'release' });
    touch = undefined;
  }

  const options = { signal, passive: false };
  surface.addEventListener('pointerdown', begin, options);
  surface.addEventListener('pointermove', move, options);
  surface.addEventListener('pointerup', end, options);
  surface.addEventListener('pointercancel', cancel, options);
  // Or the browser would follow the tap with mouse events of its own.
  surface.addEventListener('touchend', (event) => event.cancelable && event.preventDefault(), options);
  return hear;
}
