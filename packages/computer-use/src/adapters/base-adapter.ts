import {
  DEFAULT_VIEWPORT,
  MAX_WAIT_MS,
  WheelhouseError,
  renderMessage,
  renderReport,
  type ActionReport,
  type Cookie,
  type PageControl,
  type Viewport,
  type Wording,
} from '@wheelhouse/base';
import { RunError, type ErrorCategory } from '../errors.ts';
import { pause } from '../waiting.ts';
import { CONTROLLER_WORDING, DEFAULT_PAUSE_MS, type BrowserAction, type BrowserActionOf } from './spec-actions.ts';

export class BrowserConfig {
  Headless = true;
  ViewportWidth = DEFAULT_VIEWPORT.Width;
  ViewportHeight = DEFAULT_VIEWPORT.Height;
  UserAgent?: string;
  NavigationTimeoutMs = 30_000;
  /** How long an action, or a replayed step, waits for its target. */
  ActionTimeoutMs = 10_000;
  /** A pause before each action, in milliseconds. */
  SlowMo?: number;
  /** Default: `WHEELHOUSE_CHROME`, or else wherever Chrome is found. */
  ExecutablePath?: string;
}

export interface ActionResult {
  Success: boolean;
  Action?: BrowserAction;
  Error?: string;
  Category?: ErrorCategory;
  /** What happened, on the first line, then what changed on the page. */
  Detail?: string;
  /**
   * `Summary` is the first line of `Detail`. `Brief` leaves out what the next step's outline shows anyway.
   */
  Summary?: string;
  Brief?: string;
  CurrentUrl?: string;
  /** Another page, tab or modal has come up, so the rest of a batch is not run. */
  NewView?: boolean;
  DurationMs?: number;
  /** The run stopped during it. `Error` says how far it had got. */
  Unfinished?: boolean;
}

/** An action's report, with the error category and page change that a run derives. */
export type RunReport = ActionReport & {
  category?: ErrorCategory;
  isNewView?: boolean;
  /** The control that a person was asked about on the way. */
  asked?: PageControl;
};

const CATEGORIES: Record<string, ErrorCategory> = {
  'not-found': 'ElementNotFound',
  denied: 'ConfirmationDenied',
  blocked: 'DomainBlocked',
  timeout: 'NavigationTimeout',
  crashed: 'BrowserCrash',
  auth: 'AuthenticationError',
};

/** A click that led to a blocked page counts as a failure. */
export const succeeded = ({ success, fault }: ActionReport): boolean => success && fault !== 'blocked';

/** Renders a report for the controller. With `reads`, the outline is kept in `Brief` too. */
export function resultOf(report: RunReport, reads = false, maskEcho?: Wording['maskEcho']): ActionResult {
  const wording = { ...CONTROLLER_WORDING, maskEcho };
  const { url, view, text, outcome = '', fault = '', category = CATEGORIES[fault], isNewView = view?.isNew } = report;
  const Detail = renderReport(report, wording) + (text ? `\n${JSON.stringify(text)}` : '');
  const withoutPage = renderReport({ ...report, view: undefined }, wording);
  const result = { CurrentUrl: url, NewView: isNewView, Detail, Summary: renderMessage(outcome, wording) };
  if (!succeeded(report)) return { Success: false, ...result, Error: withoutPage, Category: category };
  return { Success: true, ...result, Brief: reads ? Detail : withoutPage };
}

export const errorOfResult = ({ Category, Error }: ActionResult, fallback: ErrorCategory = 'ActionFailed'): RunError =>
  new RunError(Category ?? fallback, Error ?? 'The action failed.');

/** A browser that the engine can drive. Coordinates are viewport pixels. */
export abstract class BaseBrowserAdapter {
  #url: string | undefined;

  abstract Launch(config: BrowserConfig): Promise<void>;
  abstract Close(): Promise<void>;
  abstract Navigate(url: string): Promise<void>;
  /** A PNG of the viewport, in base64. */
  abstract CaptureScreenshot(): Promise<string>;
  abstract ExecuteAction(action: BrowserAction, signal?: AbortSignal): Promise<ActionResult>;
  /** Send them only to `origin`, if the browser can tell. The engine clears them when the page leaves it. */
  abstract SetExtraHeaders(headers: Record<string, string>, origin?: string): Promise<void>;
  abstract SetCookies(cookies: Cookie[]): Promise<void>;
  abstract SetLocalStorage(domain: string, items: Record<string, string>): Promise<void>;

  /** Override or set it. Without it the engine cannot check where a click or a redirect led. */
  get CurrentUrl(): string | undefined {
    return this.#url;
  }

  set CurrentUrl(url: string | undefined) {
    this.#url = url;
  }

  /** Override it if the viewport may differ from the run's `BrowserConfig`. */
  GetViewport(): Viewport | undefined {
    return undefined;
  }
}

/** For the adapter of a browser that belongs to someone else. */
export const refuseAuth = (): Promise<void> =>
  Promise.reject(
    new WheelhouseError('unsupported', "A run cannot set this browser's credentials. Its owner signs it in."),
  );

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
