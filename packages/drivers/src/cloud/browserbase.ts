import type { AcquiredBrowser } from '../remote/cdp-provider.ts';
import { starting, withRetries } from '../remote/retries.ts';
import { CloudProvider, type Account, type WindowSize } from './account.ts';

/** Both are on by default, and would hold whatever is typed, in a private turn too. */
const KEEP_NOTHING = { recordSession: false, logSession: false };

async function browserbaseSessions({ apiKey, baseUrl }: Account) {
  const { Browserbase } = await import('@browserbasehq/sdk');
  return new Browserbase({ apiKey, baseURL: baseUrl, maxRetries: 0 }).sessions;
}

export class BrowserbaseRemoteBrowser extends CloudProvider {
  protected readonly vendor = 'Browserbase';
  protected override readonly maxMinutes = 360;

  protected async create(account: Account, size: WindowSize): Promise<AcquiredBrowser> {
    const { minutes, extra } = account;
    const sessions = await browserbaseSessions(account);
    const { id, connectUrl } = await starting(() =>
      sessions.create({
        projectId: process.env.BROWSERBASE_PROJECT_ID || undefined,
        ...extra,
        api_timeout: minutes * 60,
        browserSettings: { viewport: size, ...KEEP_NOTHING, ...(extra.browserSettings as object | undefined) },
        // So that it ends with our connection, even if this process dies.
        keepAlive: false,
      }),
    );
    this.Receipt = id;
    const GetLiveViewUrl = async () => (await withRetries(() => sessions.debug(id))).debuggerFullscreenUrl;
    return { CdpEndpoint: connectUrl, Backend: { GetLiveViewUrl } };
  }

  protected override async stop(account: Account, id: string): Promise<unknown> {
    return (await browserbaseSessions(account)).update(id, { status: 'REQUEST_RELEASE' });
  }
}
