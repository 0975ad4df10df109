import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { RemoteBrowserChannel, RemoteBrowserEngine } from '../../src/index.ts';

/** A site, and sessions on a real Chrome that last until their test finishes. */
export function useSessions() {
  const engine = new RemoteBrowserEngine({ AllowPrivate: true, Providers: [] });
  const world = {
    async start(options) {
      const handle = await engine.StartSession({ ProviderName: 'Self-Hosted Chrome', ...options });
      onTestFinished(() => engine.EndSession(handle.SessionID).then(() => undefined));
      const channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
      const said = [];
      async function call(tool, args?) {
        const result = await channel.ExecuteServerTool(`browser_${tool}`, args);
        said.push(result.Output);
        return result;
      }
      const everything = () => JSON.stringify([said, handle.Events.After(0), handle.State]);
      return { handle, call, everything };
    },
  };
  beforeAll(async () => void (world.site = await serveSite()));
  afterAll(() => Promise.all([engine.Close(), world.site.close()]));
  return world;
}
