import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { startGateway } from '@wheelhouse/gateway';
import { startDebuggableChrome } from '../../../../fixtures/src/debuggable-chrome.ts';
import type { Bench } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';
import { WHEELHOUSE, contenders, type Contender, type ToolCall } from '../peers/contenders.ts';
import { installPeers } from '../peers/install.ts';
import { slowLink } from '../remote/slow-link.ts';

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
    for (const contender of all) await runRound(bench, contender, samples);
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

async function runRound({ engine, site }: Bench, contender: Contender, samples: Samples): Promise<void> {
  const chrome = await startDebuggableChrome();
  const link = await slowLink(Number(new URL(chrome.ws).port), ROUND_TRIP_MS);
  const CdpEndpoint = Object.assign(new URL(chrome.ws), { port: link.port }).href;
  const cwd = mkdtempSync(join(tmpdir(), 'bench-'));
  const token = randomUUID();
  const gateway = await startGateway({ engine, adminToken: token });
  const client = new Client({ name: 'wheelhouse-bench', version: '1' });
  async function call([name, args]: ToolCall): Promise<string> {
    const { content } = await client.callTool({ name, arguments: args });
    return content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  }
  async function untilRead(action: ToolCall, effect: string): Promise<string> {
    const text = await call(action);
    if (text.includes(effect)) return text;
    const file = /\[Snapshot\]\((.+)\)/.exec(text)?.[1];
    return mustShow(file ? readFileSync(join(cwd, file), 'utf8') : await call(contender.look), effect);
  }
  try {
    if (contender.name === WHEELHOUSE) {
      const { SessionID } = await engine.StartSession({
        ProviderName: 'Remote Chrome',
        Configuration: { CdpEndpoint },
      });
      const requestInit = { headers: { authorization: `Bearer ${token}` } };
      await client.connect(
        new StreamableHTTPClientTransport(new URL(`${gateway.url}/v1/sessions/${SessionID}/mcp`), { requestInit }),
      );
    } else
      await client.connect(new StdioClientTransport({ ...attached(contender, CdpEndpoint), cwd, stderr: 'ignore' }));
    const outline = await untilRead(contender.open(site.small(1)), 'Visit 1.');
    const ref = contender.ref.exec(outline.split('\n').find((line) => line.includes('button "Add"')) ?? '')?.[1] ?? '';
    for (let count = 1; count <= CLICKS; count++)
      await samples.time('Click', contender.name, () => untilRead(contender.click(ref), `Count ${count}.`));
    if (samples.percentile('Click', contender.name) < ROUND_TRIP_MS)
      throw new Error(`${contender.name} did not use the slow link.`);
  } finally {
    if (contender.close) await call(contender.close).catch(console.error);
    await client.close();
    await engine.ReconcileOrphans();
    await gateway.close();
    link.close();
    await chrome.close();
    rmSync(cwd, { recursive: true, force: true });
  }
}
