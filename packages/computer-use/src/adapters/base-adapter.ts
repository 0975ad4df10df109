import {
  DEFAULT_VIEWPORT,
  WheelhouseError,
  renderMessage,
  renderReport,
  type ActionReport,
  type Cookie,
  type Viewport,
  type Wording,
} from '@wheelhouse/base';
import { Fault, type ErrorCategory } from '../faults.ts';
import { CONTROLLER_WORDING, type BrowserAction } from './spec-actions.ts';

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
  /** The first line alone, and all but an outline that the next look would repeat. */
  Summary?: string;
  Brief?: string;
  CurrentUrl?: string;
  /** Another page, tab or modal has come up, so the rest of a batch is not run. */
  NewView?: boolean;
  DurationMs?: number;
}

/** A report, with what only a run makes of it. */
export type RunReport = ActionReport & { category?: ErrorCategory; isNewView?: boolean };

const CATEGORIES: Record<string, ErrorCategory> = {
  'not-found': 'ElementNotFound',
  blocked: 'DomainBlocked',
  timeout: 'NavigationTimeout',
  crashed: 'BrowserCrash',
  auth: 'AuthenticationError',
};

/** A click that was made, but whose page was refused, has not done what it was for. */
export const succeeded = ({ success, fault }: ActionReport): boolean => success && fault !== 'blocked';

/** In a controller's terms. What an action that only reads has found is told in full. */
export function resultOf(report: RunReport, reads = false, maskEcho?: Wording['maskEcho']): ActionResult {
  const wording = { ...CONTROLLER_WORDING, maskEcho };
  const { url, view, text, outcome = '', fault = '', category = CATEGORIES[fault], isNewView = view?.isNew } = report;
  const Detail = renderReport(report, wording) + (text ? `\n${JSON.stringify(text)}` : '');
  const withoutPage = renderReport({ ...report, view: undefined }, wording);
  const result = { CurrentUrl: url, NewView: isNewView, Detail, Summary: renderMessage(outcome, wording) };
  if (!succeeded(report)) return { Success: false, ...result, Error: withoutPage, Category: category };
  return { Success: true, ...result, Brief: view?.kind === 'outline' && !reads ? withoutPage : Detail };
}

export const faultOfResult = ({ Category, Error }: ActionResult, fallback: ErrorCategory = 'ActionFailed'): Fault =>
  new Fault(Category ?? fallback, Error ?? 'The action failed.');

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
