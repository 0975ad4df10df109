import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Defer, SessionInvitation } from '@wheelhouse/base';
import type { SessionClient } from '@wheelhouse/client';
import { Redis } from 'ioredis';
import pRetry from 'p-retry';
import { chromium } from 'playwright-core';
import { descendantsOf } from '../../../../fixtures/src/processes.ts';
import { startRedis } from '../../../../fixtures/src/redis.ts';
import { ADMIN_TOKEN, spawnServer, temporaryFolder, type Bench } from '../measuring/bench.ts';
import { Samples, format, markdownTable, mustShow, verdict } from '../measuring/samples.ts';

const CALLS = 300;
const SESSIONS = 4;
const WINDOW_MS = 6000;
const SETTLE_MS = 3000;

type Node = Awaited<ReturnType<typeof startNode>>;

/** What a hop between nodes costs a call, and what a session costs a machine. It reads Linux's /proc. */
export default async function cluster(bench: Bench): Promise<string> {
  const { defer, chrome } = bench;
  const folder = temporaryFolder(defer);
  const redis = await startRedis();
  defer(redis.stop);
  const env = { WHEELHOUSE_REDIS_URL: redis.url, WHEELHOUSE_DATA_DIR: folder, WHEELHOUSE_CHROME: chrome };
  const nodes = await Promise.all([startNode(defer, env), startNode(defer, env)]);
  return [await costs(nodes, bench), await forwarding(nodes, bench), await renewals(redis.url)].join('\n\n');
}

async function startNode(defer: Defer, env: object) {
  const { child, exited, url, pid, admin } = await spawnServer(env);
  defer(() => child.kill('SIGINT') && exited);
  const { NodeID } = (await (await fetch(`${url}/livez`)).json()) as { NodeID: string };
  return { id: NodeID, pid, url, client: admin };
}

async function tool(session: Pick<SessionClient, 'call'>, name: string, Arguments: object): Promise<string> {
  return (await session.call('callTool', { Name: `browser_${name}`, Arguments })).Output;
}

async function forwarding([first, second]: [Node, Node], { site }: Bench): Promise<string> {
  const { SessionID, Tokens } = await first.client.call('createSession', { StartUrl: site.small(0) });
  const [owner, other] = SessionID.startsWith(first.id) ? [first, second] : [second, first];
  const ways: [row: string, column: string, session: Pick<SessionClient, 'call'>][] = [];
  for (const [column, node] of Object.entries({ owner, other })) {
    const session = node.client.session(SessionID, Tokens.Agent);
    ways.push(
      ['HTTP', column, session],
      ['WebSocket', column, (await session.connect()) as Pick<SessionClient, 'call'>],
    );
  }
  const samples = new Samples();
  let count = 0;
  for (let call = 0; call < CALLS; call++) {
    for (const [row, column, session] of ways) {
      const state = await samples.time(`Read the state, ${row}`, column, () => session.call('getSession'));
      mustShow(state.SessionID, SessionID);
      const reply = await samples.time(`Click, ${row}`, column, () => tool(session, 'Click', { text: 'Add' }));
      mustShow(reply, `Count ${++count}.`);
    }
  }
  await owner.client.session(SessionID).call('endSession');
  const rows = samples.rows.map((row) => {
    const extra = samples.percentile(row, 'other') - samples.percentile(row, 'owner');
    return [row, samples.cell(row, 'owner'), samples.cell(row, 'other'), verdict(extra, 2, ' ms')];
  });
  return markdownTable(['ms, p50 / p95', 'At the owner', 'Through another node', 'Forwarding'], rows);
}

const TICKS_PER_SECOND = Number(execFileSync('getconf', ['CLK_TCK'], { encoding: 'utf8' }));

/** Memory counts a shared page once, and leaves out mapped files, which the viewer's Chrome would share. */
function usageOf(pid: number): { megabytes: number; own: number; withEnded: number } {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
    const seconds = (end: number) =>
      fields.slice(11, end).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
    const pages = readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8');
    const kilobytes = sum(Array.from(pages.matchAll(/^Pss_(?:Anon|Shmem):\s+(\d+)/gm), (match) => Number(match[1])));
    return { megabytes: kilobytes / 1024, own: seconds(13), withEnded: seconds(15) };
  } catch {
    // It ended meanwhile.
    return { megabytes: 0, own: 0, withEnded: 0 };
  }
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

async function totals(nodes: Node[]) {
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const metrics = await Promise.all(nodes.map(async ({ url }) => (await fetch(`${url}/metrics`, { headers })).text()));
  const all = nodes.flatMap(({ pid }) => [pid, ...descendantsOf(pid).map((child) => child.pid)]).map(usageOf);
  return {
    at: performance.now(),
    megabytes: sum(all.map(({ megabytes }) => megabytes)),
    all: sum(all.map(({ withEnded }) => withEnded)),
    server: sum(nodes.map(({ pid }) => usageOf(pid).own)),
    frames: sum(metrics.map((text) => Number(/^wheelhouse_frames_total (\d+)/m.exec(text)?.[1]))),
  };
}

/** Every process of every node, while each of `work` is repeated, at most once in `everyMs`. */
async function measure(nodes: Node[], work: ((step: number) => Promise<unknown>)[] = [], everyMs = 1000) {
  const done = new AbortController();
  const working = work.map(async (run) => {
    for (let step = 0; !done.signal.aborted; step++) await Promise.all([run(step), setTimeout(everyMs)]);
  });
  const watch = async () => {
    await setTimeout(SETTLE_MS);
    const before = await totals(nodes);
    await setTimeout(WINDOW_MS);
    const after = await totals(nodes);
    const rate = (field: keyof typeof after) => ((after[field] - before[field]) * 1000) / (after.at - before.at);
    return [after.megabytes, 100 * rate('all'), 100 * rate('server'), rate('frames')];
  };
  return (await Promise.all([watch().finally(() => done.abort()), ...working]))[0];
}

async function costs(nodes: [Node, Node], { site, chrome, defer }: Bench): Promise<string> {
  const [{ client }] = nodes;
  // A new process tidies its heap for a while, which would be taken off every later row.
  await measure(nodes);
  await measure(nodes);
  const empty = await measure(nodes);
  const rows = [['A node with its warm spare', ...empty.map((value) => format(value / nodes.length))]];
  function add(name: string, figures: number[], less: number[], count: number): void {
    rows.push([name, ...figures.map((value, index) => format((value - (less[index] ?? 0)) / count))]);
  }
  const invitations: SessionInvitation[] = [];
  while (invitations.length < SESSIONS) {
    const StartUrl = site.ledger(1000, 0);
    invitations.push(await client.call('createSession', { StartUrl, AgentSessionID: randomUUID() }));
  }
  const sessions = invitations.map(({ SessionID }) => client.session(SessionID));
  add('Idle', await measure(nodes), empty, SESSIONS);

  const agents = sessions.map((session) => async (step: number) => {
    if (step % 4 === 0) mustShow(await tool(session, 'OpenUrl', { url: site.ledger(1000, step) }), `Visit ${step}.`);
    else mustShow(await tool(session, 'Click', { text: 'Add' }), `Count ${step % 4}.`);
  });
  add('Active: a tool call a second', await measure(nodes, agents), empty, SESSIONS);

  // The viewer's browser is on this machine too, so only one session is left.
  for (const session of sessions.slice(1)) await session.call('endSession');
  const browser = await chromium.launch({ executablePath: chrome });
  defer(() => browser.close());
  const page = await browser.newPage();
  await page.goto(invitations[0]?.Links.Viewer ?? '');
  const path = () => page.locator('wheelhouse-view').evaluate((view) => String(Reflect.get(view, 'path')));
  await pRetry(async () => mustShow(await path(), 'webrtc'), { retries: 60, factor: 1, minTimeout: 250 });
  add('Active and streamed', await measure(nodes, agents.slice(0, 1)), empty, 1);
  const person = client.session(invitations[0]?.SessionID ?? '');
  await person.call('takeControl');
  const scroll = (step: number) =>
    person.call('sendInput', { Kind: 'scroll', X: 300, Y: 300, DeltaX: 0, DeltaY: step % 80 < 40 ? 20 : -20 });
  add('Streamed, scrolling without pause', await measure(nodes, [scroll], 30), empty, 1);
  await Promise.all([browser.close(), person.call('endSession')]);
  return markdownTable(
    ['Each', 'Memory, MB', 'CPU, % of a core', "The server's part of that", 'Frames a second'],
    rows,
  );
}

async function renewals(url: string): Promise<string> {
  const redis = new Redis(url);
  const statistics = await redis.info('commandstats').finally(() => redis.disconnect());
  const microseconds = Number(/^cmdstat_eval:.*usec_per_call=([\d.]+)/m.exec(statistics)?.[1]);
  return `A step on the directory takes Redis ${format(microseconds)} µs.`;
}
