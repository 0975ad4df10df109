import type { RemoteBrowserProviderContext } from '@wheelhouse/base';
import { CdpRemoteBrowserProvider, type AcquiredBrowser } from '../remote/cdp-provider.ts';
import { releasing, starting, withRetries } from '../remote/retries.ts';
import { accountFor, withAccess, type Access } from './account.ts';

const MAX_MINUTES = 360;
/** Both are on by default, and would hold whatever is typed, in a private turn too. */
const KEEP_NOTHING = { recordSession: false, logSession: false };

async function sessionsOf({ apiKey, baseUrl }: Access) {
  const { Browserbase } = await import('@browserbasehq/sdk');
  return new Browserbase({ apiKey, baseURL: baseUrl, maxRetries: 0 }).sessions;
}

async function release(access: Access, id: string): Promise<void> {
  const sessions = await sessionsOf(access);
  await releasing(() => sessions.update(id, { status: 'REQUEST_RELEASE' }));
}

export class BrowserbaseRemoteBrowser extends CdpRemoteBrowserProvider {
  protected async AcquireSession(context: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const account = accountFor('Browserbase', context, MAX_MINUTES);
    const { minutes, ExpiresAt, size, extra } = account;
    const sessions = await sessionsOf(account);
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
    const Backend = {
      Release: () => release(account, id),
      GetLiveViewUrl: async () => (await withRetries(() => sessions.debug(id))).debuggerFullscreenUrl,
    };
    return { CdpEndpoint: connectUrl, Backend, ExpiresAt };
  }

  override ReleaseAbandoned(receipt: string, configuration: Record<string, unknown>): Promise<void> {
    return withAccess('Browserbase', configuration, (access) => release(access, receipt));
  }
}
