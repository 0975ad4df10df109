import { BaseRemoteBrowserProvider, ClassFactory } from '@wheelhouse/base';
import { BrowserbaseRemoteBrowser } from './cloud/browserbase.ts';
import { BrowserlessRemoteBrowser } from './cloud/browserless.ts';
import { HyperbrowserRemoteBrowser } from './cloud/hyperbrowser.ts';
import { SteelRemoteBrowser } from './cloud/steel.ts';
import { RemoteChromeBrowser } from './remote/cdp-provider.ts';
import { SelfHostRemoteBrowser } from './local/self-host.ts';

export { CdpRemoteBrowserProvider, type AcquiredBrowser, type BrowserBackend } from './remote/cdp-provider.ts';
export { SelfHostRemoteBrowser };

/** Importing `wheelhouse` calls it. */
export function registerBuiltInDrivers(): void {
  const drivers = {
    SelfHostRemoteBrowser,
    RemoteChromeBrowser,
    BrowserbaseRemoteBrowser,
    SteelRemoteBrowser,
    BrowserlessRemoteBrowser,
    HyperbrowserRemoteBrowser,
  };
  for (const [name, driver] of Object.entries(drivers)) ClassFactory.Register(BaseRemoteBrowserProvider, driver, name);
}
