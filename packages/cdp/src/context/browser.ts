import { join } from 'node:path';
import {
  ActionError,
  hint,
  ignore,
  maskStrings,
  renderMessage,
  requireFeature,
  say,
  toolFor,
  type DriverEvent,
  type Message,
  type RemoteBrowserProviderContext,
  type Viewport,
} from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import type { Changes } from '../browser/changes.ts';
import { afterHandover, type CDPSession, type Connection } from '../browser/connection.ts';
import type { Cookies } from '../browser/cookie-copy.ts';
import { MAX_TABS, type Tabs } from '../browser/tabs.ts';
import { Downloads } from '../files/downloads.ts';
import { Uploads } from '../files/uploads.ts';
import { InputDevice } from '../input/input-device.ts';
import { Masks } from '../masking/masks.ts';
import type { NetworkPolicy } from '../network/network-policy.ts';
import { RequestGate } from '../network/request-gate.ts';
import { SiteAuth } from '../network/site-auth.ts';
import { Observer } from '../perception/observer.ts';
import { Refs } from '../perception/refs.ts';
import type { BrowserLink } from './link.ts';
import type { Notices } from './notices.ts';
import { PrivateTurn } from './private-turn.ts';

/** What exists of a browser before any session has claimed it. */
export interface Attachment {
  connection: Connection;
  changes: Changes;
  tabs: Tabs;
  notices: Notices;
  link: BrowserLink;
}

/** What a lost browser leaves its replacement. The counts keep old refs and download ids from meaning new things. */
export interface Carryover {
  cookies: Cookies | undefined;
  refs: number;
  downloads: number;
}

export const carryoverOf = (context: RemoteBrowserProviderContext) => context.Carryover as Carryover | undefined;

/** The parts of one session's browser that actions work with. */
export class Browser {
  readonly connection: Connection;
  readonly changes: Changes;
  readonly tabs: Tabs;
  readonly notices: Notices;
  readonly downloads: Downloads;
  readonly uploads: Uploads;
  readonly auth: SiteAuth;
  readonly gate: RequestGate;
  readonly masks: Masks;
  readonly privateTurn: PrivateTurn;
  readonly device = new InputDevice();
  readonly refs = new Refs();
  readonly observer = new Observer(this.refs);

  constructor(
    { connection, changes, tabs, notices, link: { scratchDir, proxy } }: Attachment,
    readonly context: RemoteBrowserProviderContext,
    readonly policy: NetworkPolicy,
  ) {
    const { DownloadsDir, UploadDir } = context.Options;
    this.connection = connection;
    this.changes = changes;
    this.tabs = tabs;
    this.notices = notices;
    this.masks = new Masks(tabs, context.Secrets);
    this.privateTurn = new PrivateTurn(tabs, changes);
    notices.filter = (notice) =>
      this.privateTurn.participantID
        ? undefined
        : maskStrings(notice, this.masks.mask, /^(kind|change|tool|method|State|DownloadID)$/);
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
    this.refs.count = carryoverOf(context)?.refs ?? 0;
    this.downloads.count = carryoverOf(context)?.downloads ?? 0;
    this.uploads = new Uploads(scratchDir, this.downloads, UploadDir, proxy !== undefined);
    this.auth = new SiteAuth(connection, tabs, context, (reason, failed) =>
      notices.add({ kind: 'auth', reason, failed }),
    );
    this.gate = new RequestGate(connection, tabs, this, this.auth, proxy !== undefined);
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

  reload(): Promise<void> {
    const session = this.#leaveFor(this.tabs.active.url);
    return afterHandover(() => session.send('Page.reload'));
  }

  resize(Viewport: Viewport): Promise<void> {
    const resized = this.tabs.resize(Viewport);
    this.report({ Type: 'viewport', Viewport });
    return resized;
  }

  /** Throws unless another tab may be opened. */
  requireRoomForTab(): void {
    requireFeature(this.context.Features, 'MultiTab', this.context.ProviderName);
    if (this.tabs.everyTab.length >= MAX_TABS)
      throw new ActionError('too-many', say`${MAX_TABS} tabs are open. Close one${hint` with ${toolFor('tabs')}`}.`);
  }

  onBlocked(host: string, reason: Message): void {
    if (this.notices.blocked(host, reason) && !this.privateTurn.hasLingered)
      this.report({ Type: 'blocked', Host: host, Reason: renderMessage(reason) });
  }

  report(event: DriverEvent): void {
    this.context.Report(event);
  }

  #leaveFor(url: string): CDPSession {
    const { session, frames } = this.tabs.active;
    this.gate.purpose = url.replace(/#.*/s, '');
    this.notices.refusal = undefined;
    // A page that is stuck in a loop would never make way for the next one from its site.
    if (frames.main?.overdue) session.send('Runtime.terminateExecution').catch(ignore);
    return session;
  }
}
