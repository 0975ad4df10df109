import { DEFAULT_VIEWPORT, MAX_WAIT_MS, WheelhouseError, type Viewport } from '@wheelhouse/base';
import { pause } from '../waiting.ts';
import { BaseBrowserAdapter, refuseAuth, type ActionResult } from './base-adapter.ts';
import { DEFAULT_PAUSE_MS, type BrowserAction, type BrowserActionOf } from './spec-actions.ts';

type Eventually<T> = T | Promise<T>;
export type ScrollDirection = 'up' | 'down' | 'left' | 'right';
export interface ViewportSize {
  width: number;
  height: number;
}

export interface Screenshot {
  /** In base64. */
  data: string;
  mimeType: string;
}

/** The environment that `runComputerUse` drives. Coordinates and distances are pixels. */
export interface BrowserController {
  viewport: ViewportSize | (() => Eventually<ViewportSize>);
  /** A PNG, JPEG or WebP image. `data` may also be bytes or a data URL, and may be given on its own. */
  screenshot(): Eventually<Uint8Array | string | { data: Uint8Array | string; mimeType?: string }>;
  clickAt(x: number, y: number): unknown;
  typeTextAt(x: number, y: number, text: string, options: { pressEnter: boolean; clearBeforeTyping: boolean }): unknown;
  /** Without it, domain lists cannot be checked after a click. */
  currentUrl?(): Eventually<string>;
  navigate?(url: string): unknown;
  hoverAt?(x: number, y: number): unknown;
  /** Such as `Control+A`. */
  keyCombination?(keys: string): unknown;
  scrollAt?(x: number, y: number, direction: ScrollDirection, magnitude: number): unknown;
  scrollDocument?(direction: ScrollDirection): unknown;
  dragAndDrop?(x: number, y: number, destinationX: number, destinationY: number): unknown;
  goBack?(): unknown;
  goForward?(): unknown;
}

type Method = Exclude<keyof BrowserController, 'viewport'>;

export function scrollDelta(direction: ScrollDirection, magnitude: number): { DeltaX?: number; DeltaY?: number } {
  const distance = direction === 'up' || direction === 'left' ? -magnitude : magnitude;
  return direction === 'up' || direction === 'down' ? { DeltaY: distance } : { DeltaX: distance };
}

/** A `BrowserController` as the engine drives it. Its owner opens and closes it. */
export class ControllerAdapter extends BaseBrowserAdapter {
  #viewport = DEFAULT_VIEWPORT;

  constructor(private readonly controller: BrowserController) {
    super();
  }

  Launch(): Promise<void> {
    return this.refresh();
  }

  /** Learns the viewport and the address. */
  async refresh(): Promise<void> {
    const { controller } = this;
    const size = await (typeof controller.viewport === 'function' ? controller.viewport() : controller.viewport);
    this.#viewport = { Width: size.width, Height: size.height };
    this.CurrentUrl = await controller.currentUrl?.();
  }

  async Close(): Promise<void> {}

  override GetViewport(): Viewport {
    return this.#viewport;
  }

  async Navigate(Url: string): Promise<void> {
    await this.ExecuteAction({ Type: 'Navigate', Url });
  }

  async CaptureScreenshot(): Promise<string> {
    const shot = await this.controller.screenshot();
    await this.refresh();
    const data = typeof shot === 'string' || shot instanceof Uint8Array ? shot : shot.data;
    return typeof data === 'string' ? data.replace(/^data:.*?,/, '') : Buffer.from(data).toString('base64');
  }

  async ExecuteAction(action: BrowserAction, signal?: AbortSignal): Promise<ActionResult> {
    await this.#perform(action, signal);
    this.CurrentUrl = await this.controller.currentUrl?.();
    return { Success: true };
  }

  SetExtraHeaders = refuseAuth;
  SetCookies = refuseAuth;
  SetLocalStorage = refuseAuth;

  #perform(action: BrowserAction, signal: AbortSignal | undefined): unknown {
    const { X = 0, Y = 0 } = 'X' in action ? action : {};
    switch (action.Type) {
      case 'Click':
        return this.#call('clickAt', X, Y);
      case 'Hover':
        return this.#call('hoverAt', X, Y);
      case 'Type': {
        const options = { pressEnter: action.PressEnter ?? false, clearBeforeTyping: action.Clear ?? false };
        return this.#call('typeTextAt', X, Y, action.Text, options);
      }
      case 'Keypress':
        return this.#call('keyCombination', action.Key);
      case 'Scroll':
        return this.#scroll(action);
      case 'Drag':
        return this.#call('dragAndDrop', action.StartX ?? 0, action.StartY ?? 0, action.EndX ?? 0, action.EndY ?? 0);
      case 'Navigate':
        return this.#call('navigate', action.Url);
      case 'GoBack':
        return this.#call('goBack');
      case 'GoForward':
        return this.#call('goForward');
      case 'Wait':
        return pause(Math.min(action.DurationMs ?? DEFAULT_PAUSE_MS, MAX_WAIT_MS), signal);
      default:
        throw new WheelhouseError('unsupported', `A BrowserController has no ${action.Type} action.`);
    }
  }

  #scroll({ X, Y, DeltaX = 0, DeltaY = 0 }: BrowserActionOf<'Scroll'>): unknown {
    const direction = DeltaX === 0 ? (DeltaY < 0 ? 'up' : 'down') : DeltaX < 0 ? 'left' : 'right';
    if (X === undefined || Y === undefined) return this.#call('scrollDocument', direction);
    return this.#call('scrollAt', X, Y, direction, Math.abs(DeltaX || DeltaY));
  }

  #call<Name extends Method>(name: Name, ...args: Parameters<NonNullable<BrowserController[Name]>>): unknown {
    const method = this.controller[name];
    if (method) return Reflect.apply(method, this.controller, args);
    throw new WheelhouseError(
      'unsupported',
      `This action is not supported: the controller has no ${name}. Try another way.`,
    );
  }
}
