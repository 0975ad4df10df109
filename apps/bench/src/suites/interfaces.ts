import { randomUUID } from 'node:crypto';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { DEFAULT_PROVIDER_NAME } from '@wheelhouse/base';
import { WheelhouseClient } from '@wheelhouse/client';
import { startGateway } from '@wheelhouse/gateway';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import type { Bench } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';

const CLICKS = 200;

/** The same click through each interface, in turn, on one session. */
export default async function interfaces({ engine, site }: Bench): Promise<string> {
  const token = randomUUID();
  const gateway = await startGateway({ engine, adminToken: token });
  const { SessionID, Session, Features } = await engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME });
  const session = new WheelhouseClient({ url: gateway.url, token }).session(SessionID);
  const socket = await session.connect();
  const mcp = new Client({ name: 'wheelhouse-bench', version: '1' });
  try {
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await mcp.connect(
      new StreamableHTTPClientTransport(new URL(`${gateway.url}/v1/sessions/${SessionID}/mcp`), { requestInit }),
    );
    const library = new RemoteBrowserChannel({ Session, Features });
    const { Output } = await library.ExecuteServerTool('browser_OpenUrl', { url: site.small(1) });
    const args = { ref: /"Add" \[(e\d+)\]/.exec(Output)?.[1] };
    const channels = Object.entries({ Library: library, HTTP: await session.tools(), WebSocket: await socket.tools() });
    const ways = new Map<string, () => Promise<unknown>>(
      channels.map(([name, channel]) => [name, () => channel.ExecuteServerTool('browser_Click', args)]),
    );
    ways.set('MCP over HTTP', () => mcp.callTool({ name: 'browser_Click', arguments: args }));

    const samples = new Samples();
    let count = 0;
    const probe = async () => (await fetch(`${gateway.url}/healthz`)).text();
    while (count < CLICKS * ways.size) {
      mustShow(await samples.time('Probe', '', probe), 'ok');
      for (const [name, click] of ways)
        mustShow(JSON.stringify(await samples.time('Click', name, click)), `Count ${++count}.`);
    }
    const extra = (name: string) => samples.percentile('Click', name) - samples.percentile('Click', 'Library');
    const judge = (name: string) =>
      name === 'Library'
        ? ''
        : name.startsWith('MCP')
          ? `${extra(name).toFixed(1)} ms`
          : verdict(extra(name), 2, ' ms');
    return markdownTable(
      ['A click through', 'ms, p50 / p95', 'On top of the library'],
      [
        ...[...ways.keys()].map((name) => [name, samples.cell('Click', name), judge(name)]),
        ['No click: `fetch` of `/healthz`', samples.cell('Probe', ''), ''],
      ],
    );
  } finally {
    socket.close();
    await mcp.close();
    await engine.EndSession(SessionID);
    await gateway.close();
  }
}
