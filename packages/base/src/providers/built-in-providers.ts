import type { ProviderDefinition } from './provider-row.ts';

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
const OVER_CDP = { RawCdpControl: true, LiveView: true, HumanTakeover: true, ScreenStreaming: true, MultiTab: true };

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
    SupportedFeatures: { ...OVER_CDP, FileDownloads: true, PersistentContext: true },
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
