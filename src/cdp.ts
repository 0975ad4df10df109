export { CdpRemoteBrowserSession } from '@wheelhouse/base';
export {
  CdpRemoteBrowserProvider,
  SelfHostRemoteBrowser,
  registerBuiltInDrivers,
  type AcquiredBrowser,
  type BrowserBackend,
} from '@wheelhouse/drivers';
export { findChrome } from '@wheelhouse/setup';
