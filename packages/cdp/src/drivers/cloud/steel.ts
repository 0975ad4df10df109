import { randomUUID } from 'node:crypto';
import type { RemoteBrowserProviderContext } from '@wheelhouse/base';
import { CdpRemoteBrowserProvider, type AcquiredBrowser } from '../remote/cdp-provider.ts';
import { accountFor, withAccess, withQuery } from './account.ts';

export class SteelRemoteBrowser extends CdpRemoteBrowserProvider {
  protected async AcquireSession(context: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const { apiKey, baseUrl, minutes, ExpiresAt, size, extra } = accountFor('Steel', context);
    const { Steel, APIError } = await import('steel-sdk');
    const { sessions } = new Steel({ steelAPIKey: apiKey, baseURL: baseUrl });
    // Its browsers outlive their connection. With an id of our own, one whose reply was lost can still be released.
    const sessionId = (this.Receipt = randomUUID());
    const session = await sessions
      .create({ ...extra, sessionId, timeout: minutes * 60_000, dimensions: size })
      .catch(async (error: unknown) => {
        const wasRefused = error instanceof APIError && [401, 403, 429].includes(Number(error.status));
        if (!wasRefused) await sessions.release(sessionId).catch(() => undefined);
        throw error;
      });
    const Backend = { Release: () => sessions.release(session.id), GetLiveViewUrl: async () => session.debugUrl };
    return { CdpEndpoint: withQuery(session.websocketUrl, { apiKey }), Backend, ExpiresAt };
  }

  override ReleaseAbandoned(receipt: string, configuration: Record<string, unknown>): Promise<void> {
    return withAccess('Steel', configuration, async ({ apiKey, baseUrl }) => {
      const { Steel } = await import('steel-sdk');
      await new Steel({ steelAPIKey: apiKey, baseURL: baseUrl }).sessions.release(receipt);
    });
  }
}
