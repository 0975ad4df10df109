import { randomUUID } from 'node:crypto';
import { ignore } from '@wheelhouse/base';
import type { AcquiredBrowser } from '../remote/cdp-provider.ts';
import { statusOf, withRetries } from '../remote/retries.ts';
import { CloudProvider, withQuery, type Account, type WindowSize } from './account.ts';

async function steelSessions({ apiKey, baseUrl }: Account) {
  const { Steel } = await import('steel-sdk');
  return new Steel({ steelAPIKey: apiKey, baseURL: baseUrl, maxRetries: 0 }).sessions;
}

export class SteelRemoteBrowser extends CloudProvider {
  protected readonly vendor = 'Steel';

  protected async create(account: Account, size: WindowSize): Promise<AcquiredBrowser> {
    const { apiKey, minutes, extra } = account;
    const sessions = await steelSessions(account);
    // Its browsers outlive their connection. With an id of our own, asking twice starts one, and one whose reply was
    // lost can still be released.
    const sessionId = (this.Receipt = randomUUID());
    const { id, websocketUrl, debugUrl } = await withRetries(() =>
      sessions.create({ ...extra, sessionId, timeout: minutes * 60_000, dimensions: size }),
    ).catch(async (error: unknown) => {
      const wasRefused = [401, 403, 429].includes(statusOf(error) ?? 0);
      if (!wasRefused) await this.release(account).catch(ignore);
      throw error;
    });
    this.Receipt = id;
    return { CdpEndpoint: withQuery(websocketUrl, { apiKey }), Backend: { GetLiveViewUrl: async () => debugUrl } };
  }

  protected override async stop(account: Account, id: string): Promise<unknown> {
    return (await steelSessions(account)).release(id);
  }
}
