import type { AcquiredBrowser } from '../remote/cdp-provider.ts';
import { CloudProvider, withQuery, type Account } from './account.ts';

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
