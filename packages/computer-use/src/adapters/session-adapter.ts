import { randomUUID } from 'node:crypto';
import {
  DEFAULT_PROVIDER_NAME,
  WheelhouseError,
  authSchema,
  browserSettingsSchema,
  domainsOfStartUrl,
  messageOf,
  parseInput,
  type AuthBinding,
  type BrowserOptions,
  type Cookie,
  type GoalBrowser,
  type RemoteBrowserAction,
  type Secrets,
  type Viewport,
} from '@wheelhouse/base';
import { SelfHostRemoteBrowser } from '@wheelhouse/drivers';
import { AgentBrowser, Session } from '@wheelhouse/server';
import { RunError } from '../errors.ts';
import {
  BaseBrowserAdapter,
  BrowserConfig,
  errorOfResult,
  refuseAuth,
  resultOf,
  type ActionResult,
} from './base-adapter.ts';
import { fromBrowserAction, type BrowserAction } from './spec-actions.ts';

/** No meeting waits on a run of its own, so only its time budget hurries whoever is asked. */
const MAX_ANSWER_WAIT_MS = 7 * 24 * 3_600_000;

/** A Wheelhouse browser, which has an outline and refs, settles after each action and fills in labels itself. */
export abstract class SessionAdapter extends BaseBrowserAdapter {
  abstract readonly Session: GoalBrowser;

  override get CurrentUrl(): string {
    return this.Session.GetCurrentUrl();
  }

  override GetViewport(): Viewport {
    return this.Session.Viewport;
  }

  async Navigate(url: string): Promise<void> {
    const result = await this.ExecuteAction({ Type: 'Navigate', Url: url });
    if (!result.Success) throw errorOfResult(result);
  }

  CaptureScreenshot(): Promise<string> {
    return this.Session.CaptureScreenshot();
  }

  async ExecuteAction(action: BrowserAction, Signal?: AbortSignal): Promise<ActionResult> {
    return resultOf(await this.Session.Act(fromBrowserAction(action) as RemoteBrowserAction, { Signal }));
  }
}

/** The browser of a live session. A goal can neither close it nor change its credentials. */
export class LentSessionAdapter extends SessionAdapter {
  constructor(readonly Session: GoalBrowser) {
    super();
  }

  async Launch(): Promise<void> {}

  async Close(): Promise<void> {}

  SetExtraHeaders = refuseAuth;
  SetCookies = refuseAuth;
  SetLocalStorage = refuseAuth;
}

/** The default browser: a Chrome of its own, behind the same network policy as a session's. */
export class CdpBrowserAdapter extends SessionAdapter {
  /** Where `SetExtraHeaders` applies when it is given no origin. Default: the current page's host. */
  HeaderDomains: string[] = [];
  readonly #options: BrowserOptions;
  #launched: { session: Session; browser: GoalBrowser } | undefined;

  constructor(options: BrowserOptions = {}) {
    super();
    this.#options = { ...options, ...parseInput(browserSettingsSchema, options, 'browser options') };
  }

  get Session(): GoalBrowser {
    return this.#live.browser;
  }

  get Secrets(): Secrets {
    return this.#live.session.secrets;
  }

  async Launch(config = new BrowserConfig()): Promise<void> {
    if (this.#launched) return;
    const { ViewportWidth: Width, ViewportHeight: Height, NavigationTimeoutMs, ActionTimeoutMs } = config;
    const { UserAgent = this.#options.UserAgent } = config;
    const session = new Session({
      context: {
        SessionID: randomUUID(),
        ProviderName: DEFAULT_PROVIDER_NAME,
        ProviderType: 'SelfHost',
        Features: { MultiTab: true, FileDownloads: true },
        ControlMode: 'AgentOnly',
        Configuration: { Headed: !config.Headless, ExecutablePath: config.ExecutablePath },
        Options: { ...this.#options, Viewport: { Width, Height }, UserAgent, NavigationTimeoutMs, ActionTimeoutMs },
      },
      takeDriver: () => new SelfHostRemoteBrowser(),
      maxRelaunches: 0,
      timeouts: { ConfirmationTimeoutMs: MAX_ANSWER_WAIT_MS },
      onError: (error) => process.emitWarning(messageOf(error)),
    });
    await session.start();
    this.#launched = { session, browser: new AgentBrowser(session) };
  }

  async Close(): Promise<void> {
    const session = this.#launched?.session;
    this.#launched = undefined;
    await session?.end('The browser was closed.');
  }

  async SetExtraHeaders(Headers: Record<string, string>, origin?: string): Promise<void> {
    const Domains = !origin && this.HeaderDomains.length > 0 ? this.HeaderDomains : this.#domainsOf(origin);
    await this.AddAuth([{ Domains, Method: { Type: 'Headers', Headers } }]);
  }

  async SetCookies(cookies: Cookie[]): Promise<void> {
    await this.AddAuth(
      cookies.map((cookie) => ({
        Domains: cookie.Domain ? [cookie.Domain] : this.#domainsOf(undefined),
        Method: { Type: 'CookieInjection', Cookies: [cookie] },
      })),
    );
  }

  async SetLocalStorage(domain: string, Items: Record<string, string>): Promise<void> {
    await this.AddAuth([{ Domains: [domain], Method: { Type: 'LocalStorageInjection', Items } }]);
  }

  /** They last until the browser is closed. */
  async AddAuth(bindings: AuthBinding[]): Promise<void> {
    const { Bindings } = parseInput(authSchema, { Bindings: bindings }, 'credentials');
    this.Secrets.AddAuth(Bindings);
    await this.#live.session.supervisor.browser?.AddAuth?.(Bindings);
  }

  #domainsOf(origin: string | undefined): string[] {
    const url = origin ?? this.#live.session.supervisor.url;
    const domains = url === 'about:blank' ? this.HeaderDomains : domainsOfStartUrl(url);
    if (domains.length > 0) return domains;
    throw new WheelhouseError('bad-input', 'Credentials go only to their own site. Name it, or open it first.');
  }

  get #live() {
    if (!this.#launched) throw new RunError('BrowserCrash', 'The browser is not open. Call Launch first.');
    const { lifetime } = this.#launched.session.arbiter;
    if (lifetime.aborted) throw RunError.from(lifetime.reason, 'BrowserCrash');
    return this.#launched;
  }
}
