import { randomUUID } from 'node:crypto';
import {
  Secrets,
  WheelhouseError,
  authSchema,
  domainsOfStartUrl,
  parseInput,
  type AuthBinding,
  type BrowserOptions,
  type Cookie,
  type GoalBrowser,
  type IRemoteBrowserDriverSession,
} from '@wheelhouse/base';
import { SelfHostRemoteBrowser } from '@wheelhouse/drivers';
import { Fault } from '../engine/faults.ts';
import { BrowserConfig } from './base-adapter.ts';
import { SessionAdapter } from './session-adapter.ts';

interface Launched {
  driver: SelfHostRemoteBrowser;
  session: IRemoteBrowserDriverSession;
  browser: GoalBrowser;
  lifetime: AbortController;
}

/** The default browser: a Chrome of its own, behind the same network policy as a session's. */
export class CdpBrowserAdapter extends SessionAdapter {
  readonly Secrets = new Secrets();
  /** Where `SetExtraHeaders` applies when it is given no origin. Default: the current page's host. */
  HeaderDomains: string[] = [];
  readonly #options: BrowserOptions;
  #launched: Launched | undefined;

  constructor(options: BrowserOptions = {}) {
    super();
    this.#options = options;
  }

  get Session(): GoalBrowser {
    return this.#live.browser;
  }

  async Launch(config = new BrowserConfig()): Promise<void> {
    if (this.#launched) return;
    const { ViewportWidth: Width, ViewportHeight: Height, UserAgent, NavigationTimeoutMs, ActionTimeoutMs } = config;
    const { Secrets } = this;
    const Viewport = { Width, Height };
    const driver = new SelfHostRemoteBrowser();
    const lifetime = new AbortController();
    driver.Context = {
      SessionID: randomUUID(),
      ProviderName: 'Self-Hosted Chrome',
      ProviderType: 'SelfHost',
      Features: { MultiTab: true, FileDownloads: true },
      ControlMode: 'AgentOnly',
      Configuration: { Headed: !config.Headless, ExecutablePath: config.ExecutablePath },
      Options: { ...this.#options, Viewport, UserAgent, NavigationTimeoutMs, ActionTimeoutMs },
      Secrets,
      Report: (event) => event.Type === 'lost' && lifetime.abort(new Fault('BrowserCrash', event.Reason)),
    };
    Secrets.AddAuth(this.#options.Auth?.Bindings ?? []);
    const session = await driver.Connect(driver.Context).catch(async (error: unknown) => {
      await driver.Disconnect();
      throw error;
    });
    const browser: GoalBrowser = {
      Viewport,
      get SecretLabels() {
        return Secrets.Labels;
      },
      Redact: (value) => Secrets.Redact(value),
      GetCurrentUrl: () => Secrets.Redact(session.GetCurrentUrl()),
      CaptureScreenshot: () => session.CaptureScreenshot(),
      async ExecuteAction(action, options) {
        const Signal = options?.Signal ? AbortSignal.any([lifetime.signal, options.Signal]) : lifetime.signal;
        Signal.throwIfAborted();
        return Secrets.Redact(await session.ExecuteAction(action, { Holder: 'Agent', Signal }));
      },
    };
    this.#launched = { driver, session, browser, lifetime };
  }

  async Close(): Promise<void> {
    const launched = this.#launched;
    this.#launched = undefined;
    launched?.lifetime.abort(new Fault('BrowserCrash', 'The browser was closed.'));
    await launched?.session.Close();
    await launched?.driver.Disconnect();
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
    await this.#live.session.AddAuth?.(Bindings);
  }

  #domainsOf(origin: string | undefined): string[] {
    const url = origin ?? this.#live.session.GetCurrentUrl();
    const domains = url === 'about:blank' ? this.HeaderDomains : domainsOfStartUrl(url);
    if (domains.length > 0) return domains;
    throw new WheelhouseError('bad-input', 'Credentials go only to their own site. Name it, or open it first.');
  }

  get #live(): Launched {
    if (!this.#launched) throw new Fault('BrowserCrash', 'The browser is not open. Call Launch first.');
    this.#launched.lifetime.signal.throwIfAborted();
    return this.#launched;
  }
}
