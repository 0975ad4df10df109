import { setTimeout } from 'node:timers/promises';
import {
  BaseRemoteBrowserProvider,
  MAX_RETRY_WAIT_MS,
  TIMED_OUT,
  WheelhouseError,
  ignore,
  messageOf,
  retryAfterMs,
  within,
  type IRemoteBrowserDriverSession,
  type RemoteBrowserProviderContext,
} from '@wheelhouse/base';
import { NetworkPolicy, type NativeHarness, type Sharing } from '@wheelhouse/cdp';
import pRetry from 'p-retry';
import { z } from 'zod';
import { parseConfiguration, stagehandHarness } from '../harnesses/stagehand.ts';
import { makeScratchDir, removeScratchDir } from '../scratch.ts';

/** Some vendors close a connection that has carried no command for minutes. */
const KEEP_ALIVE_MS = 30_000;
const ANSWER_TIMEOUT_MS = 20_000;
const EXPIRY_SLACK_MS = 60_000;
const MIN_KEY_LENGTH = 8;
const KEY_PARAMETER = /key|token|secret|auth|sig/i;

/** What a driver can do for a browser besides connecting to it. */
export interface BrowserBackend {
  /** Called exactly once, also when connecting failed. */
  Release?(): Promise<unknown>;
  GetLiveViewUrl?(): Promise<string>;
  InvokeNativeAIControl?: NativeHarness;
}

export interface AcquiredBrowser {
  /** An `http` or `ws` address. Its query, and `Headers`, are kept out of errors and logs. */
  CdpEndpoint: string;
  Headers?: Record<string, string>;
  Backend?: BrowserBackend;
  /** For a Chrome that others use too. */
  Sharing?: Sharing;
  /** When the vendor will end it, in milliseconds since the epoch. */
  ExpiresAt?: number;
}

/** A driver for a Chrome on another machine. It only acquires the browser and says how to release it. */
export abstract class CdpRemoteBrowserProvider extends BaseRemoteBrowserProvider {
  #backend: BrowserBackend | undefined;
  readonly #closers: (() => unknown)[] = [];

  protected abstract AcquireSession(context: RemoteBrowserProviderContext): Promise<AcquiredBrowser>;

  async Connect(context: RemoteBrowserProviderContext): Promise<IRemoteBrowserDriverSession> {
    const { StrictNetwork, Proxy, DefaultProxy } = context.Options;
    if (StrictNetwork || Proxy || DefaultProxy) {
      throw new WheelhouseError(
        'bad-input',
        `${StrictNetwork ? 'StrictNetwork' : 'Proxy'} cannot be enforced on ${context.ProviderName}, whose traffic does not pass this machine. Use Self-Hosted Chrome.`,
      );
    }
    const policy = new NetworkPolicy(context.Options);
    try {
      const acquired = await this.AcquireSession(context);
      this.#backend = acquired.Backend;
      if (acquired.Sharing === 'own-tabs' && context.Options.Geolocation) {
        throw new WheelhouseError(
          'bad-input',
          "Geolocation would let the browser's other tabs read its real position. Turn ShareCookies off.",
        );
      }
      return await this.#attach(acquired, context, policy);
    } catch (error) {
      throw explain(error, context, 'gave no browser');
    }
  }

  async Disconnect(): Promise<void> {
    const backend = this.#backend;
    this.#backend = undefined;
    try {
      await backend?.Release?.();
    } catch (error) {
      throw this.Context
        ? explain(error, this.Context, 'did not release a browser, which may be billed until it expires')
        : error;
    } finally {
      for (const close of this.#closers.splice(0)) await close();
    }
  }

  async #attach(
    acquired: AcquiredBrowser,
    context: RemoteBrowserProviderContext,
    policy: NetworkPolicy,
  ): Promise<IRemoteBrowserDriverSession> {
    const { CdpEndpoint, Headers = {}, Backend, Sharing, ExpiresAt = Infinity } = acquired;
    const [{ openRemoteSocket, parseEndpoint }, { CdpSession }] = await Promise.all([
      import('./remote-socket.ts'),
      import('@wheelhouse/cdp/session'),
    ]);
    const endpoint = parseEndpoint(CdpEndpoint);
    const queryKeys = [...endpoint.searchParams].filter(([name]) => KEY_PARAMETER.test(name)).map(([, value]) => value);
    const headerKeys = Object.values(Headers).map((value) => value.replace(/^\w+ /, ''));
    for (const key of [...queryKeys, endpoint.password, ...headerKeys])
      if (key.length >= MIN_KEY_LENGTH) context.Secrets.Protect('key', key);
    const { socket, transport } = await starting(() => openRemoteSocket(endpoint, Headers));
    this.#closers.push(() => socket.terminate());
    const lost = new Promise((resolve) => socket.once('close', resolve)).then(() =>
      Date.now() > ExpiresAt - EXPIRY_SLACK_MS
        ? `${context.ProviderName} ended the browser at the end of its lifetime. Raise LifetimeMinutes in its Configuration.`
        : `The connection to ${context.ProviderName} was lost.`,
    );
    const scratchDir = makeScratchDir();
    this.#closers.push(() => removeScratchDir(scratchDir));
    const liveViewUrl = Backend?.GetLiveViewUrl?.bind(Backend);
    const native = Backend?.InvokeNativeAIControl?.bind(Backend);
    const harness = native ? () => native : stagehandHarness;
    const session = await CdpSession.attach({ transport, lost, scratchDir, sharing: Sharing, liveViewUrl, harness });
    const ping = async () => {
      const answer = await within(session.connection.send('Browser.getVersion'), ANSWER_TIMEOUT_MS).catch(ignore);
      if (answer === TIMED_OUT) socket.terminate();
    };
    const heartbeat = setInterval(() => void ping(), KEEP_ALIVE_MS);
    this.#closers.push(() => clearInterval(heartbeat));
    await session.claim(context, policy);
    return session;
  }
}

/** Words a vendor's error. It drops the cause, which may quote an address with a key in it. */
function explain(
  error: unknown,
  { ProviderName, Secrets }: RemoteBrowserProviderContext,
  what: string,
): WheelhouseError {
  if (error instanceof WheelhouseError) return new WheelhouseError(error.Code, Secrets.Redact(error.message));
  const [status, { cause }] = [statusOf(error), Object(error) as Error];
  const said = Secrets.Redact(messageOf(error) + (cause && !status ? ` (${messageOf(cause)})` : '')).slice(0, 500);
  const remedy =
    status === 401 || status === 403
      ? 'It refused the key. Check that it is set, and current.'
      : status === 429
        ? 'The account is at its limit of browsers or requests. End a session, or try again shortly.'
        : "Check the provider's Configuration, and that it can be reached.";
  return new WheelhouseError(
    status === 429 ? 'too-many' : 'unavailable',
    `${ProviderName} ${what}. ${remedy} It said: ${said}`,
  );
}

const settings = {
  CdpEndpoint: z.string().trim().min(1).optional(),
  Headers: z.record(z.string(), z.string()).optional(),
  /** Opens its tabs beside the browser's own, signed in as they are. Otherwise it starts with no cookies. */
  ShareCookies: z.boolean().optional(),
};

/** A Chrome that somebody else runs. Tabs that the session did not open are left alone. */
export class RemoteChromeBrowser extends CdpRemoteBrowserProvider {
  protected async AcquireSession({ Configuration }: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const given = parseConfiguration(settings, Configuration, 'Remote Chrome');
    const { CdpEndpoint = process.env.WHEELHOUSE_CDP_ENDPOINT, Headers, ShareCookies } = given;
    if (!CdpEndpoint) {
      throw new WheelhouseError(
        'bad-input',
        'Remote Chrome has no endpoint. Set WHEELHOUSE_CDP_ENDPOINT, or CdpEndpoint in its Configuration.',
      );
    }
    return { CdpEndpoint, Headers, Sharing: ShareCookies ? 'own-tabs' : 'own-context' };
  }
}

// The SDKs' own retries are off: they repeat a request that may have started a billed browser, and wait for as long as
// they are told. Hyperbrowser's has none.

const MAX_RETRIES = 2;
const FIRST_WAIT_MS = 500;

interface VendorError {
  status?: number;
  statusCode?: number;
  headers?: Record<string, string>;
}

/** Undefined if no reply came. */
export function statusOf(error: unknown): number | undefined {
  const { status, statusCode } = Object(error) as VendorError;
  return status ?? statusCode;
}

const isTransient = (status: number | undefined) =>
  status === undefined || status === 408 || status === 429 || status >= 500;

/** For a call that does no harm when it is made twice. */
export const withRetries = <T>(call: () => Promise<T>, isWorthRetrying = isTransient): Promise<T> =>
  pRetry(call, {
    retries: MAX_RETRIES,
    minTimeout: 0,
    async shouldRetry({ error, retriesConsumed }) {
      const wait =
        retryAfterMs(new Headers({ ...(error as VendorError).headers })) ?? FIRST_WAIT_MS * 2 ** retriesConsumed;
      return wait <= MAX_RETRY_WAIT_MS && isWorthRetrying(statusOf(error)) && setTimeout(wait, true);
    },
  });

/**
 * For a call that starts something. Only a 429 is retried: after any other failure, the browser or task may exist
 * already.
 */
export const starting = <T>(call: () => Promise<T>): Promise<T> => withRetries(call, (status) => status === 429);
