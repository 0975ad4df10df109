import {
  MAX_WAIT_MS,
  messageOf,
  unlessAborted,
  type ActionOf,
  type GoalBrowser,
  type PageElement,
  type Secrets,
  type Viewport,
} from '@wheelhouse/base';
import { destinationOf, parseWebAddress } from '@wheelhouse/cdp';
import type { BrowserAction } from '../actions/browser-action.ts';
import { DEFAULT_PAUSE_MS, inControllerTerms } from '../actions/remote-action.ts';
import type { ActionResult, BaseBrowserAdapter, BrowserConfig } from '../adapters/base-adapter.ts';
import { SessionAdapter } from '../adapters/session-adapter.ts';
import type { AuthHandler } from '../auth/auth-handler.ts';
import { Fault } from '../engine/faults.ts';
import { pause } from '../engine/waiting.ts';
import type { NavigationGuard } from './navigation-guard.ts';

/** The page at one moment. */
export interface PageView {
  Url: string;
  Screenshot: string;
  /** Empty for an adapter other than ours. */
  Outline: string;
}

interface BrowserParts {
  adapter: BaseBrowserAdapter;
  guard: NavigationGuard;
  auth: AuthHandler;
  secrets: Secrets;
  config: BrowserConfig;
  signal: AbortSignal;
}

const NEEDS_OUTLINE = new Set<BrowserAction['Type']>(['Fill', 'Inspect', 'GetPageText', 'Dialog', 'Tabs']);

/** A run's only way to its adapter: the navigation guard, auth and labels going in, the redactor coming out. */
export class GuardedBrowser {
  readonly adapter: BaseBrowserAdapter;
  readonly session: GoalBrowser | undefined;
  readonly #parts: BrowserParts;
  readonly #heldKeys = new Set<string>();
  /** For an adapter that does not say where it is. */
  #lastKnownUrl = 'about:blank';
  #checkedUrl: string | undefined;

  constructor(parts: BrowserParts) {
    this.#parts = parts;
    this.adapter = parts.adapter;
    this.session = parts.adapter instanceof SessionAdapter ? parts.adapter.Session : undefined;
  }

  get url(): string {
    return this.#parts.secrets.Redact(this.#url);
  }

  get labels(): string[] {
    return this.session?.SecretLabels ?? this.#parts.secrets.Labels;
  }

  get viewport(): Viewport {
    const { ViewportWidth, ViewportHeight } = this.#parts.config;
    return this.adapter.GetViewport?.() ?? { Width: ViewportWidth, Height: ViewportHeight };
  }

  look(): Promise<PageView> {
    const { signal } = this.#parts;
    return unlessAborted(signal, async () => {
      await this.#leaveIfBlocked();
      // The outline comes first, since reading the page is what masks a secret that it has echoed.
      const outline = await this.session?.ExecuteAction({ Kind: 'inspect' }, { Signal: signal });
      const Screenshot = await this.adapter.CaptureScreenshot().catch((error: unknown) => {
        // Behind a dialog there is no picture, and the outline says why.
        if (outline) return '';
        throw Fault.from(error, 'BrowserCrash', 'The browser gave no screenshot. ');
      });
      const Outline = inControllerTerms(outline?.Detail ?? '').replace(/^This is the page now\.\n/, '');
      return { Url: this.url, Screenshot, Outline };
    });
  }

  /** Takes pixels. It throws only if the run cannot go on. */
  async act(action: BrowserAction): Promise<ActionResult> {
    const { signal, config, secrets } = this.#parts;
    await pause(config.SlowMo ?? 0, signal);
    const result = await unlessAborted(signal, () => this.#perform(action)).catch((error: unknown): ActionResult => {
      signal.throwIfAborted();
      const { category, message } = Fault.from(error, categoryOf(error, action));
      if (category === 'BrowserCrash') throw Fault.from(error, category);
      return { Success: false, Error: message, Category: category };
    });
    signal.throwIfAborted();
    const { Success, Category, NewView } = result;
    return {
      Success,
      Category,
      NewView,
      ...secrets.Redact({ Detail: result.Detail, Error: result.Error }),
      CurrentUrl: this.url,
    };
  }

  /** What a target matches now. With no target, every control. Nothing, for an adapter other than ours. */
  async elements(query: Omit<ActionOf<'elements'>, 'Kind'>): Promise<PageElement[]> {
    const { signal: Signal } = this.#parts;
    const found = await unlessAborted(Signal, () =>
      this.session?.ExecuteAction({ ...query, Kind: 'elements' }, { Signal }),
    );
    return found?.Elements ?? [];
  }

  /** Leaves the browser with no key held down and no headers of this run's. */
  async letGo(): Promise<void> {
    for (const Key of this.#heldKeys) await this.adapter.ExecuteAction({ Type: 'KeyUp', Key });
    await this.#parts.auth.ClearHeaders();
  }

  get #url(): string {
    return this.session?.GetCurrentUrl() ?? (this.adapter.CurrentUrl || this.#lastKnownUrl);
  }

  async #perform(action: BrowserAction): Promise<ActionResult> {
    const before = this.#url;
    const destination = 'Url' in action && action.Url ? await this.#prepareFor(action.Url) : undefined;
    this.#parts.signal.throwIfAborted();
    if (action.Type === 'KeyDown') this.#heldKeys.add(action.Key);
    if (action.Type === 'KeyUp') this.#heldKeys.delete(action.Key);
    const result = await (this.session
      ? this.adapter.ExecuteAction(action, this.#parts.signal)
      : this.#performElsewhere(action, destination));
    this.#lastKnownUrl = result.CurrentUrl ?? this.#lastKnownUrl;
    const refusal = await this.#leaveIfBlocked();
    if (refusal) throw new Fault('DomainBlocked', refusal);
    const landing = URL.parse(this.#url);
    if (landing?.host && this.#url !== before && (await this.#parts.auth.ApplyForUrl(landing))) {
      // A link led here before the site's credentials were in place.
      this.#parts.signal.throwIfAborted();
      await this.adapter.Navigate(landing.href);
    }
    return this.session ? result : { NewView: pageOf(this.#url) !== pageOf(before), ...result };
  }

  async #prepareFor(written: string): Promise<URL> {
    const { Allowed, Reason = '' } = this.#parts.guard.CheckNavigation(written);
    if (!Allowed) throw new Fault('DomainBlocked', Reason);
    const url = parseWebAddress(written);
    if (url.host) await this.#parts.auth.ApplyForUrl(url);
    return url;
  }

  async #performElsewhere(action: BrowserAction, destination: URL | undefined): Promise<ActionResult> {
    const { secrets, signal } = this.#parts;
    if (NEEDS_OUTLINE.has(action.Type) || Object.entries(action).some(([field, ref]) => field.endsWith('Ref') && ref))
      throw new Fault('ActionFailed', 'This browser has no outline. Use the basic actions, with X and Y.');
    if (action.Type === 'Navigate' && destination) {
      const whole = /^(https?:\/\/|about:)/i.test(action.Url) ? action.Url : `${destination.protocol}//${action.Url}`;
      const url = secrets.Fill(whole, { ...destinationOf(destination.href), encode: encodeURIComponent });
      await this.adapter.Navigate(url);
      return { Success: true, CurrentUrl: url, NewView: true };
    }
    const given = { ...action };
    if (given.Type === 'Type') given.Text = secrets.Fill(given.Text, destinationOf(this.#url));
    if (given.Type === 'Click')
      Object.assign(given, { Button: given.Button ?? 'Left', ClickCount: given.ClickCount ?? 1 });
    if (given.Type === 'Scroll') Object.assign(given, { DeltaX: given.DeltaX ?? 0, DeltaY: given.DeltaY ?? 0 });
    if (given.Type === 'Wait') given.DurationMs = Math.min(given.DurationMs ?? DEFAULT_PAUSE_MS, MAX_WAIT_MS);
    const result = (await this.adapter.ExecuteAction(given, signal)) as ActionResult | undefined;
    return result ?? { Success: true };
  }

  /** A page that a click, a redirect or a script has opened against the lists is left before any model sees it. */
  async #leaveIfBlocked(): Promise<string | undefined> {
    const refusal = this.#refusalOfPage();
    if (!refusal) return undefined;
    this.#parts.signal.throwIfAborted();
    await this.adapter.Navigate(this.#checkedUrl ?? 'about:blank');
    this.#lastKnownUrl = this.#checkedUrl ?? 'about:blank';
    if (this.#refusalOfPage()) await this.adapter.Navigate((this.#lastKnownUrl = 'about:blank'));
    return refusal;
  }

  #refusalOfPage(): string | undefined {
    const url = this.#url;
    if (!/^https?:/.test(url) || !URL.canParse(url)) return undefined;
    const { Reason } = this.#parts.guard.CheckNavigation(url);
    if (!Reason) this.#checkedUrl = url;
    return Reason;
  }
}

const pageOf = (url: string) => url.replace(/#(?![!/]).*/s, '');

/** Other libraries' errors have no category, so it is read from their words. */
function categoryOf(error: unknown, action: BrowserAction): Fault['category'] {
  const message = messageOf(error);
  if (/crashed|(browser|target|page|session).{0,30}(closed|disconnected)/i.test(message)) return 'BrowserCrash';
  if (/timeout|timed out/i.test(message) && action.Type === 'Navigate') return 'NavigationTimeout';
  return /not found|no such element|waiting for locator/i.test(message) ? 'ElementNotFound' : 'ActionFailed';
}
