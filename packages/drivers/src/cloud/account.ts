import {
  DEFAULT_VIEWPORT,
  KEY_VARIABLES,
  WheelhouseError,
  messageOf,
  type CloudProviderName,
  type RemoteBrowserProviderContext,
} from '@wheelhouse/base';
import { z } from 'zod';
import { parseConfiguration } from '../harnesses/stagehand.ts';
import { CdpRemoteBrowserProvider, type AcquiredBrowser } from '../remote/cdp-provider.ts';
import { statusOf, withRetries } from '../remote/retries.ts';

const settings = {
  ApiKey: z.string().trim().min(1).optional(),
  BaseUrl: z.url().optional(),
  /** The longest that the vendors' smallest plans allow. */
  LifetimeMinutes: z.int().min(1).max(1440).default(15),
  /** Passed to the vendor as it is, for its region, proxies, stealth and the like. */
  SessionOptions: z.record(z.string(), z.unknown()).default({}),
};

export interface Account {
  apiKey: string;
  baseUrl: string | undefined;
  minutes: number;
  extra: Record<string, unknown>;
}

export type WindowSize = { width: number; height: number };

/** A driver for a vendor that rents out browsers. It says only how that vendor creates and stops one. */
export abstract class CloudProvider extends CdpRemoteBrowserProvider {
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

export function withQuery(address: string, query: Record<string, string>): string {
  const url = new URL(address);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url.href;
}
