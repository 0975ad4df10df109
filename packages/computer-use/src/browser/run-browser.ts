import { randomUUID } from 'node:crypto';
import {
  MAX_WAIT_MS,
  describeNotice,
  fromActionResult,
  messageOf,
  pageOf,
  renderMessage,
  renderReport,
  reportOf,
  unlessAborted,
  type ActOptions,
  type ActionOf,
  type ActionReport,
  type ApprovalOptions,
  type Confirm,
  type ConfirmOptions,
  type GoalBrowser,
  type OutlineLine,
  type PageElement,
  type RemoteBrowserAction,
  type Secrets,
  type Viewport,
} from '@wheelhouse/base';
import { NetworkPolicy, destinationOf, parseWebAddress } from '@wheelhouse/cdp';
import type { ActionResult, BaseBrowserAdapter, BrowserConfig, RunReport } from '../adapters/base-adapter.ts';
import { SessionAdapter } from '../adapters/session-adapter.ts';
import {
  CONTROLLER_WORDING,
  DEFAULT_PAUSE_MS,
  plainKinds,
  toBrowserAction,
  typeOf,
  type BrowserAction,
} from '../adapters/spec-actions.ts';
import { AuthHandler, type ComputerUseAuthConfig } from '../auth/auth.ts';
import { RunError } from '../errors.ts';
import { pause } from '../waiting.ts';
import { askCaller, confirmation } from './confirmation.ts';

export interface NavigationDecision {
  Allowed: boolean;
  Reason?: string;
}

/** Blocked domains outrank allowed ones, and an empty allowed list allows the rest. Only the web can be opened. */
export class NavigationGuard {
  readonly #policy: NetworkPolicy;

  constructor(AllowedDomains: string[] = [], BlockedDomains: string[] = []) {
    // Private addresses are judged after DNS, which only our own browser's proxy can do.
    this.#policy = new NetworkPolicy({ AllowedDomains, BlockedDomains, AllowPrivate: true });
  }

  CheckNavigation(url: string): NavigationDecision {
    try {
      const refusal = this.#policy.refusePage(parseWebAddress(url));
      return refusal ? { Allowed: false, Reason: `The page is blocked. ${refusal}` } : { Allowed: true };
    } catch (error) {
      return { Allowed: false, Reason: messageOf(error) };
    }
  }
}

export type ElementQuery = Omit<ActionOf<'elements'>, 'Kind'>;

export type GateOptions = Pick<ApprovalOptions, 'AsksApproval' | 'OnGate'>;

/** The page at one moment. */
export interface PageView {
  Url: string;
  Screenshot: string;
  /** Empty for an adapter other than ours. */
  Outline: string;
  Lines: OutlineLine[];
  /** The outline leaves some of the page out. */
  IsPartial: boolean;
  /** Lines from that part which bear on the goal. */
  Further?: string[];
}

/** A run's only way to its adapter: the navigation guard, auth and labels going in, the redactor coming out. */
export class RunBrowser {
  readonly auth: AuthHandler;
  readonly redactor: Pick<GoalBrowser, 'Redact'>;
  readonly #heldKeys = new Set<string>();
  /** What was last said of each download, by its id. */
  readonly downloads = new Map<string, string>();
  /** A session's lease puts its own goal's id in place of it. */
  readonly #id = randomUUID();
  /** For an adapter that does not say where it is. */
  #lastKnownUrl = 'about:blank';
  #checkedUrl: string | undefined;

  constructor(
    readonly adapter: BaseBrowserAdapter,
    private readonly guard: NavigationGuard,
    private readonly secrets: Secrets,
    private readonly params: { Auth?: ComputerUseAuthConfig; BrowserConfig: BrowserConfig; Confirm?: Confirm },
    private readonly signal: AbortSignal,
  ) {
    this.auth = new AuthHandler(params.Auth, adapter, secrets);
    this.redactor = this.session ?? secrets;
  }

  /** Undefined for an adapter other than ours. */
  get session(): GoalBrowser | undefined {
    return this.adapter instanceof SessionAdapter ? this.adapter.Session : undefined;
  }

  get url(): string {
    return this.session ? this.#url : this.secrets.Redact(this.#url);
  }

  get labels(): string[] {
    return this.session?.SecretLabels ?? this.secrets.Labels;
  }

  get viewport(): Viewport {
    const { ViewportWidth, ViewportHeight } = this.params.BrowserConfig;
    return this.adapter.GetViewport?.() ?? { Width: ViewportWidth, Height: ViewportHeight };
  }

  look(): Promise<PageView> {
    return unlessAborted(this.signal, async () => {
      await this.#leaveIfBlocked();
      // The outline comes first, since reading the page is what masks a secret that it has echoed.
      const outline = await this.session?.Act({ Kind: 'inspect' }, { Signal: this.signal });
      if (outline) this.#noteDownloads(outline);
      const Screenshot = await this.adapter.CaptureScreenshot().catch((error: unknown) => {
        // Behind a dialog there is no picture, and the outline says why.
        if (outline) return '';
        throw RunError.from(error, 'BrowserCrash', 'The browser gave no screenshot. ');
      });
      const Outline = outline
        ? renderReport({ ...outline, outcome: outline.success ? undefined : outline.outcome }, CONTROLLER_WORDING)
        : '';
      return {
        Url: this.url,
        Screenshot,
        Outline,
        Lines: outline?.view?.lines ?? [],
        IsPartial: Boolean(outline?.view?.footer.length),
      };
    });
  }

  /** It throws only if the run cannot go on. */
  async act(action: RemoteBrowserAction, gate: GateOptions = {}): Promise<RunReport> {
    const { signal } = this;
    await pause(this.params.BrowserConfig.SlowMo ?? 0, signal);
    const report = await unlessAborted(signal, () => this.#perform(action, gate)).catch((error: unknown): RunReport => {
      signal.throwIfAborted();
      const { category, message } = RunError.from(error, categoryOf(error, action));
      if (category === 'BrowserCrash') throw RunError.from(error, category);
      return { ...reportOf(false, this.redactor.Redact(message)), category };
    });
    signal.throwIfAborted();
    this.#noteDownloads(report);
    return { ...report, url: this.url };
  }

  /** In our own browser the question shows the control, and the gate holds the run to the answer. */
  async confirm(reason: string, options: GateOptions & Pick<ConfirmOptions, 'Next' | 'Recorded'>): Promise<RunReport> {
    const { session, signal } = this;
    const asking = session
      ? () => session.Confirm(reason, this.#optionsWith(options))
      : () => askCaller(this.params.Confirm, reason, signal);
    return confirmation(reason, asking, signal);
  }

  /** What a target matches now. With no target, every control. Nothing, for an adapter other than ours. */
  async elements(query: ElementQuery): Promise<PageElement[]> {
    const { signal: Signal } = this;
    const found = await unlessAborted(Signal, () => this.session?.Act({ ...query, Kind: 'elements' }, { Signal }));
    return found?.elements ?? [];
  }

  /** Leaves the browser with no key held down and no headers of this run's. */
  async release(): Promise<void> {
    for (const Key of this.#heldKeys) await this.adapter.ExecuteAction({ Type: 'KeyUp', Key });
    await this.auth.ClearHeaders();
  }

  get #url(): string {
    return this.session?.GetCurrentUrl() ?? (this.adapter.CurrentUrl || this.#lastKnownUrl);
  }

  #optionsWith(gate: GateOptions): ActOptions {
    return { ...gate, Signal: this.signal, Confirm: this.params.Confirm, GoalID: this.#id };
  }

  #noteDownloads({ notices }: ActionReport): void {
    for (const notice of notices)
      if (notice.kind === 'download')
        this.downloads.set(notice.download.DownloadID, renderMessage(describeNotice(notice), CONTROLLER_WORDING));
  }

  async #perform(action: RemoteBrowserAction, gate: GateOptions): Promise<RunReport> {
    const before = this.#url;
    const destination = 'Url' in action && action.Url ? await this.#prepareFor(action.Url) : undefined;
    this.signal.throwIfAborted();
    if (action.Kind === 'key' && action.Hold) this.#heldKeys[action.Hold === 'down' ? 'add' : 'delete'](action.Key);
    const report = await (this.session?.Act(action, this.#optionsWith(gate)) ??
      this.#performOnAdapter(toBrowserAction(action), destination));
    this.#lastKnownUrl = report.url ?? this.#lastKnownUrl;
    const refusal = await this.#leaveIfBlocked();
    if (refusal) throw new RunError('DomainBlocked', refusal);
    const landing = URL.parse(this.#url);
    if (landing?.host && this.#url !== before && (await this.auth.ApplyForUrl(landing))) {
      // A link led here before the site's credentials were in place.
      this.signal.throwIfAborted();
      await this.adapter.Navigate(landing.href);
    }
    return this.session ? report : { isNewView: pageOf(this.#url) !== pageOf(before), ...report };
  }

  async #prepareFor(written: string): Promise<URL> {
    const { Allowed, Reason = '' } = this.guard.CheckNavigation(written);
    if (!Allowed) throw new RunError('DomainBlocked', Reason);
    const url = parseWebAddress(written);
    if (url.host) await this.auth.ApplyForUrl(url);
    return url;
  }

  async #performOnAdapter(action: BrowserAction, destination: URL | undefined): Promise<RunReport> {
    const { secrets, signal } = this;
    const isOursAlone = action.Type !== 'Navigate' && plainKinds.some((kind) => typeOf(kind) === action.Type);
    if (isOursAlone || Object.entries(action).some(([field, ref]) => field.endsWith('Ref') && ref))
      throw new RunError('ActionFailed', 'This browser has no outline. Use the basic actions, with X and Y.');
    if (action.Type === 'Navigate' && destination) {
      const whole = /^(https?:\/\/|about:)/i.test(action.Url) ? action.Url : `${destination.protocol}//${action.Url}`;
      const url = secrets.Fill(whole, { ...destinationOf(destination.href), encode: encodeURIComponent });
      await this.adapter.Navigate(url);
      return { ...reportOf(true), url, isNewView: true };
    }
    const given = { ...action };
    if (given.Type === 'Type') given.Text = secrets.Fill(given.Text, destinationOf(this.#url));
    if (given.Type === 'Click')
      Object.assign(given, { Button: given.Button ?? 'Left', ClickCount: given.ClickCount ?? 1 });
    if (given.Type === 'Scroll') Object.assign(given, { DeltaX: given.DeltaX ?? 0, DeltaY: given.DeltaY ?? 0 });
    if (given.Type === 'Wait') given.DurationMs = Math.min(given.DurationMs ?? DEFAULT_PAUSE_MS, MAX_WAIT_MS);
    const result = (await this.adapter.ExecuteAction(given, signal)) as ActionResult | undefined;
    const { Success = true, Category, NewView, CurrentUrl, Detail, Error } = result ?? {};
    const said = secrets.Redact(Success ? Detail : (Error ?? Detail));
    const report = fromActionResult({ Success, CurrentUrl, Detail: said });
    return { ...report, category: Category, ...(NewView !== undefined && { isNewView: NewView }) };
  }

  /** A page that a click, a redirect or a script has opened against the lists is left before any model sees it. */
  async #leaveIfBlocked(): Promise<string | undefined> {
    const refusal = this.#refusalOfPage();
    if (!refusal) return undefined;
    this.signal.throwIfAborted();
    await this.adapter.Navigate(this.#checkedUrl ?? 'about:blank');
    this.#lastKnownUrl = this.#checkedUrl ?? 'about:blank';
    if (this.#refusalOfPage()) await this.adapter.Navigate((this.#lastKnownUrl = 'about:blank'));
    return refusal;
  }

  #refusalOfPage(): string | undefined {
    const url = this.#url;
    if (!/^https?:/.test(url) || !URL.canParse(url)) return undefined;
    const { Reason } = this.guard.CheckNavigation(url);
    if (!Reason) this.#checkedUrl = url;
    return Reason;
  }
}

/** Other libraries' errors have no category, so it is read from their words. */
function categoryOf(error: unknown, action: RemoteBrowserAction): RunError['category'] {
  const message = messageOf(error);
  if (/crashed|(browser|target|page|session).{0,30}(closed|disconnected)/i.test(message)) return 'BrowserCrash';
  if (/timeout|timed out/i.test(message) && action.Kind === 'navigate') return 'NavigationTimeout';
  return /not found|no such element|waiting for locator/i.test(message) ? 'ElementNotFound' : 'ActionFailed';
}

/** What the lines say, a line each, without refs. */
export const statementsOf = (lines: OutlineLine[]): string[] =>
  lines.map(({ name, value }) => [name, value].filter(Boolean).join(': ').trim()).filter(Boolean);
