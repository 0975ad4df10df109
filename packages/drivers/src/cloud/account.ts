import {
  DEFAULT_VIEWPORT,
  KEY_VARIABLES,
  WheelhouseError,
  messageOf,
  parseInput,
  type CloudProviderName,
  type RemoteBrowserProviderContext,
} from '@wheelhouse/base';
import { z } from 'zod';
import { harnessSettingsSchema } from '../harnesses/stagehand.ts';

const configurationSchema = harnessSettingsSchema.extend({
  ApiKey: z.string().trim().min(1).optional(),
  BaseUrl: z.url().optional(),
  /** The longest that the vendors' smallest plans allow. */
  LifetimeMinutes: z.int().min(1).max(1440).default(15),
  /** Passed to the vendor as it is, for its region, proxies, stealth and the like. */
  SessionOptions: z.record(z.string(), z.unknown()).default({}),
});

export interface Access {
  apiKey: string;
  baseUrl: string | undefined;
}

export interface Account extends Access {
  minutes: number;
  ExpiresAt: number;
  size: { width: number; height: number };
  extra: Record<string, unknown>;
}

function settingsFor(vendor: CloudProviderName, configuration: Record<string, unknown>) {
  const given = parseInput(configurationSchema, configuration, `Configuration for ${vendor}`);
  const apiKey = given.ApiKey ?? process.env[KEY_VARIABLES[vendor]]?.trim();
  if (!apiKey) throw new WheelhouseError('bad-input', `${vendor} has no key. Set ${KEY_VARIABLES[vendor]}.`);
  return { given, apiKey, baseUrl: given.BaseUrl ?? (process.env[`${vendor.toUpperCase()}_BASE_URL`] || undefined) };
}

/** Calls a vendor outside any session, and so without a session's redactor. */
export async function withAccess(
  vendor: CloudProviderName,
  configuration: Record<string, unknown>,
  call: (access: Access) => Promise<unknown>,
): Promise<void> {
  const access = settingsFor(vendor, configuration);
  await call(access).catch((error: unknown) => {
    throw new WheelhouseError(
      'unavailable',
      `${vendor} said: ${messageOf(error).replaceAll(access.apiKey, '{{key}}')}`,
    );
  });
}

/** What every cloud driver needs to ask for a browser. */
export function accountFor(
  vendor: CloudProviderName,
  { Configuration, Options, Secrets }: RemoteBrowserProviderContext,
  longestMinutes = Infinity,
): Account {
  const { given, apiKey, baseUrl } = settingsFor(vendor, Configuration);
  if (given.LifetimeMinutes > longestMinutes)
    throw new WheelhouseError('bad-input', `${vendor} allows a LifetimeMinutes of at most ${longestMinutes}.`);
  Secrets.Protect('key', apiKey);
  const { Width: width, Height: height } = Options.Viewport ?? DEFAULT_VIEWPORT;
  return {
    apiKey,
    baseUrl,
    minutes: given.LifetimeMinutes,
    ExpiresAt: Date.now() + given.LifetimeMinutes * 60_000,
    size: { width, height },
    extra: given.SessionOptions,
  };
}

export function withQuery(address: string, query: Record<string, string>): string {
  const url = new URL(address);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url.href;
}
