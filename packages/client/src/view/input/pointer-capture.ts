import type { MouseButton, RemoteBrowserHumanInput } from '@wheelhouse/base';
import { modifiersOf } from './key-meaning.ts';
import type { PagePoint } from './page-point.ts';

const BUTTONS: readonly MouseButton[] = ['left', 'middle', 'right'];
const SIDE_BUTTONS: Partial<Record<number, 'back' | 'forward'>> = { 3: 'back', 4: 'forward' };
const PIXELS_PER_LINE = 40;
const LINES_PER_PAGE = 16;

export interface PointerTarget {
  locate(pointer: { clientX: number; clientY: number }): PagePoint;
  send(input: RemoteBrowserHumanInput): void;
  /** Called before each press is sent. */
  pressed(point: PagePoint, by: 'mouse' | 'finger'): void;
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
