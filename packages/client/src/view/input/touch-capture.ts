import type { PointerTarget } from './pointer-capture.ts';

/** How far a finger may slip and still tap, in the person's pixels. */
const SLOP = 10;
const LONG_PRESS_MS = 500;
const DOUBLE_TAP_MS = 300;

const isNear = (a: PointerEvent, b: PointerEvent) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) <= SLOP;

/**
 * Makes a mouse of a finger, until `signal` aborts: a tap clicks and a swipe scrolls; a long press drags if it moves,
 * and otherwise right-clicks. Two fingers zoom the person's own browser.
 */
export function captureTouch(surface: HTMLElement, target: PointerTarget, signal: AbortSignal): void {
  let touch: { start: PointerEvent; last: PointerEvent; doing?: 'scroll' | 'drag' } | undefined;
  let lastTap: PointerEvent | undefined;
  const at = (event: PointerEvent) => {
    const { X, Y } = target.locate(event);
    return { X, Y };
  };
  const isLong = (start: PointerEvent, now: PointerEvent) => now.timeStamp - start.timeStamp >= LONG_PRESS_MS;

  function begin(event: PointerEvent): void {
    if (event.pointerType !== 'touch') return;
    cancel();
    if (event.isPrimary && target.locate(event).inside) touch = { start: event, last: event };
  }

  function move(event: PointerEvent): void {
    if (touch?.start.pointerId !== event.pointerId || (!touch.doing && isNear(touch.start, event))) return;
    const { start, last } = touch;
    if (!touch.doing && isLong(start, event)) target.send({ Kind: 'pointer-down', ...at(start) });
    touch.doing ??= isLong(start, event) ? 'drag' : 'scroll';
    touch.last = event;
    if (touch.doing === 'drag') return target.send({ Kind: 'pointer-move', ...at(event) });
    const { scale } = target.locate(start);
    const [DeltaX, DeltaY] = [(last.clientX - event.clientX) * scale, (last.clientY - event.clientY) * scale];
    target.send({ Kind: 'scroll', ...at(start), DeltaX, DeltaY });
  }

  function end(event: PointerEvent): void {
    if (touch?.start.pointerId !== event.pointerId) return;
    const { start, doing } = touch;
    touch = undefined;
    if (doing === 'drag') target.send({ Kind: 'pointer-up', ...at(event) });
    if (doing) return;
    target.pressed(target.locate(start), 'finger');
    if (isLong(start, event)) return target.send({ Kind: 'pointer-click', ...at(start), Button: 'right' });
    const isSecond = lastTap && start.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS && isNear(lastTap, start);
    lastTap = isSecond ? undefined : event;
    target.send({ Kind: 'pointer-move', ...at(start) });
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
}
