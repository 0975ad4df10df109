import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { withCleanup, type Defer } from '@wheelhouse/base';
import { startDebuggableChrome } from '../../../../fixtures/src/debuggable-chrome.ts';
import { openGateway, type Bench } from '../measuring/bench.ts';
import { mcpOverHttp } from '../measuring/interfaces.ts';
import { Samples, markdownTable, verdict } from '../measuring/samples.ts';
import { WHEELHOUSE, clientOf, contenders, installPeers, type Contender } from '../peers.ts';

const ROUND_TRIP_MS = 50;
const CLICKS = 6;

/** Each peer's own way to use a Chrome that is already running. */
function attached({ name, server }: Contender, endpoint: string): Contender['server'] {
  if (name === 'agent-browser') return { ...server, env: { ...server.env, AGENT_BROWSER_CDP: endpoint } };
  if (name === 'chrome-devtools-mcp')
    return { ...server, args: ['--no-usage-statistics', '--no-performance-crux', '--wsEndpoint', endpoint] };
  return {
    ...server,
    args: ['--cdp-endpoint', endpoint, ...(server.args.includes('--timeout-settle') ? ['--timeout-settle', '0'] : [])],
  };
}

/** A click and the reading of its effect, over MCP, with Chrome at the far end of a slow link. */
export default async function remote(bench: Bench): Promise<string> {
  installPeers();
  const all = contenders(bench.chrome).filter(({ name }) => bench.includes(name));
  const samples = new Samples();
  for (let round = 0; round < bench.rounds; round++)
    for (const contender of all) await withCleanup((defer) => runRound({ ...bench, defer }, contender, samples));
  const own = samples.percentile('Click', WHEELHOUSE);
  const best = Math.min(
    ...all.filter(({ name }) => name !== WHEELHOUSE).map(({ name }) => samples.percentile('Click', name)),
  );
  const trips = Math.floor(own / ROUND_TRIP_MS);
  return markdownTable(
    ['ms, p50 / p95', ...all.map(({ name }) => name), 'Round trips', 'Against the best peer'],
    [
      [
        'Click',
        ...all.map(({ name }) => samples.cell('Click', name)),
        verdict(trips, 3),
        best === Infinity ? '' : verdict(own / best, 0.5, 'x'),
      ],
    ],
  );
}

async function runRound({ engine, site, defer }: Bench, contender: Contender, samples: Samples): Promise<void> {
  const chrome = await startDebuggableChrome();
  defer(() => chrome.close());
  const port = await slowLink(defer, Number(new URL(chrome.ws).port), ROUND_TRIP_MS);
  const CdpEndpoint = Object.assign(new URL(chrome.ws), { port }).href;
  const { url } = await openGateway(defer, { engine });
  const { client, start, untilRead, refOf } = clientOf(defer, contender);
  if (contender.name === WHEELHOUSE) {
    const { SessionID } = await engine.StartSession({ ProviderName: 'Remote Chrome', Configuration: { CdpEndpoint } });
    await client.connect(mcpOverHttp(url, SessionID));
  } else await start(attached(contender, CdpEndpoint));

  const ref = refOf(await untilRead(contender.open(site.small(1)), 'Visit 1.'), 'button "Add"');
  for (let count = 1; count <= CLICKS; count++)
    await samples.time('Click', contender.name, () => untilRead(contender.click(ref), `Count ${count}.`));
  if (samples.percentile('Click', contender.name) < ROUND_TRIP_MS)
    throw new Error(`${contender.name} did not use the slow link.`);
}

/** A relay to a loopback port that holds every byte for half a round trip, each way. Resolves to its own port. */
async function slowLink(defer: Defer, port: number, roundTripMs: number): Promise<number> {
  const sockets = new Set<Socket>();
  function carry(from: Socket, to: Socket): void {
    sockets.add(from);
    from.on('data', (bytes) => setTimeout(() => to.write(bytes), roundTripMs / 2));
    from.on('error', () => to.destroy()).on('close', () => setTimeout(() => to.destroy(), roundTripMs));
  }
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    carry(near, far);
    carry(far, near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}
