import { randomUUID } from 'node:crypto';
import type { RemoteBrowserProviderContext } from '@wheelhouse/base';
import { CdpRemoteBrowserProvider, type AcquiredBrowser } from '../remote/cdp-provider.ts';
import { releasing, statusOf, withRetries } from '../remote/retries.ts';
import { accountFor, withAccess, withQuery, type Access } from './account.ts';

async function sessionsOf({ apiKey, baseUrl }: Access) {
  const { Steel } = await import('steel-sdk');
  return new Steel({ steelAPIKey: apiKey, baseURL: baseUrl, maxRetries: 0 }).sessions;
}

async function release(access: Access, id: string): Promise<void> {
  const sessions = await sessionsOf(access);
  await releasing(() => sessions.release(id));
}

export class SteelRemoteBrowser extends CdpRemoteBrowserProvider {
  protected async AcquireSession(context: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const account = accountFor('Steel', context);
    const { apiKey, minutes, ExpiresAt, size, extra } = account;
    const sessions = await sessionsOf(account);
    // Its browsers outlive their connection. With an id of our own, asking twice starts one, and one whose reply was
    // lost can still be released.
    const sessionId = (this.Receipt = randomUUID());
    const { id, websocketUrl, debugUrl } = await withRetries(() =>
      sessions.create({ ...extra, sessionId, timeout: minutes * 60_000, dimensions: size }),
    ).catch(async (error: unknown) => {
      const wasRefused = [401, 403, 429].includes(statusOf(error) ?? 0);
      if (!wasRefused) await release(account, sessionId).catch(() => undefined);
      throw error;
    });
    const Backend = { Release: () => release(account, id), GetLiveViewUrl: async () => debugUrl };
    return { CdpEndpoint: withQuery(websocketUrl, { apiKey }), Backend, ExpiresAt };
  }

  override ReleaseAbandoned(receipt: string, configuration: Record<string, unknown>): Promise<void> {
    return withAccess('Steel', configuration, (access) => release(access, receipt));
  }
}
