import {
  ANONYMOUS,
  ActionError,
  BY_AGENT,
  RemoteBrowserCapabilityNotSupportedError,
  TIMED_OUT,
  WheelhouseError,
  describeDialog,
  hint,
  ignore,
  isReadAction,
  maskStrings,
  rateLimit,
  say,
  toActionResult,
  toolFor,
  within,
  type ActionReport,
  type AuthBinding,
  type CdpGate,
  type CdpPeer,
  type IRemoteBrowserDriverSession,
  type LiveControl,
  type NativeTaskOptions,
  type RemoteBrowserAction,
  type RemoteBrowserActionResult,
  type RemoteBrowserFeature,
  type RemoteBrowserHumanInput,
  type RemoteBrowserProviderContext,
  type ScreencastOptions,
  type ScreencastSink,
  type Turn,
} from '@wheelhouse/base';
import { findControl } from '../actions/admission.ts';
import { perform } from '../actions/perform.ts';
import { Connection } from '../browser/connection.ts';
import { Notices } from '../browser/notices.ts';
import { Changes, MAX_RAW_LENGTH, type ScreenshotOptions } from '../browser/tab.ts';
import { Tabs } from '../browser/tabs.ts';
import { Screencast } from '../capture/screencast.ts';
import { Browser, type BrowserLink } from '../context/browser.ts';
import { HumanInput } from '../human/human-input.ts';
import { portOf } from '../network/hosts.ts';
import type { NetworkPolicy } from '../network/network-policy.ts';
import type { CdpRelay } from '../relay/cdp-relay.ts';

const COMMAND_TIMEOUT_MS = 60_000;
const READ_TIMEOUT_MS = 10_000;
const LEAVE_TIMEOUT_MS = 3000;
/** Tried in turn, for a screenshot that must fit a length. */
const JPEG_QUALITIES = [80, 50, 20, 5, 0];

const REMOTE_LIMITS = [
  'The browser is on another machine, so the network policy judges only the addresses that it requests: not what a name resolves to, nor WebSockets or WebRTC.',
];
const OWN_TABS_LIMIT = 'With ShareCookies, files that it downloads belong to its owner, and cannot be fetched.';

/** One Chrome, driven over the DevTools protocol. It is attached ahead of need, then claimed by one session. */
export class CdpSession implements IRemoteBrowserDriverSession {
  isLost = false;
  readonly Limits: readonly string[];
  /** For the driver's own commands. */
  readonly connection: Connection;
  readonly #tabs: Tabs;
  readonly #relays = new Set<CdpRelay>();
  #claimed: { browser: Browser; reports: PageReports } | undefined;
  /** Set while a person drives. */
  #humanInput: HumanInput | undefined;
  #screencast: Screencast | undefined;
  #closing = false;

  private constructor(private readonly link: BrowserLink) {
    this.connection = new Connection('', link.transport, 0, COMMAND_TIMEOUT_MS);
    const changes = new Changes(() => this.#changed());
    const notices = new Notices((address) => link.proxy?.failureOf(address.hostname, portOf(address)));
    this.#tabs = new Tabs(this.connection, changes, notices, link.sharing);
    this.Limits = link.proxy ? [] : [...REMOTE_LIMITS, ...(link.sharing === 'own-tabs' ? [OWN_TABS_LIMIT] : [])];
    // Otherwise the connection would reject every command before `link.lost` has given the reason.
    link.transport.onclose = undefined;
    void link.lost.then((reason) => this.#lose(reason));
  }

  static async attach(link: BrowserLink): Promise<CdpSession> {
    const session = new CdpSession(link);
    await session.#tabs.start();
    session.#tabs.emulation.prepare(link.identity);
    return session;
  }

  async claim(context: RemoteBrowserProviderContext, policy: NetworkPolicy): Promise<void> {
    const browser = new Browser(this.#tabs, this.link, context, policy);
    this.#claimed = { browser, reports: new PageReports(browser) };
    await browser.start();
    this.#changed();
  }

  ExecuteAction(action: RemoteBrowserAction, turn: Turn): Promise<ActionReport> {
    const browser = this.#browser;
    return perform(browser, action, turn).finally(() => isReadAction(action) || browser.cookies.refreshSoon());
  }

  FindControl(words: string, next: RemoteBrowserAction | undefined, turn: Turn): Promise<LiveControl | undefined> {
    return findControl(this.#browser, words, next, turn);
  }

  RouteHumanInput(input: RemoteBrowserHumanInput, turn: Turn): void {
    this.#browser.require('HumanTakeover');
    if (this.#humanInput?.turn.Signal !== turn.Signal) this.#changeTurn({ ...turn, Holder: 'Human' });
    this.#humanInput?.route(input);
  }

  async InputDelivered(): Promise<void> {
    await within(Promise.resolve(this.#humanInput?.draining), READ_TIMEOUT_MS);
    await this.#humanInput?.hearReports();
  }

  BeginTurn(turn: Turn): void {
    this.#changeTurn(turn);
    for (const relay of this.#relays) relay.followFloor();
  }

  SetPrivate(participantID: string | undefined): void {
    const { masks, privateTurn } = this.#browser;
    masks.setTurn({ privateTo: participantID });
    if (participantID) privateTurn.begin(participantID);
    else privateTurn.end();
    if (!participantID) this.#humanInput?.hideTraces();
  }

  async OpenCdp(client: CdpPeer, gate: CdpGate): Promise<CdpPeer> {
    this.#browser.require('RawCdpControl');
    if (this.link.sharing === 'own-tabs') {
      throw this.#unsupported('RawCdpControl', "With ShareCookies, it would reach other people's tabs. Turn that off.");
    }
    const { CdpRelay } = await import('../relay/cdp-relay.ts');
    const relay: CdpRelay = await CdpRelay.open(this.#browser, client, gate, () => this.#relays.delete(relay));
    this.#relays.add(relay);
    return relay;
  }

  async AddAuth(bindings: readonly AuthBinding[]): Promise<void> {
    await this.#browser.auth.add(bindings);
    await this.#browser.gate.intercept();
  }

  GetCurrentUrl(): string {
    return this.#tabs.active.url;
  }

  async CaptureScreenshot(maxLength = Infinity): Promise<string> {
    let picture = await this.#screenshot();
    for (const quality of JPEG_QUALITIES)
      if (picture.length > maxLength) picture = await this.#screenshot({ format: 'jpeg', quality });
    return picture;
  }

  async #screenshot(options?: ScreenshotOptions): Promise<string> {
    const { masks } = this.#browser;
    const tab = this.#tabs.active;
    if (tab.dialog) throw new ActionError('refused', describeDialog(maskStrings(tab.dialog, masks.mask)));
    const picture = await within(masks.screenshot(tab, options), READ_TIMEOUT_MS);
    if (picture !== TIMED_OUT) return picture;
    throw new ActionError(
      'unavailable',
      say`The page is too busy to be drawn. ${hint`Use ${toolFor('wait')}, then try again.`}`,
    );
  }

  async GetSelectionText(): Promise<string> {
    const { documents } = this.#tabs.active.frames;
    const texts = documents.map((document) => within(document.call('selectedText'), 1000).catch(ignore));
    return (await Promise.all(texts)).find((text) => typeof text === 'string' && text !== '')?.toString() ?? '';
  }

  async StartScreencast(sink: ScreencastSink, options?: ScreencastOptions): Promise<void> {
    this.#browser.require('ScreenStreaming');
    await this.StopScreencast();
    this.#screencast = new Screencast(this.#tabs, this.#browser.masks, sink, options);
  }

  async StopScreencast(): Promise<void> {
    this.#screencast?.stop();
    this.#screencast = undefined;
  }

  async GetLiveViewUrl(): Promise<string> {
    const { liveViewUrl } = this.link;
    if (liveViewUrl) return liveViewUrl();
    throw this.#unsupported('LiveView', 'Serve the session with a gateway, whose console shows it.');
  }

  async InvokeNativeAIControl(
    intent: string,
    turn: Turn,
    options: NativeTaskOptions = {},
  ): Promise<RemoteBrowserActionResult> {
    this.#browser.require('NativeAIControl');
    if (options.StartUrl) {
      const opened = await this.ExecuteAction({ Kind: 'navigate', Url: options.StartUrl }, turn);
      if (!opened.success) return toActionResult(opened);
    }
    const harness = this.link.harness(this, this.#browser.context);
    return { ...(await harness(intent, turn, options)), CurrentUrl: this.GetCurrentUrl() };
  }

  /** The driver releases the browser. */
  async Close(): Promise<void> {
    this.#closing = true;
    for (const relay of this.#relays) relay.Close('The session has ended.');
    this.#claimed?.reports.stop();
    this.#claimed?.browser.masks.close();
    this.#claimed?.browser.fileTexts.close();
    await this.StopScreencast();
    try {
      await within(Promise.resolve(this.#claimed?.browser.cookies.stop()), LEAVE_TIMEOUT_MS);
    } finally {
      if (!this.isLost) await within(this.#tabs.leave(), LEAVE_TIMEOUT_MS).catch(ignore);
    }
  }

  /** Call once the browser has exited. */
  releaseFiles(): void {
    this.#claimed?.browser.downloads.discardUnfinished();
  }

  get #browser(): Browser {
    if (!this.#claimed) throw new WheelhouseError('unavailable', 'No session has claimed this browser.');
    return this.#claimed.browser;
  }

  #unsupported(feature: RemoteBrowserFeature, remedy?: string): Error {
    return new RemoteBrowserCapabilityNotSupportedError(feature, this.#browser.context.ProviderName, remedy);
  }

  #changeTurn(turn: Turn): void {
    const browser = this.#browser;
    const isHuman = turn.Holder === 'Human';
    browser.device.releaseAll();
    this.#humanInput?.end();
    browser.masks.setTurn({ actor: isHuman ? (turn.ParticipantID ?? ANONYMOUS.ParticipantID) : BY_AGENT });
    this.#humanInput = isHuman ? new HumanInput(browser, turn) : undefined;
  }

  #changed(): void {
    if (!this.#claimed || this.#closing || this.isLost) return;
    this.#tabs.freezes.follow();
    this.#claimed.reports.update();
    this.#claimed.browser.masks.follow();
    this.#screencast?.followActiveTab();
  }

  #lose(Reason: string): void {
    if (this.isLost) return;
    this.isLost = true;
    const browser = this.#closing ? undefined : this.#claimed?.browser;
    browser?.report({ Type: 'lost', Reason, Carryover: browser.carryover });
    this.connection.dispose();
  }
}

/** A page can change its title thousands of times a second, and every report goes to every viewer and the audit log. */
const REPORTS_PER_SECOND = 10;
const REPORT_BURST = 200;

/** Tells the session where the browser is, whenever that changes. */
export class PageReports {
  readonly #allowance = rateLimit(REPORT_BURST, REPORTS_PER_SECOND);
  #lastSent = { url: 'about:blank', title: '', dialog: undefined as unknown, tabs: '' };
  #retry: NodeJS.Timeout | undefined;

  constructor(private readonly browser: Browser) {}

  update(): void {
    const { browser } = this;
    const { url, title, dialog } = browser.tabs.active;
    const before = this.#lastSent;
    if (dialog !== before.dialog) {
      before.dialog = dialog;
      browser.report({ Type: 'dialog', Dialog: dialog ?? null });
    }
    if (this.#retry) return;
    const Tabs = browser.tabs.all.map((tab) => ({
      Tab: tab.number,
      Title: tab.title,
      Url: tab.url.slice(0, MAX_RAW_LENGTH),
      Active: tab === browser.tabs.active,
      Loading: tab.loads.pendingUrl !== undefined,
      PendingUrl: tab.loads.pendingUrl && tab.loads.destination.slice(0, MAX_RAW_LENGTH),
    }));
    const tabs = JSON.stringify(Tabs);
    const moved = url !== before.url || title !== before.title;
    if (!moved && tabs === before.tabs) return;
    if (!this.#allowance.tryRemoveTokens(1)) return this.#updateLater();
    this.#lastSent = { url, title, dialog, tabs };
    if (tabs !== before.tabs) browser.report({ Type: 'tabs', Tabs });
    if (moved) browser.report({ Type: 'page', Url: url.slice(0, MAX_RAW_LENGTH), Title: title });
  }

  stop(): void {
    clearTimeout(this.#retry);
  }

  #updateLater(): void {
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      this.update();
    }, 1000 / REPORTS_PER_SECOND);
  }
}
