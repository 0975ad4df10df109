import { onTestFinished } from 'vitest';
import { CLOUD_KEY, serveCloud } from '../../fixtures/src/cloud/cloud.ts';
import { vendors } from '../../fixtures/src/cloud/vendors.ts';
import { RemoteBrowserChannel, RemoteBrowserEngine } from '../../src/index.ts';

/** An engine with one provider changed, until the test finishes. */
export function engineWith(row, options = {}) {
  const errors = [];
  const engine = new RemoteBrowserEngine({
    AllowPrivate: true,
    Providers: [row],
    OnError: (error) => errors.push(error),
    ...options,
  });
  onTestFinished(() => engine.Close());
  async function start(params = {}) {
    const handle = await engine.StartSession({ ProviderName: row.Name, ...params });
    const channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
    return { handle, call: (tool, args?) => channel.ExecuteServerTool(`browser_${tool}`, args) };
  }
  return { engine, errors, start };
}

export async function onStandIn(Name, Configuration = {}) {
  const cloud = await serveCloud(vendors[Name]);
  onTestFinished(() => cloud.close());
  return { cloud, ...engineWith({ Name, Configuration: { ApiKey: CLOUD_KEY, BaseUrl: cloud.url, ...Configuration } }) };
}

export function takeOver(handle) {
  handle.TakeControl({ ParticipantID: 'customer', Name: 'Customer' });
}
