import type { RemoteBrowserProviderContext } from '@wheelhouse/base';
import { CdpRemoteBrowserProvider, type AcquiredBrowser } from '../remote/cdp-provider.ts';
import { accountFor, withAccess } from './account.ts';

export class BrowserbaseRemoteBrowser extends CdpRemoteBrowserProvider {
  protected async AcquireSession(context: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const { apiKey, baseUrl, minutes, ExpiresAt, size, extra } = accountFor('Browserbase', context);
    const { Browserbase } = await import('@browserbasehq/sdk');
    const { sessions } = new Browserbase({ apiKey, baseURL: baseUrl });
    const { id, connectUrl, projectId } = await sessions.create({
      projectId: process.env.BROWSERBASE_PROJECT_ID || undefined,
      ...extra,
      api_timeout: minutes * 60,
      browserSettings: { viewport: size, ...(extra.browserSettings as object | undefined) },
      // So that it ends with our connection, even if this process dies.
      keepAlive: false,
    });
    this.Receipt = `${id} ${projectId}`;
    const Backend = {
      Release: () => sessions.update(id, { status: 'REQUEST_RELEASE', projectId }),
      GetLiveViewUrl: async () => (await sessions.debug(id)).debuggerFullscreenUrl,
    };
    return { CdpEndpoint: connectUrl, Backend, ExpiresAt };
  }

  override ReleaseAbandoned(receipt: string, configuration: Record<string, unknown>): Promise<void> {
    return withAccess('Browserbase', configuration, async ({ apiKey, baseUrl }) => {
      const { Browserbase } = await import('@browserbasehq/sdk');
      const [id = '', projectId] = receipt.split(' ');
      await new Browserbase({ apiKey, baseURL: baseUrl }).sessions.update(id, { status: 'REQUEST_RELEASE', projectId });
    });
  }
}
