import type {
  IRemoteBrowserDriverSession,
  NativeTaskOptions,
  RemoteBrowserActionResult,
  RemoteBrowserProviderContext,
  Turn,
} from '@wheelhouse/base';
import type { ConnectionTransport } from 'puppeteer-core';
import type { CookieStore } from '../browser/cookie-copy.ts';
import type { Sharing } from '../browser/tabs.ts';
import type { LoopbackProxy } from '../network/loopback-proxy.ts';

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
  sharing?: Sharing;
  /** A named profile's. */
  cookieStore?: CookieStore;
  liveViewUrl?: () => Promise<string>;
  /** Makes what serves `NativeAIControl`. A harness in this process reaches the browser through `session`. */
  harness(session: RelayedSession, context: RemoteBrowserProviderContext): NativeHarness;
}
