import { once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { WheelhouseClient } from '@wheelhouse/client';
import { serveSite } from '@wheelhouse/fixtures';
import { ensureChrome } from '@wheelhouse/setup';
import CDP from 'chrome-remote-interface';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { CLOUD_KEY, serveCloud } from '../../fixtures/src/cloud/cloud.ts';
import { vendors } from '../../fixtures/src/cloud/vendors.ts';
import { serveCommand } from '../../fixtures/src/command.ts';
import { metricOf } from '../../fixtures/src/fake-cluster.ts';
import { ADMIN } from '../../fixtures/src/fake-gateway.ts';
import { startRedis } from '../../fixtures/src/redis.ts';
import { clickAt, colourSeen, heading, press } from '../console/meeting.ts';

vi.setConfig({ testTimeout: 180_000 });

const COUNTER = `<button onclick="this.nextSibling.textContent = 'Count ' + (window.n = (window.n ?? 0) + 1) + '.'">Add</button><p></p>`;
const FORM = `<style>
    html { background: #0f0 }
    html:has(:valid[name]) { background: #00f }
    input { position: fixed; left: 100px; top: 200px; width: 300px; height: 40px }
  </style>
  <form action="/ordered"><label>Code <input name="code" required></label><button>Order</button></form>`;

let redis, site, steel, folder;
const started = [];
/** Those that a load balancer would send calls to. */
const ready = [];

async function addNode() {
  const node = await serveCommand(['--allow-private'], {
    WHEELHOUSE_REDIS_URL: redis.url,
    WHEELHOUSE_TOKEN: ADMIN,
    WHEELHOUSE_DATA_DIR: folder,
    WHEELHOUSE_NODE_LEASE_MS: '2500',
    WHEELHOUSE_DRAIN_MS: '150000',
    STEEL_API_KEY: CLOUD_KEY,
    STEEL_BASE_URL: steel.url,
    TMPDIR: folder,
  });
  started.push(node);
  const { NodeID } = await (await fetch(new URL('/livez', node.url))).json();
  ready.push(Object.assign(node, { id: NodeID, client: new WheelhouseClient({ url: node.url, token: ADMIN }) }));
}

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'c-'));
  site = await serveSite({ '/counter': COUNTER, '/form': FORM, '/ordered': '<h1>Thank you</h1>' });
  [redis, steel] = await Promise.all([startRedis(), serveCloud(vendors.Steel)]);
  await Promise.all([addNode(), addNode(), addNode()]);
}, 600_000);
afterAll(async () => {
  await Promise.all(started.map((node) => node.stop()));
  await Promise.all([redis?.stop(), steel?.close(), site.close()]);
  rmSync(folder, { recursive: true, maxRetries: 10 });
});

const eventually = (attempt) => vi.waitFor(attempt, { timeout: 60_000, interval: 100 });
const ownerOf = ({ SessionID }) => started.find(({ id }) => SessionID.startsWith(id));
const via = (node, { SessionID, Tokens }, role?) => node.client.session(SessionID, Tokens[role]);
const create = (body) => ready[0].client.call('createSession', { StartUrl: `${site.url}/counter`, ...body });
const retire = (node) => ready.splice(ready.indexOf(node), 1);

/** Resolves once so many of the session's recordings have had their first picture. */
function recorded({ SessionID }, count) {
  const own = join(folder, 'recordings', SessionID);
  return eventually(() =>
    expect(readdirSync(own).filter((name) => statSync(join(own, name)).size > 0)).toHaveLength(count),
  );
}

async function tool(node, session, name, Arguments) {
  const { Output } = await via(node, session, 'Agent').call('callTool', { Name: `browser_${name}`, Arguments });
  return Output;
}

/** Clicks in each session, through each ready node in turn. Every click must land, and exactly once. */
function load(sessions) {
  let running = true;
  const clickIn = async (session) => {
    while (running) {
      session.clicks ??= 0;
      const reply = await tool(ready[session.clicks % ready.length], session, 'Click', { text: 'Add' });
      expect(reply).toContain(`Count ${++session.clicks}.`);
      await setTimeout(50);
    }
  };
  const clicking = Promise.all(sessions.map(clickIn));
  clicking.catch(() => (running = false));
  onTestFinished(() => void (running = false));
  return {
    /** Resolves once every session has been reached through every node again. */
    async goesOn() {
      const due = sessions.map(({ clicks = 0 }) => clicks + ready.length + 1);
      const reached = () => expect(sessions.filter(({ clicks }, index) => !(clicks >= due[index]))).toEqual([]);
      await Promise.race([clicking, eventually(reached)]);
    },
    async stop() {
      await this.goesOn();
      running = false;
      await clicking;
    },
  };
}

it('plays the story with the agent, the facilitator and a viewer each on a different node', async () => {
  const session = await create({ StartUrl: `${site.url}/form`, Profile: 'customer' });
  const owner = ownerOf(session);
  const [forAgent, forViewer] = ready.filter((node) => node !== owner);
  const browser = await chromium.launch({ executablePath: await ensureChrome() });
  onTestFinished(() => browser.close());
  async function open(link, node) {
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    await page.goto(link.replace(owner.url, node.url));
    return page;
  }
  const viewer = await open(session.Links.Participant, forViewer);
  const facilitator = await open(session.Links.Facilitator, owner);
  await eventually(async () => expect(await colourSeen(viewer)).toBe('green'));
  await eventually(async () =>
    expect(await viewer.locator('wheelhouse-view').evaluate(({ path }) => path)).toBe('webrtc'),
  );

  await press(facilitator, 'Record');
  await viewer.getByRole('banner').getByText('Recording').waitFor();
  await recorded(session, 1);
  await press(viewer, 'Ask for the wheel');
  await facilitator.getByRole('button', { name: /^Grant the wheel to/ }).click();
  await heading(viewer, 'You are driving');
  await clickAt(viewer, 250, 220);
  await viewer.keyboard.type('A7');
  expect(await tool(forAgent, session, 'Click', { text: 'Order' })).toContain('is driving');
  await eventually(async () => expect(await colourSeen(facilitator)).toBe('blue'));
  await press(viewer, 'Hand back');
  await heading(facilitator, 'The agent is driving');
  expect(await tool(forAgent, session, 'Click', { text: 'Order' })).toContain('Thank you');
  expect(site.requests).toContain('/ordered?code=A7');
  await press(facilitator, 'Stop recording');
  const [saved] = await Promise.all([
    facilitator.waitForEvent('download'),
    facilitator.getByRole('button', { name: /^Save: From/ }).click(),
  ]);
  const video = readFileSync(await saved.path());
  expect(video.subarray(0, 50).toString('latin1')).toContain('webm');
  await browser.close();
  await via(forAgent, session, 'Facilitator').call('setRecording', { On: true });
  await recorded(session, 2);

  const endpoint = (await via(forAgent, session).call('getAdminLinks')).CdpEndpoint;
  const target = endpoint.replace(new URL(owner.url).host, new URL(forAgent.url).host);
  const version = await fetch(target.replace('ws', 'http').replace('?', '/json/version?'));
  expect((await version.json()).webSocketDebuggerUrl).toBe(endpoint);
  const cdp = await CDP({ target, local: true });
  expect(JSON.stringify(await cdp.send('Target.getTargets'))).toContain('/ordered?code=A7');
  await cdp.close();
  await expect(CDP({ target: `${target}x`, local: true })).rejects.toThrow('401');
  const headers = { authorization: `Bearer ${session.Tokens.Viewer}` };
  const voice = new WebSocket(target.replace(/cdp\?.*/, 'voice'), { headers });
  expect(JSON.parse((await once(voice, 'message'))[0])).toMatchObject({ Type: 'state', MayTalk: false });
  voice.terminate();

  expect(await tool(forAgent, session, 'OpenUrl', { url: forViewer.url })).toContain("Wheelhouse's own port");
  await expect(create({ Profile: 'customer' })).rejects.toThrow('is in use');
  await via(forViewer, session, 'Facilitator').call('endSession');
  expect(await forAgent.client.call('listProfiles')).toEqual([{ Name: 'customer', InUse: false }]);
  const [stopped, endedWithSession] = await via(forAgent, session).call('listRecordings');
  const fetched = (node, { RecordingID }, role?) => via(node, session, role).call('getRecording', { RecordingID });
  expect(Buffer.from(await (await fetched(forViewer, stopped)).arrayBuffer()).equals(video)).toBe(true);
  expect((await fetched(forViewer, endedWithSession)).size).toBe(endedWithSession.Bytes);
  await expect(fetched(forViewer, stopped, 'Facilitator')).rejects.toThrow('has ended');
  await expect(fetched(owner, { RecordingID: '../../audit' })).rejects.toThrow('no finished recording');
});

it('loses no session of a living node when a node is killed, Redis restarts and a node drains', async () => {
  const inCloud = await create({ ProviderName: 'Steel', AgentSessionID: 'cloud' });
  const doomed = ownerOf(inCloud);
  retire(doomed);
  const sessions = [await create({ AgentSessionID: 'first' }), await create({ AgentSessionID: 'second' })];
  expect(new Set(sessions.map(ownerOf))).toEqual(new Set(ready));
  const watcher = await via(ready[0], inCloud, 'Viewer').connect();
  onTestFinished(() => watcher.close());
  const clicking = load(sessions);
  await via(ready[0], inCloud).call('setRecording', { On: true });
  await recorded(inCloud, 1);
  await clicking.goesOn();

  doomed.child.kill('SIGKILL');
  await eventually(() => expect(watcher.reason?.message).toContain('Its node stopped answering'));
  await eventually(() => expect(steel.sessions).toMatchObject([{ live: false, releases: 1 }]));
  for (const node of ready) {
    await eventually(() => expect(via(node, inCloud).call('getSession')).rejects.toThrow('stopped answering'));
    expect((await via(node, inCloud).call('getAudit')).ProviderName).toBe('Steel');
    const [{ RecordingID, Bytes }] = await via(node, inCloud).call('listRecordings');
    expect((await via(node, inCloud).call('getRecording', { RecordingID })).size).toBe(Bytes);
  }
  expect(ready.map(({ said }) => said.err).join()).toMatch(RegExp(`${inCloud.SessionID}.*lost with its node`));
  await clicking.goesOn();

  await redis.stop();
  for (const node of ready) await eventually(async () => expect(await metricOf(node, 'cluster_redis_up')).toBe(0));
  await clicking.goesOn();
  await redis.start();
  for (const { client } of ready) {
    const again = await eventually(() => client.call('createSession', { AgentSessionID: 'second' }));
    expect(again.SessionID).toBe(sessions[1].SessionID);
  }
  await clicking.goesOn();

  const [leaving, staying] = sessions.map(ownerOf);
  leaving.child.kill('SIGTERM');
  await eventually(async () => expect((await fetch(`${leaving.url}/healthz`)).status).toBe(503));
  expect(ownerOf(await leaving.client.call('createSession', {}))).toBe(staying);
  await clicking.stop();
  retire(leaving);
  const remaining = load([sessions[1]]);
  await via(staying, sessions[0], 'Facilitator').call('endSession');
  expect(await leaving.exited).toEqual([0, null]);
  await remaining.stop();
  expect(await staying.client.call('listSessions')).toHaveLength(2);
});
