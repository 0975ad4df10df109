import type { RemoteBrowserProviderContext } from '@wheelhouse/base';
import { CdpRemoteBrowserProvider, type AcquiredBrowser } from '../remote/cdp-provider.ts';
import { accountFor, withAccess, type Access } from './account.ts';
import { patiently, releasing, starting } from './retries.ts';

async function clientOf({ apiKey, baseUrl }: Access) {
  const { HyperbrowserClient } = await import('@hyperbrowser/sdk');
  // It appends its paths as text.
  return new HyperbrowserClient({ apiKey, baseUrl: baseUrl?.replace(/\/$/, '') });
}

async function release(access: Access, id: string): Promise<void> {
  const { sessions } = await clientOf(access);
  await releasing(() => sessions.stop(id));
}

export class HyperbrowserRemoteBrowser extends CdpRemoteBrowserProvider {
  protected async AcquireSession(context: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const account = accountFor('Hyperbrowser', context);
    const { minutes, ExpiresAt, size, extra } = account;
    const [client, { hyperAgentHarness }] = await Promise.all([
      clientOf(account),
      import('../../harnesses/hyper-agent.ts'),
    ]);
    const { id, wsEndpoint } = await starting(() =>
      client.sessions.create({ ...extra, timeoutMinutes: minutes, screen: size }),
    );
    this.Receipt = id;
    const Backend = {
      Release: () => release(account, id),
      // Its links expire, so each is fetched when it is wanted.
      GetLiveViewUrl: async () => (await patiently(() => client.sessions.get(id))).liveUrl ?? '',
      InvokeNativeAIControl: hyperAgentHarness(client, id),
    };
    return { CdpEndpoint: wsEndpoint, Backend, ExpiresAt };
  }

  override ReleaseAbandoned(receipt: string, configuration: Record<string, unknown>): Promise<void> {
    return withAccess('Hyperbrowser', configuration, (access) => release(access, receipt));
  }
}
