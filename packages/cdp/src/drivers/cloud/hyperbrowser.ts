import type { RemoteBrowserProviderContext } from '@wheelhouse/base';
import { CdpRemoteBrowserProvider, type AcquiredBrowser } from '../remote/cdp-provider.ts';
import { accountFor, withAccess } from './account.ts';

const loadSdk = () => Promise.all([import('@hyperbrowser/sdk'), import('../../harnesses/hyper-agent.ts')]);

export class HyperbrowserRemoteBrowser extends CdpRemoteBrowserProvider {
  protected async AcquireSession(context: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const { apiKey, baseUrl, minutes, ExpiresAt, size, extra } = accountFor('Hyperbrowser', context);
    const [{ HyperbrowserClient }, { hyperAgentHarness, patiently }] = await loadSdk();
    const client = new HyperbrowserClient({ apiKey, baseUrl });
    // Only a refusal is tried again: after any other failure, a browser may exist already.
    const { id, wsEndpoint } = await patiently(
      () => client.sessions.create({ ...extra, timeoutMinutes: minutes, screen: size }),
      [429],
    );
    this.Receipt = id;
    const Backend = {
      Release: () => patiently(() => client.sessions.stop(id)),
      // Its links expire, so each is fetched when it is wanted.
      GetLiveViewUrl: async () => (await patiently(() => client.sessions.get(id))).liveUrl ?? '',
      InvokeNativeAIControl: hyperAgentHarness(client, id),
    };
    return { CdpEndpoint: wsEndpoint, Backend, ExpiresAt };
  }

  override ReleaseAbandoned(receipt: string, configuration: Record<string, unknown>): Promise<void> {
    return withAccess('Hyperbrowser', configuration, async ({ apiKey, baseUrl }) => {
      const [{ HyperbrowserClient }, { patiently }] = await loadSdk();
      await patiently(() => new HyperbrowserClient({ apiKey, baseUrl }).sessions.stop(receipt));
    });
  }
}
