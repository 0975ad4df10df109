import { join } from 'node:path';
import type { DriverEvent, RemoteBrowserProviderContext } from '@wheelhouse/base';
import { SiteAuth } from '../network/site-auth.ts';
import type { Connection } from '../browser/connection.ts';
import type { Cookies } from '../browser/cookie-copy.ts';
import type { BrowserLink } from './link.ts';
import type { Tabs } from '../browser/tabs.ts';
import type { Changes } from '../browser/changes.ts';
import { Downloads } from '../files/downloads.ts';
import { Uploads } from '../files/uploads.ts';
import { InputDevice } from '../input/input-device.ts';
import type { NetworkPolicy } from '../network/network-policy.ts';
import { RequestGate } from '../network/request-gate.ts';
import type { Happenings } from './notices.ts';
import { Observer } from '../perception/observer.ts';
import { Refs } from '../perception/refs.ts';
import { Masks } from '../secrets/masks.ts';

/** What exists of a browser before any session has claimed it. */
export interface Attachment {
  connection: Connection;
  changes: Changes;
  tabs: Tabs;
  happenings: Happenings;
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
  readonly happenings: Happenings;
  readonly downloads: Downloads;
  readonly uploads: Uploads;
  readonly auth: SiteAuth;
  readonly gate: RequestGate;
  readonly masks: Masks;
  readonly device = new InputDevice();
  readonly refs = new Refs();
  readonly observer = new Observer(this.refs);

  constructor(
    { connection, changes, tabs, happenings, link: { scratchDir, proxy } }: Attachment,
    readonly context: RemoteBrowserProviderContext,
    readonly policy: NetworkPolicy,
  ) {
    const { DownloadsDir, UploadDir } = context.Options;
    this.connection = connection;
    this.changes = changes;
    this.tabs = tabs;
    this.happenings = happenings;
    happenings.showsPaths = context.Options.AllowLoopbackOnPurpose === true && DownloadsDir !== undefined;
    const folder = DownloadsDir ? join(DownloadsDir, context.SessionID) : join(scratchDir, 'downloads');
    this.downloads = new Downloads(
      connection,
      folder,
      (text) => happenings.notice(text),
      ({ path, startedAt: _startedAt, ...download }) => {
        happenings.download(download, path);
        this.report({ Type: 'download', Download: download, Path: path });
        changes.announce();
      },
    );
    this.refs.count = carryoverOf(context)?.refs ?? 0;
    this.downloads.count = carryoverOf(context)?.downloads ?? 0;
    this.uploads = new Uploads(scratchDir, this.downloads, UploadDir, proxy !== undefined);
    this.auth = new SiteAuth(connection, tabs, context, (text) => happenings.authTrouble(text));
    this.gate = new RequestGate(connection, tabs, this, this.auth, proxy !== undefined);
    this.masks = new Masks(tabs, context.Secrets);
  }

  onBlocked(host: string, reason: string): void {
    if (this.happenings.blocked(host, reason)) this.report({ Type: 'blocked', Host: host, Reason: reason });
  }

  report(event: DriverEvent): void {
    this.context.Report(event);
  }
}
