import type { Turn, NativeTaskOptions, RemoteBrowserActionResult } from '@wheelhouse/base';
import type { ConnectionTransport } from 'puppeteer-core';
import type { LoopbackProxy } from '../network/loopback-proxy.ts';
import type { CookieStore } from './cookie-copy.ts';

/** In a Chrome that others use too, a session keeps to a browser context of its own, or to its own tabs. */
export type Sharing = 'own-context' | 'own-tabs';

export type NativeHarness = (
  intent: string,
  turn: Turn,
  options: NativeTaskOptions,
) => Promise<RemoteBrowserActionResult>;

/** What a driver hands the CDP session. */
export interface BrowserLink {
  transport: ConnectionTransport;
  /** Resolves to the reason once the browser has gone. */
  lost: Promise<string>;
  /** A folder on this machine, which the driver deletes. */
  scratchDir: string;
  /** Only a browser on this machine has one, and only such a browser shares our disk. */
  proxy?: LoopbackProxy;
  sharing?: Sharing;
  /** A named profile's. */
  cookieStore?: CookieStore;
  liveViewUrl?: () => Promise<string>;
  /** The vendor's own. Without one, `NativeAIControl` means Stagehand. */
  harness?: NativeHarness;
}
