export {
  CdpRemoteBrowserProvider,
  CdpRemoteBrowserSession,
  SelfHostRemoteBrowser,
  findChrome,
  registerBuiltInDrivers,
  type AcquiredBrowser,
  type BrowserBackend,
} from '@wheelhouse/cdp';
