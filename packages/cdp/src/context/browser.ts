import { join } from 'node:path';
import {
  ActionError,
  DEFAULT_VIEWPORT,
  hint,
  ignore,
  maskStrings,
  renderMessage,
  requireFeature,
  say,
  toolFor,
  type DriverEvent,
  type IRemoteBrowserDriverSession,
  type Message,
  type NativeTaskOptions,
  type RemoteBrowserActionResult,
  type RemoteBrowserFeature,
  type RemoteBrowserProviderContext,
  type Turn,
  type Viewport,
} from '@wheelhouse/base';
import type { ConnectionTransport, Protocol } from 'puppeteer-core';
import type { CDPSession } from '../browser/connection.ts';
import { CookieCopy, type CookieStore, type Cookies } from '../browser/cookie-copy.ts';
import type { BrowserIdentity } from '../browser/identity.ts';
import { MAX_TABS, type Sharing, type Tabs } from '../browser/tabs.ts';
import { Documents } from '../documents/documents.ts';
import { FileTexts } from '../files/file-texts.ts';
import { Downloads, Uploads } from '../files/transfers.ts';
import { InputDevice } from '../input/input-device.ts';
import { namesApple, platformOf } from '../input/platform.ts';
import { Masks } from '../masking/masks.ts';
import type { LoopbackProxy, NetworkPolicy } from '../network/network-policy.ts';
import { RequestGate } from '../network/request-gate.ts';
import { SiteAuth } from '../network/site-auth.ts';
import { Observer } from '../perception/observer.ts';
import { Refs } from '../perception/refs.ts';
import { PrivateTurn } from './private-turn.ts';

export type NativeHarness = (
  intent: string,
  turn: Turn,
  options: NativeTaskOptions,
) => Promise<RemoteBrowserActionResult>;

export type RelayedSession = Required<Pick<IRemoteBrowserDriverSession, 'OpenCdp'>>;

/** What a driver hands the CDP session. */
export interface BrowserLink {
  transport: ConnectionTransport;
  /** Resolves to the reason once the browser has gone. */
  lost: Promise<string>;
  /** A folder on this machine, which the driver deletes. */
  scratchDir: string;
  /** Only a browser on this machine has one, and only such a browser shares our disk. */
  proxy?: LoopbackProxy;
  /** For a session with no `UserAgent`. Unset: the browser's own. */
  identity?: BrowserIdentity;
  sharing?: Sharing;
  /** A named profile's. */
  cookieStore?: CookieStore;
  liveViewUrl?: () => Promise<string>;
  /** Makes what serves `NativeAIControl`. A harness in this process reaches the browser through `session`. */
  harness(session: RelayedSession, context: RemoteBrowserProviderContext): NativeHarness;
}

/**
 * State that passes from a lost browser to its replacement. The counts keep refs and download ids from being reused.
 */
interface Carryover {
  cookies: Cookies | undefined;
  refs: number;
  downloads: number;
}

/** The parts of one session's browser that actions work with. */
export class Browser {
  readonly cookies: CookieCopy;
  readonly downloads: Downloads;
  readonly documents: Documents;
  readonly uploads: Uploads;
  readonly fileTexts: FileTexts;
  readonly auth: SiteAuth;
  readonly gate: RequestGate;
  readonly masks: Masks;
  readonly privateTurn: PrivateTurn;
  readonly device = new InputDevice();
  readonly refs = new Refs();
  readonly observer = new Observer(this.refs);

  constructor(
    readonly tabs: Tabs,
    private readonly link: BrowserLink,
    readonly context: RemoteBrowserProviderContext,
    readonly policy: NetworkPolicy,
  ) {
    const { DownloadsDir, UploadDir } = context.Options;
    const { connection, changes, notices } = tabs;
    const { scratchDir, proxy, cookieStore } = link;
    this.cookies = new CookieCopy(tabs, cookieStore);
    this.masks = new Masks(tabs, context.Secrets);
    this.privateTurn = new PrivateTurn(tabs, changes);
    notices.filter = (notice) =>
      this.privateTurn.participantID
        ? undefined
        : maskStrings(notice, this.masks.mask, /^(kind|topic|request|change|tool|method|State|DownloadID)$/);
    // Only a developer's own agent, on this machine, has a use for a file's path.
    const showsPaths = context.Options.AllowLoopbackOnPurpose === true && DownloadsDir !== undefined;
    const folder = DownloadsDir ? join(DownloadsDir, context.SessionID) : join(scratchDir, 'downloads');
    this.downloads = new Downloads(connection, folder, {
      mask: this.masks.mask,
      privateTo: () => this.privateTurn.participantID,
      onLimit: (reason) => notices.add({ kind: 'limit', reason }),
      onChange: ({ path, privateTo, startedAt: _startedAt, ...download }) => {
        if (!privateTo)
          notices.keep({ kind: 'download', download, path: showsPaths ? path : undefined }, download.DownloadID);
        this.report({ Type: 'download', Download: download, Path: path, PrivateTo: privateTo });
        changes.announce();
      },
    });
    this.uploads = new Uploads(scratchDir, this.downloads, UploadDir, proxy !== undefined);
    this.fileTexts = new FileTexts(changes.announce);
    this.auth = new SiteAuth(tabs, context);
    this.documents = new Documents(tabs, this.downloads, policy, {
      isRemote: !proxy,
      hasTabs: context.Features.MultiTab === true,
      isIntended: (url): boolean => url === this.gate.intendedUrl,
      onWorkerResponse: (url) => this.gate.noteWorker(url),
    });
    this.gate = new RequestGate(tabs, this, this.auth, proxy !== undefined, this.documents);
  }

  get carryover(): Carryover {
    return { cookies: this.cookies.cookies, refs: this.refs.count, downloads: this.downloads.count };
  }

  /** Applies the session's settings, and only then lets traffic through the proxy. */
  async start(): Promise<void> {
    const { tabs, link, context } = this;
    const carried = context.Carryover as Carryover | undefined;
    this.refs.count = carried?.refs ?? 0;
    this.downloads.count = carried?.downloads ?? 0;
    // Where we have only tabs, cookies and downloads belong to the browser's owner.
    const hasOnlyTabs = link.sharing === 'own-tabs';
    await Promise.all([
      this.gate.start(),
      hasOnlyTabs ? undefined : this.cookies.start(carried?.cookies),
      hasOnlyTabs ? undefined : this.downloads.start({ deny: !link.proxy, browserContextId: tabs.contextId }),
      tabs.resize(context.Options.Viewport ?? DEFAULT_VIEWPORT),
      tabs.emulation.start(context.Options),

      this.#learnPlatform(),
    ]);
    if (link.proxy) link.proxy.rules = this;
  }

  /** Starts loading an address that the policy allows in the active tab. */
  navigate(url: string): Promise<Protocol.Page.NavigateResponse> {
    return this.#leaveFor(url).send('Page.navigate', { url });
  }

  /** The active tab's pages before and after its own. The blank one that it began with does not count. */
  async history(): Promise<Record<'back' | 'forward', Protocol.Page.NavigationEntry | undefined>> {
    await this.privateTurn.forgotten;
    const { currentIndex, entries } = await this.tabs.active.history();
    const back = entries[currentIndex - 1];
    return {
      back: currentIndex === 1 && back?.url === 'about:blank' ? undefined : back,
      forward: entries[currentIndex + 1],
    };
  }

  goTo({ id, url }: Protocol.Page.NavigationEntry): Promise<void> {
    return this.#leaveFor(url).send('Page.navigateToHistoryEntry', { entryId: id });
  }

  /** For a form's answer, this only opens the question whether to send it again. */
  reload(): Promise<void> {
    const { url, resubmits } = this.tabs.active;
    this.#leaveFor(url);
    return resubmits.reload(url);
  }

  resize(Viewport: Viewport): Promise<void> {
    const resized = this.tabs.resize(Viewport);
    this.report({ Type: 'viewport', Viewport });
    return resized;
  }

  require(feature: RemoteBrowserFeature): void {
    requireFeature(this.context.Features, feature, this.context.ProviderName);
  }

  /** Throws unless another tab may be opened. */
  requireRoomForTab(): void {
    this.require('MultiTab');
    if (this.tabs.everyTab.length >= MAX_TABS)
      throw new ActionError('too-many', say`${MAX_TABS} tabs are open. Close one${hint` with ${toolFor('tabs')}`}.`);
  }

  onBlocked(host: string, reason: Message): void {
    if (this.tabs.notices.blocked(host, reason) && !this.privateTurn.hasLingered)
      this.report({ Type: 'blocked', Host: host, Reason: renderMessage(reason) });
  }

  report(event: DriverEvent): void {
    this.context.Report(event);
  }

  /** Our own Chrome may have been launched with the session's user agent, but it runs where we do. */
  async #learnPlatform(): Promise<void> {
    const runsOnMac = this.link.proxy
      ? process.platform === 'darwin'
      : namesApple((await this.tabs.connection.send('Browser.getVersion')).userAgent);
    this.device.platform = platformOf(runsOnMac, this.context.Options.UserAgent);
  }

  #leaveFor(url: string): CDPSession {
    const { session, frames } = this.tabs.active;
    this.gate.intendedUrl = url.replace(/#.*/s, '');
    this.tabs.notices.refusal = undefined;
    // A script in an endless loop would block a navigation within the same site, which shares its process.
    if (frames.main?.overdue) session.send('Runtime.terminateExecution').catch(ignore);
    return session;
  }
}
