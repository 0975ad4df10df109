import { z } from 'zod';
import {
  controlModeSchema,
  featuresSchema,
  requireFeature,
  type RemoteBrowserControlMode,
  type RemoteBrowserFeature,
  type RemoteBrowserFeatures,
} from '../browser/features.ts';
import { WheelhouseError } from '../errors.ts';
import { parseInput } from '../schemas.ts';
import type { Secrets } from '../secrets/secrets.ts';
import type { DriverEvent } from '../session/events.ts';
import type { BrowserOptions, HostOptions, StoredProfile } from '../session/options.ts';
import type { IRemoteBrowserDriverSession } from '../session/session.ts';

const objectOrJson = z.union([z.string(), z.record(z.string(), z.unknown())]);

export const providerDefinitionSchema = z.strictObject({
  ID: z.string().optional(),
  Name: z.string().trim().min(1),
  Description: z.string().optional(),
  ProviderType: z.enum(['SelfHost', 'Service']).optional(),
  DriverClass: z.string().trim().min(1).optional(),
  Status: z.enum(['Active', 'Disabled']).optional(),
  DefaultControlMode: controlModeSchema.optional(),
  SupportedFeatures: objectOrJson.optional(),
  Configuration: objectOrJson.optional(),
});

/** A new provider, or changes to the earlier one of the same name. Features that it leaves out stay as they were. */
export type ProviderDefinition = z.infer<typeof providerDefinitionSchema>;

export interface RemoteBrowserProvider {
  readonly ID: string;
  readonly Name: string;
  readonly Description: string;
  readonly ProviderType: 'SelfHost' | 'Service';
  readonly DriverClass: string;
  readonly Status: 'Active' | 'Disabled';
  readonly DefaultControlMode: RemoteBrowserControlMode;
  /** JSON. */
  readonly SupportedFeatures: string;
  readonly SupportedFeaturesObject: RemoteBrowserFeatures;
  /** JSON, which the driver interprets. */
  readonly Configuration: string;
}

export function toProviderRow(definition: ProviderDefinition, earlier?: RemoteBrowserProvider): RemoteBrowserProvider {
  const given = { ...earlier, ...parseInput(providerDefinitionSchema, definition, 'provider') };
  const Name = earlier?.Name ?? given.Name;
  if (!given.DriverClass) throw new WheelhouseError('bad-input', `Provider "${Name}" needs a DriverClass.`);
  const subject = `SupportedFeatures of provider "${Name}"`;
  const changed = parseInput(featuresSchema, readObject(given.SupportedFeatures, subject), subject);
  const features = { ...earlier?.SupportedFeaturesObject, ...changed };
  return {
    ID: given.ID ?? Name.toLowerCase().replace(/\s+/g, '-'),
    Name,
    Description: given.Description ?? '',
    ProviderType: given.ProviderType ?? 'Service',
    DriverClass: given.DriverClass,
    Status: given.Status ?? 'Active',
    DefaultControlMode: given.DefaultControlMode ?? 'AgentOnly',
    SupportedFeatures: JSON.stringify(features),
    SupportedFeaturesObject: features,
    Configuration: JSON.stringify(readObject(given.Configuration, `Configuration of provider "${Name}"`)),
  };
}

export function readObject(value: z.infer<typeof objectOrJson> | undefined, subject: string): Record<string, unknown> {
  if (typeof value !== 'string') return value ?? {};
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(value || '{}'));
  } catch (error) {
    // The text may hold a key, and JSON.parse quotes what it failed on, so the message leaves it out.
    throw new WheelhouseError('bad-input', `${subject} must be a JSON object.`, { cause: error });
  }
}

export const DEFAULT_PROVIDER_NAME = 'Self-Hosted Chrome';

/** A cloud provider is active once this variable, or its `Configuration.ApiKey`, is set. */
export const KEY_VARIABLES = {
  Browserbase: 'BROWSERBASE_API_KEY',
  Steel: 'STEEL_API_KEY',
  Browserless: 'BROWSERLESS_API_KEY',
  Hyperbrowser: 'HYPERBROWSER_API_KEY',
} as const;
export type CloudProviderName = keyof typeof KEY_VARIABLES;

/** What the CDP session does with any Chrome. */
const OVER_CDP = {
  RawCdpControl: true,
  LiveView: true,
  HumanTakeover: true,
  ScreenStreaming: true,
  MultiTab: true,
  FileDownloads: true,
};

function cloud(Name: CloudProviderName, more = {}): ProviderDefinition {
  return {
    Name,
    Description: `A browser in ${Name}'s cloud for each session.`,
    DriverClass: `${Name}RemoteBrowser`,
    Status: 'Disabled',
    DefaultControlMode: 'Collaborative',
    SupportedFeatures: { ...OVER_CDP, ...more },
  };
}

export const builtInProviders: readonly ProviderDefinition[] = [
  {
    Name: DEFAULT_PROVIDER_NAME,
    Description: 'One Chrome process on this machine for each session.',
    ProviderType: 'SelfHost',
    DriverClass: 'SelfHostRemoteBrowser',
    DefaultControlMode: 'Collaborative',
    SupportedFeatures: { ...OVER_CDP, PersistentContext: true },
  },
  {
    Name: 'Remote Chrome',
    Description: 'A Chrome that is already running, reached by its debugging endpoint.',
    ProviderType: 'SelfHost',
    DriverClass: 'RemoteChromeBrowser',
    DefaultControlMode: 'Collaborative',
    SupportedFeatures: OVER_CDP,
  },
  cloud('Browserbase'),
  cloud('Steel'),
  cloud('Browserless'),
  cloud('Hyperbrowser', { NativeAIControl: true }),
];

export type ProviderSource = () => Promise<readonly ProviderDefinition[]>;

const sameName = (a: string, b: string) => a.trim().toLowerCase() === b.trim().toLowerCase();

/** The cache of provider rows: the built-in ones, then those of its source. */
export class RemoteBrowserEngineBase {
  static readonly Instance = new RemoteBrowserEngineBase();

  #source: ProviderSource = () => Promise.resolve([]);
  #providers: readonly RemoteBrowserProvider[] | undefined;
  #loading: Promise<void> | undefined;

  get Loaded(): boolean {
    return this.#providers !== undefined;
  }

  get Providers(): readonly RemoteBrowserProvider[] {
    return this.#providers ?? [];
  }

  /** The next `Config` reads this source. */
  SetProviderSource(source: ProviderSource): void {
    this.#source = source;
    this.#loading = undefined;
  }

  /** Loads the rows once; `forceRefresh` loads them again. A failed load keeps the earlier rows. */
  async Config(forceRefresh = false, _contextUser?: unknown): Promise<void> {
    if (forceRefresh) this.#loading = undefined;
    try {
      await (this.#loading ??= this.#load());
    } catch (error) {
      this.#loading = undefined;
      throw error;
    }
  }

  ProviderByName(name: string): RemoteBrowserProvider | undefined {
    return this.Providers.find((provider) => sameName(provider.Name, name));
  }

  ProviderByDriverClass(driverClass: string): RemoteBrowserProvider | undefined {
    const matches = this.Providers.filter((provider) => sameName(provider.DriverClass, driverClass));
    return matches.find((provider) => provider.Status === 'Active') ?? matches[0];
  }

  async #load(): Promise<void> {
    const rows: RemoteBrowserProvider[] = [];
    for (const definition of [...builtInProviders, ...(await this.#source())]) {
      const index = rows.findIndex((row) => sameName(row.Name, definition.Name));
      rows[index < 0 ? rows.length : index] = toProviderRow(definition, rows[index]);
    }
    this.#providers = rows;
  }
}

export interface RemoteBrowserProviderContext {
  SessionID: string;
  ProviderName: string;
  ProviderType: RemoteBrowserProvider['ProviderType'];
  Features: RemoteBrowserFeatures;
  ControlMode: RemoteBrowserControlMode;
  Configuration: Record<string, unknown>;
  ContextUser?: unknown;
  Options: BrowserOptions;
  /** Fills in labels at the last moment, and learns of any other text that must not leave the session. */
  Secrets: Secrets;
  /** What the driver of this session's lost browser left for this one. */
  Carryover?: unknown;
  /** Tells the session's event stream what the browser did. */
  Report(event: DriverEvent): void;
}

/** A driver: acquires one browser for one session, and releases it. Register it with `RegisterClass`. */
export abstract class BaseRemoteBrowserProvider {
  /** The engine sets this before it calls `Connect`. */
  Context: RemoteBrowserProviderContext | undefined;
  /** For a browser that could outlive this process: what `ReleaseAbandoned` needs to find it. It holds no key. */
  Receipt: string | undefined;

  /** Does ahead of `Connect` whatever does not depend on the session, for a warm spare. `options` are the engine's. */
  Prepare(_configuration: Record<string, unknown>, _options?: BrowserOptions): Promise<void> {
    return Promise.resolve();
  }

  abstract Connect(context: RemoteBrowserProviderContext): Promise<IRemoteBrowserDriverSession>;

  /** Called exactly once, also when `Connect` failed or was never called. */
  abstract Disconnect(): Promise<void>;

  /** Releases the browser of a process that died. It needs no session. */
  ReleaseAbandoned?(receipt: string, configuration: Record<string, unknown>): Promise<void>;

  /** For a driver with `PersistentContext`. Neither needs a session. */
  ListProfiles?(options: HostOptions): Promise<StoredProfile[]>;
  DeleteProfile?(name: string, options: HostOptions): Promise<void>;

  /** The second layer of the capability gate; the engine's own check is the first. */
  protected RequireFeature(feature: RemoteBrowserFeature): void {
    requireFeature(this.Context?.Features ?? {}, feature, this.Context?.ProviderName ?? this.constructor.name);
  }
}
