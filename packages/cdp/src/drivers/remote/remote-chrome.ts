import { WheelhouseError, parseInput, type RemoteBrowserProviderContext } from '@wheelhouse/base';
import { z } from 'zod';
import { harnessSettingsSchema } from '../../harnesses/settings.ts';
import { CdpRemoteBrowserProvider, type AcquiredBrowser } from './cdp-provider.ts';

const configurationSchema = harnessSettingsSchema.extend({
  CdpEndpoint: z.string().trim().min(1).optional(),
  Headers: z.record(z.string(), z.string()).optional(),
  /** Opens its tabs beside the browser's own, signed in as they are. Otherwise it starts with no cookies. */
  ShareCookies: z.boolean().optional(),
});

/** A Chrome that somebody else runs. Tabs that the session did not open are left alone. */
export class RemoteChromeBrowser extends CdpRemoteBrowserProvider {
  protected async AcquireSession({ Configuration }: RemoteBrowserProviderContext): Promise<AcquiredBrowser> {
    const {
      CdpEndpoint = process.env.WHEELHOUSE_CDP_ENDPOINT,
      Headers,
      ShareCookies,
    } = parseInput(configurationSchema, Configuration, 'Configuration for Remote Chrome');
    if (!CdpEndpoint) {
      throw new WheelhouseError(
        'bad-input',
        'Remote Chrome has no endpoint. Set WHEELHOUSE_CDP_ENDPOINT, or CdpEndpoint in its Configuration.',
      );
    }
    return { CdpEndpoint, Headers, Sharing: ShareCookies ? 'own-tabs' : 'own-context' };
  }
}
