import { createRequire } from 'node:module';
import { isIP } from 'node:net';
import {
  BaseRemoteBrowserProvider,
  ClassFactory,
  KEY_VARIABLES,
  WheelhouseError,
  controlModeSchema,
  domainsOfStartUrl,
  featuresMissingFor,
  readObject,
  sessionOptionsSchema,
  type BrowserOptions,
  type ProviderDefinition,
  type RemoteBrowserControlMode,
  type RemoteBrowserEngineBase,
  type RemoteBrowserProvider,
} from '@wheelhouse/base';
import { z } from 'zod';

export const startParamsSchema = sessionOptionsSchema.extend({
  ProviderName: z.string().trim().optional(),
  DriverClass: z.string().trim().optional(),
  ControlModeOverride: controlModeSchema.optional(),
  /** Laid over the provider's own. */
  Configuration: z.record(z.string(), z.unknown()).optional(),
  /** An agent session has one browser for each `InstanceKey`; starting it again returns the same one. */
  AgentSessionID: z.string().trim().min(1).optional(),
  InstanceKey: z.string().optional(),
  ContextUser: z.unknown().optional(),
});

export type ParsedStartParams = z.infer<typeof startParamsSchema>;
export type StartRemoteBrowserSessionParams = ParsedStartParams & { contextUser?: unknown };

export function resolveActiveProvider(
  base: RemoteBrowserEngineBase,
  { ProviderName, DriverClass }: ParsedStartParams,
): RemoteBrowserProvider {
  if (Boolean(ProviderName) === Boolean(DriverClass)) {
    throw new WheelhouseError('bad-input', 'Give exactly one of ProviderName and DriverClass.');
  }
  const provider = ProviderName ? base.ProviderByName(ProviderName) : base.ProviderByDriverClass(DriverClass ?? '');
  if (!provider) {
    const field = ProviderName ? 'Name' : 'DriverClass';
    const known = base.Providers.map((row) => `"${row[field]}"`).join(', ');
    throw new WheelhouseError(
      'bad-input',
      `No provider has the ${field} "${ProviderName || DriverClass}". Use one of ${known}.`,
    );
  }
  if (provider.Status !== 'Active') {
    const key = Object.entries(KEY_VARIABLES).find(([name]) => name === provider.Name)?.[1];
    const remedy = key && !process.env[key] ? `Set ${key}.` : 'Set its Status to Active.';
    throw new WheelhouseError('bad-input', `Provider "${provider.Name}" is ${provider.Status}. ${remedy}`);
  }
  return provider;
}

export function resolveControlMode(
  provider: RemoteBrowserProvider,
  mode = provider.DefaultControlMode,
): RemoteBrowserControlMode {
  const missing = featuresMissingFor(mode, provider.SupportedFeaturesObject);
  if (missing.length === 0) return mode;
  throw new WheelhouseError(
    'bad-input',
    `Control mode ${mode} is not supported by "${provider.Name}", which lacks ${missing.join(' and ')}. Choose another ControlModeOverride or provider.`,
  );
}

export function createDriver(provider: RemoteBrowserProvider): BaseRemoteBrowserProvider {
  const driver = ClassFactory.CreateInstance(BaseRemoteBrowserProvider, provider.DriverClass);
  if (driver) return driver;
  throw new WheelhouseError(
    'bad-input',
    `No driver is registered as "${provider.DriverClass}", which provider "${provider.Name}" needs. Register it with RegisterClass.`,
  );
}

/** The host of an address, if it is written as an IP address or `localhost`, which cannot be pointed elsewhere later. */
export function literalHostsOf(url: string | undefined): string[] {
  const hosts = domainsOfStartUrl(url).map((domain) => domain.replace(/:\d+$/, ''));
  return hosts.filter((host) => host === 'localhost' || isIP(host.replace(/^\[|\]$/g, '')) !== 0);
}

function isInstalled(name: string): boolean {
  try {
    return createRequire(import.meta.url).resolve(name) !== '';
  } catch {
    return false;
  }
}

/** Activates each cloud provider that has a key. The host's own definitions come last, so that they override this. */
export function withActivation(chosen: readonly ProviderDefinition[]): ProviderDefinition[] {
  const hasOwnKey = (name: string) =>
    chosen.some(
      ({ Name, Configuration }) =>
        Name.trim().toLowerCase() === name.toLowerCase() &&
        Object.keys(readObject(Configuration, `Configuration of provider "${name}"`)).some((key) =>
          /^api_?key$/i.test(key),
        ),
    );
  const active = Object.entries(KEY_VARIABLES).filter(
    ([name, variable]) => process.env[variable]?.trim() || hasOwnKey(name),
  );
  const activated = active.map(([Name]): ProviderDefinition => {
    const hasHarness = Name === 'Browserbase' && isInstalled('@browserbasehq/stagehand');
    return { Name, Status: 'Active', ...(hasHarness && { SupportedFeatures: { NativeAIControl: true } }) };
  });
  return [...activated, ...chosen];
}

/** One driver that has already done the slow part of starting a browser. */
export class WarmSpare {
  #driver: BaseRemoteBrowserProvider | undefined;
  #closed = false;

  constructor(
    readonly provider: RemoteBrowserProvider,
    private readonly options: BrowserOptions,
  ) {}

  /** False for a session that chooses anything with which a browser is launched. */
  fits(provider: RemoteBrowserProvider, params: ParsedStartParams): boolean {
    const isAsLaunched = (name: 'UserAgent' | 'Locale') => !params[name] || params[name] === this.options[name];
    return (
      provider === this.provider &&
      !params.Configuration &&
      !params.Profile &&
      isAsLaunched('UserAgent') &&
      isAsLaunched('Locale')
    );
  }

  /** Resolves once the spare is ready. */
  async refill(): Promise<void> {
    if (this.#closed || this.#driver) return;
    const driver = (this.#driver = createDriver(this.provider));
    try {
      await driver.Prepare(readObject(this.provider.Configuration, 'Configuration'), this.options);
    } catch (error) {
      // A driver that was claimed meanwhile reports its failure through `Connect`.
      if (this.#driver !== driver) return;
      await this.claim()?.Disconnect();
      throw error;
    }
  }

  claim(): BaseRemoteBrowserProvider | undefined {
    const driver = this.#driver;
    this.#driver = undefined;
    return driver;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.claim()?.Disconnect();
  }
}

/** What another process needs in order to release a session's browser. */
export interface HeldBrowser {
  SessionID: string;
  ProviderName: string;
  /** Absent for a browser that dies with its process. */
  Receipt?: string;
}
