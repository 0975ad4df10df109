import { BaseRemoteBrowserProvider, ClassFactory } from '@wheelhouse/base';
import {
  BrowserbaseRemoteBrowser,
  BrowserlessRemoteBrowser,
  HyperbrowserRemoteBrowser,
  SteelRemoteBrowser,
} from './cloud/cloud-drivers.ts';
import { SelfHostRemoteBrowser } from './local/self-host.ts';
import { RemoteChromeBrowser } from './remote/cdp-provider.ts';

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
