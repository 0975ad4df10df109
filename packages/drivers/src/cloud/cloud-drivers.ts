import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { HyperbrowserClient } from '@hyperbrowser/sdk';
import {
  DEFAULT_VIEWPORT,
  KEY_VARIABLES,
  WheelhouseError,
  ignore,
  messageOf,
  unlessAborted,
  type CloudProviderName,
  type RemoteBrowserProviderContext,
} from '@wheelhouse/base';
import type { NativeHarness } from '@wheelhouse/cdp';
import { z } from 'zod';
import { parseConfiguration } from '../harnesses/stagehand.ts';
import {
  CdpRemoteBrowserProvider,
  starting,
  statusOf,
  withRetries,
  type AcquiredBrowser,
} from '../remote/cdp-provider.ts';

const settings = {
  ApiKey: z.string().trim().min(1).optional(),
  BaseUrl: z.url().optional(),
  /** The longest that the vendors' smallest plans allow. */
  LifetimeMinutes: z.int().min(1).max(1440).default(15),
  /** Passed to the vendor as it is, for its region, proxies, stealth and the like. */
  SessionOptions: z.record(z.string(), z.unknown()).default({}),
};

interface Account {
  apiKey: string;
  baseUrl: string | undefined;
  minutes: number;
  extra: Record<string, unknown>;
}

type WindowSize = { width: number; height: number };

/** A driver for a vendor that rents out browsers. It says only how that vendor creates and stops one. */
abstract class CloudProvider extends CdpRemoteBrowserProvider {
  protected abstract readonly vendor: CloudProviderName;
  protected readonly maxMinutes: number = Infinity;

  /** Sets `Receipt` to the browser's id, unless disconnecting is enough to end it. */
  protected abstract create(account: Account, size: WindowSize): Promise<AcquiredBrowser>;

  protected stop?(account: Account, id: string): Promise<unknown>;

  protected async AcquireSession(context: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const { Configuration, Options, Secrets } = context;
    const account = this.#accountIn(Configuration);
    if (account.minutes > this.maxMinutes)
      throw new WheelhouseError('bad-input', `${this.vendor} allows a LifetimeMinutes of at most ${this.maxMinutes}.`);
    Secrets.Protect('key', account.apiKey);
    const { Width: width, Height: height } = Options.Viewport ?? DEFAULT_VIEWPORT;
    const ExpiresAt = Date.now() + account.minutes * 60_000;
    const { Backend, ...endpoint } = await this.create(account, { width, height });
    return { ...endpoint, ExpiresAt, Backend: { ...Backend, Release: () => this.release(account) } };
  }

  /** It runs outside any session, so no redactor would hide the key in the vendor's error. */
  override async ReleaseAbandoned(receipt: string, configuration: Record<string, unknown>): Promise<void> {
    const account = this.#accountIn(configuration);
    await this.release(account, receipt).catch((error: unknown) => {
      const said = messageOf(error).replaceAll(account.apiKey, '{{key}}');
      throw new WheelhouseError('unavailable', `${this.vendor} said: ${said}`);
    });
  }

  /** A browser that the vendor does not know needs no release. */
  protected async release(account: Account, id = this.Receipt): Promise<void> {
    await withRetries(async () => id && this.stop?.(account, id)).catch((error: unknown) => {
      if (statusOf(error) !== 404) throw error;
    });
  }

  #accountIn(configuration: Record<string, unknown>): Account {
    const { vendor } = this;
    const given = parseConfiguration(settings, configuration, vendor);
    const apiKey = given.ApiKey ?? process.env[KEY_VARIABLES[vendor]]?.trim();
    if (!apiKey) throw new WheelhouseError('bad-input', `${vendor} has no key. Set ${KEY_VARIABLES[vendor]}.`);
    const baseUrl = given.BaseUrl ?? (process.env[`${vendor.toUpperCase()}_BASE_URL`] || undefined);
    return { apiKey, baseUrl, minutes: given.LifetimeMinutes, extra: given.SessionOptions };
  }
}

function withQuery(address: string, query: Record<string, string>): string {
  const url = new URL(address);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url.href;
}

/** Both are on by default, and would hold whatever is typed, in a private turn too. */
const KEEP_NOTHING = { recordSession: false, logSession: false };

async function browserbaseSessions({ apiKey, baseUrl }: Account) {
  const { Browserbase } = await import('@browserbasehq/sdk');
  return new Browserbase({ apiKey, baseURL: baseUrl, maxRetries: 0 }).sessions;
}

export class BrowserbaseRemoteBrowser extends CloudProvider {
  protected readonly vendor = 'Browserbase';
  protected override readonly maxMinutes = 360;

  protected async create(account: Account, size: WindowSize): Promise<AcquiredBrowser> {
    const { minutes, extra } = account;
    const sessions = await browserbaseSessions(account);
    const { id, connectUrl } = await starting(() =>
      sessions.create({
        projectId: process.env.BROWSERBASE_PROJECT_ID || undefined,
        ...extra,
        api_timeout: minutes * 60,
        browserSettings: { viewport: size, ...KEEP_NOTHING, ...(extra.browserSettings as object | undefined) },
        // So that it ends with our connection, even if this process dies.
        keepAlive: false,
      }),
    );
    this.Receipt = id;
    const GetLiveViewUrl = async () => (await withRetries(() => sessions.debug(id))).debuggerFullscreenUrl;
    return { CdpEndpoint: connectUrl, Backend: { GetLiveViewUrl } };
  }

  protected override async stop(account: Account, id: string): Promise<unknown> {
    return (await browserbaseSessions(account)).update(id, { status: 'REQUEST_RELEASE' });
  }
}

async function steelSessions({ apiKey, baseUrl }: Account) {
  const { Steel } = await import('steel-sdk');
  return new Steel({ steelAPIKey: apiKey, baseURL: baseUrl, maxRetries: 0 }).sessions;
}

export class SteelRemoteBrowser extends CloudProvider {
  protected readonly vendor = 'Steel';

  protected async create(account: Account, size: WindowSize): Promise<AcquiredBrowser> {
    const { apiKey, minutes, extra } = account;
    const sessions = await steelSessions(account);
    // Its browsers outlive their connection. With an id of our own, asking twice starts one, and one whose reply was
    // lost can still be released.
    const sessionId = (this.Receipt = randomUUID());
    const { id, websocketUrl, debugUrl } = await withRetries(() =>
      sessions.create({ ...extra, sessionId, timeout: minutes * 60_000, dimensions: size }),
    ).catch(async (error: unknown) => {
      const wasRefused = [401, 403, 429].includes(statusOf(error) ?? 0);
      if (!wasRefused) await this.release(account).catch(ignore);
      throw error;
    });
    this.Receipt = id;
    return { CdpEndpoint: withQuery(websocketUrl, { apiKey }), Backend: { GetLiveViewUrl: async () => debugUrl } };
  }

  protected override async stop(account: Account, id: string): Promise<unknown> {
    return (await steelSessions(account)).release(id);
  }
}

const BROWSERLESS_URL = 'wss://production-sfo.browserless.io';

/** Connecting starts the browser, and disconnecting ends it, so there is nothing else to release. */
export class BrowserlessRemoteBrowser extends CloudProvider {
  protected readonly vendor = 'Browserless';

  protected async create({ apiKey, baseUrl = BROWSERLESS_URL, minutes, extra }: Account): Promise<AcquiredBrowser> {
    const options = Object.entries(extra).map(
      ([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)] as const,
    );
    const query = { ...Object.fromEntries(options), token: apiKey, timeout: String(minutes * 60_000) };
    return { CdpEndpoint: withQuery(baseUrl.replace(/^http/i, 'ws'), query) };
  }
}

async function hyperbrowserClient({ apiKey, baseUrl }: Account) {
  const { HyperbrowserClient } = await import('@hyperbrowser/sdk');
  // It appends its paths as text.
  return new HyperbrowserClient({ apiKey, baseUrl: baseUrl?.replace(/\/$/, '') });
}

export class HyperbrowserRemoteBrowser extends CloudProvider {
  protected readonly vendor = 'Hyperbrowser';

  protected async create(account: Account, size: WindowSize): Promise<AcquiredBrowser> {
    const { minutes, extra } = account;
    const client = await hyperbrowserClient(account);
    // It records by default, a private turn too. Its video, if that is asked for, needs the recording.
    const keepNothing = { enableWebRecording: extra.enableVideoWebRecording === true, enableLogCapture: false };
    const { id, wsEndpoint } = await starting(() =>
      client.sessions.create({ ...keepNothing, ...extra, timeoutMinutes: minutes, screen: size }),
    );
    this.Receipt = id;
    const Backend = {
      // Its links expire, so each is fetched when it is wanted.
      GetLiveViewUrl: async () => (await withRetries(() => client.sessions.get(id))).liveUrl ?? '',
      InvokeNativeAIControl: hyperAgentHarness(client, id),
    };
    return { CdpEndpoint: wsEndpoint, Backend };
  }

  protected override async stop(account: Account, id: string): Promise<unknown> {
    return (await hyperbrowserClient(account)).sessions.stop(id);
  }
}

const POLL_MS = 1000;
const STOPPING_POLL_MS = 250;

const STOP_TIMEOUT_MS = 30_000;

const isOver = (status: string) => ['completed', 'failed', 'stopped'].includes(status);

/** It runs at the vendor, beyond the arbiter's reach, so a takeover asks it to stop and waits until it has. */
function hyperAgentHarness({ agents: { hyperAgent } }: HyperbrowserClient, sessionId: string): NativeHarness {
  async function stop(jobId: string): Promise<string> {
    const deadline = performance.now() + STOP_TIMEOUT_MS;
    let accepted = false;
    while (performance.now() < deadline) {
      accepted ||= await hyperAgent.stop(jobId).then(
        () => true,
        () => false,
      );
      const state = await hyperAgent.getStatus(jobId).catch(ignore);
      if (state && isOver(state.status)) return 'Hyperbrowser has confirmed that its agent stopped.';
      await setTimeout(STOPPING_POLL_MS);
    }
    return 'Hyperbrowser has not confirmed that its agent stopped. If the page keeps changing, end the session.';
  }

  return async (task, { Signal }, { MaxSteps, OnProgress }) => {
    Signal.throwIfAborted();
    const { jobId } = await starting(() =>
      hyperAgent.start({ task, sessionId, keepBrowserOpen: true, maxSteps: MaxSteps }),
    );
    try {
      for (let told = 0; ; await setTimeout(POLL_MS, undefined, { signal: Signal })) {
        Signal.throwIfAborted();
        const { status, data, error, metadata } = await unlessAborted(Signal, () =>
          withRetries(() => hyperAgent.get(jobId)),
        );
        const count = Math.max(data?.steps.length ?? 0, metadata?.numTaskStepsCompleted ?? 0);
        while (told < count)
          OnProgress?.({ Message: data?.steps[told]?.agentOutput.thoughts || 'Took a step', Step: ++told });
        if (isOver(status))
          return {
            Success: status === 'completed',
            Detail: data?.finalResult ?? error ?? `The task ended as ${status}.`,
          };
      }
    } catch (error) {
      return { Success: false, Detail: `${Signal.aborted ? '' : `${messageOf(error)} `}${await stop(jobId)}` };
    }
  };
}
