import { once } from 'node:events';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { FakeDriver } from '@wheelhouse/fixtures';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { fakeCluster, metricOf } from '../../../fixtures/src/fake-cluster.ts';
import { fakeGoalEngine, untilAborted } from '../../../fixtures/src/fake-goal-engine.ts';
import { ensureRedis, freePort } from '../../../fixtures/src/redis.ts';

beforeAll(() => ensureRedis().then(() => undefined), 600_000);

const OPEN = { Name: 'browser_OpenUrl', Arguments: { url: 'https://example.test/' } };
const stateVia = (node, { SessionID }) => node.client.session(SessionID).call('getSession');
const eventually = (attempt) => vi.waitFor(attempt, { timeout: 15_000 });

async function connect(node, { SessionID, Tokens }, role = 'Viewer') {
  const connection = await node.client.session(SessionID, Tokens[role]).connect();
  onTestFinished(() => connection.close());
  return connection;
}

describe('placing', () => {
  it('fills the nodes evenly, refuses when all are full, and has room again as soon as a session ends', async () => {
    const { nodes, counts } = await fakeCluster(3, { MaxSessions: 2 });
    const [entry, , last] = nodes;
    const first = await entry.create();
    await entry.create();
    await entry.gateway.createSession({ ProviderName: 'Fake' });
    expect(counts()).toEqual([1, 1, 1]);
    const burst = await Promise.allSettled([...nodes, ...nodes].map((node) => node.create()));
    expect(burst.flatMap(({ reason }) => (reason ? [[reason.Code, reason.message]] : []))).toEqual(
      Array(3).fill(['too-many', expect.stringContaining('Every node is full')]),
    );
    expect(await last.client.call('listSessions')).toHaveLength(6);
    await last.client.session(first.SessionID).call('endSession');
    await last.create();
    expect(counts()).toEqual([2, 2, 2]);
  });

  it.each([
    ['an agent session id', { AgentSessionID: 'call-7' }, undefined],
    ['an idempotency key', {}, { CallID: 'order-7' }],
  ])('gives %s one browser, however many nodes are asked at once', async (_name, body, call) => {
    const { nodes, counts } = await fakeCluster(3, { MaxSessions: 1 });
    const answers = await Promise.all([...nodes, ...nodes, ...nodes].map((node) => node.create(body, call)));
    expect(new Set(answers.map(({ SessionID }) => SessionID)).size).toBe(1);
    expect(counts().toSorted((a, b) => a - b)).toEqual([0, 0, 1]);
  });

  it('frees an agent session id when its session ends or fails to start', async () => {
    const { nodes, placeOf } = await fakeCluster(2);
    const body = { AgentSessionID: 'call-7' };
    await expect(nodes[0].create({ ...body, ProviderName: 'None' })).rejects.toThrow('No provider has');
    const first = await nodes[0].create(body);
    const { owner, others } = placeOf(first);
    await owner.engine.EndSession(first.SessionID);
    await owner.gateway.drain(1);
    expect(placeOf(await owner.create(body)).owner).toBe(others[0]);
  });

  it("opens the nodes' own calls to the admin alone", async () => {
    const { nodes } = await fakeCluster(1);
    const headers = { authorization: `Bearer ${(await nodes[0].create()).Tokens.Facilitator}` };
    for (const [method, path] of [
      ['GET', 'cluster'],
      ['POST', 'cluster'],
      ['GET', 'v1'],
      ['POST', 'v1'],
    ]) {
      expect((await fetch(`${nodes[0].url}/${path}/sessions`, { method, headers })).status).toBe(403);
    }
  });
});

describe('forwarding', () => {
  it('says that it closes the connection of a refused WebSocket, so that no pool uses it again', async () => {
    const { nodes } = await fakeCluster(2);
    const { SessionID } = await nodes[0].create();
    for (const { url } of nodes) {
      const socket = new WebSocket(`${url}/v1/sessions/${SessionID}/cdp?token=wrong`);
      const [request, { statusCode, headers }] = await once(socket, 'unexpected-response');
      request.destroy();
      expect([statusCode, headers.connection]).toEqual([401, 'close']);
    }
  });

  it('carries calls, events, retries and revocations through any node', async () => {
    const { nodes, placeOf } = await fakeCluster(3);
    const session = await nodes[0].create();
    const { handle, others } = placeOf(session);
    const viewer = await connect(others[0], session);
    const as = (node, role) => node.client.session(session.SessionID, session.Tokens[role]);
    for (const node of nodes) await as(node, 'Agent').call('callTool', OPEN, { CallID: 'once' });
    expect(handle.Driver.session.actions).toHaveLength(1);
    await expect.poll(() => viewer.recentEvents.map(({ Type }) => Type)).toContain('tool');
    const { Events } = await as(others[1], 'Viewer').call('listEvents', { Before: 1000 });
    expect(Events.map(({ Type }) => Type)).toContain('tool');
    await expect(as(others[0], 'Viewer').call('callTool', OPEN)).rejects.toMatchObject({ Code: 'forbidden' });

    await as(others[1], 'Facilitator').call('revokeLink', { Role: 'Viewer' });
    await expect.poll(() => viewer.reason?.message).toContain('revoked');
    for (const node of nodes) await expect(as(node, 'Viewer').call('getSession')).rejects.toThrow('revoked');
  });

  it('keeps a query, and refuses an unknown parameter on whichever node answers', async () => {
    const { nodes } = await fakeCluster(2);
    const { SessionID } = await nodes[0].create();
    const headers = { authorization: `Bearer ${ADMIN}` };
    for (const { url } of nodes) {
      const ask = async (method, path) => (await fetch(`${url}/v1/sessions${path}`, { method, headers })).json();
      expect(await ask('POST', `/${SessionID}/tools/browser_Back?WithParts=true`)).toHaveProperty('Parts.Notes');
      for (const [method, path] of [
        ['GET', ''],
        ['POST', ''],
        ['GET', `/${SessionID}`],
      ])
        expect((await ask(method, `${path}?Profile=work`)).detail).toContain('unknown field "Profile"');
    }
  });

  it('streams MCP progress before the result', async () => {
    const heard = new AbortController();
    fakeGoalEngine(async (run) => {
      run.OnProgress({ Step: 1, Message: 'Found it' });
      await untilAborted(heard.signal);
      return { Answer: 'Forty-two' };
    });
    const { nodes, placeOf } = await fakeCluster(2);
    const session = await nodes[0].create();
    const mcp = new Client({ name: 'test', version: '1' });
    onTestFinished(() => mcp.close());
    const url = new URL(`${placeOf(session).others[0].url}/v1/sessions/${session.SessionID}/mcp`);
    const requestInit = { headers: { authorization: `Bearer ${session.Tokens.Agent}` } };
    await mcp.connect(new StreamableHTTPClientTransport(url, { requestInit }));
    const call = { name: 'browser_AchieveGoal', arguments: { goal: 'Find it' } };
    expect(JSON.stringify(await mcp.callTool(call, { onprogress: () => heard.abort() }))).toContain('Forty-two');
  });

  it("cancels an action when its caller hangs up, and passes on the owner's refusals", async () => {
    const { nodes, placeOf } = await fakeCluster(2);
    const session = await nodes[0].create();
    const { handle, others } = placeOf(session);
    const hangUp = new AbortController();
    let signal;
    handle.Driver.session.respond = async (_action, turn) => {
      signal = turn.Signal;
      hangUp.abort();
      await untilAborted(signal);
      return { Success: false };
    };
    const agent = others[0].client.session(session.SessionID);
    await expect(agent.call('callTool', OPEN, { Signal: hangUp.signal })).rejects.toThrow('cancelled');
    await expect.poll(() => signal.aborted).toBe(true);

    await expect(connect(others[0], { ...session, Tokens: { Viewer: 'wrong' } })).rejects.toThrow('not valid');
    const path = `${others[0].url}/v1/sessions/${session.SessionID}/goals`;
    const broken = await fetch(path, { method: 'POST', headers: { authorization: `Bearer ${ADMIN}` }, body: '{' });
    expect([broken.status, (await broken.json()).code]).toEqual([400, 'bad-input']);
    for (const SessionID of ['nonsense', crypto.randomUUID()])
      await expect(stateVia(others[0], { SessionID })).rejects.toThrow('never existed');
  });

  it('keeps pages from the ports of every node on the machine, for as long as that node runs', async () => {
    const { nodes } = await fakeCluster(2);
    const [first, second] = nodes;
    second.engine.ReservedPorts.add(40_000);
    const all = new Set([first.gateway.port, second.gateway.port, 40_000]);
    await expect.poll(() => first.engine.ReservedPorts).toEqual(all);
    await second.stop();
    await expect.poll(() => first.engine.ReservedPorts).toEqual(new Set([first.gateway.port]));
  });
});

describe('faults', () => {
  it('reports the sessions of a node that is cut off as lost, and the node ends them when it returns', async () => {
    const released = (FakeDriver.prototype.ReleaseAbandoned = vi.fn(async () => undefined));
    onTestFinished(() => (FakeDriver.prototype.ReleaseAbandoned = undefined));
    const { nodes, placeOf, counts } = await fakeCluster(3);
    const body = { AgentSessionID: 'call-7' };
    const session = await nodes[0].create(body);
    const { owner, handle, others } = placeOf(session);
    handle.Driver.Receipt = 'browser-9';
    await owner.create(body);
    const viewer = await connect(others[0], session);
    for (const line of [owner.toRedis, owner.fromPeers]) line.cut();

    await expect.poll(() => viewer.reason?.message).toContain('Its node stopped answering');
    await expect.poll(() => released.mock.calls).toEqual([['browser-9', {}]]);
    const successor = await others[1].create(body);
    expect(successor.SessionID).not.toBe(session.SessionID);

    for (const line of [owner.toRedis, owner.fromPeers]) line.mend();
    await expect.poll(() => owner.engine.ActiveSessions).toEqual([]);
    await expect(stateVia(owner, session)).rejects.toThrow('Its node stopped answering');
    expect((await eventually(() => owner.create(body))).SessionID).toBe(successor.SessionID);
    await others[0].create();
    await others[0].create();
    expect(counts()).toEqual([1, 1, 1]);
  });

  it('leaves its sessions to a node that has only lost Redis', async () => {
    const { nodes, placeOf, addNode } = await fakeCluster(3);
    const session = await nodes[0].create({ AgentSessionID: 'call-7' });
    const { owner, others } = placeOf(session);
    owner.toRedis.cut();
    // Once nodes that died later, one after the other, have been removed, the owner's lease is long over.
    for (const dead of [others[1], await addNode()]) {
      const id = dead.engine.SessionIDPrefix;
      for (const line of [dead.toRedis, dead.fromPeers]) line.cut();
      await eventually(() => expect(stateVia(others[0], { SessionID: id })).rejects.toThrow('stopped answering'));
    }
    expect((await others[0].create({ AgentSessionID: 'call-7' })).SessionID).toBe(session.SessionID);
  });

  it('goes on without Redis, and gives out no agent session id twice while an empty one is refilled', async () => {
    const { nodes, placeOf, redis } = await fakeCluster(3);
    const body = { AgentSessionID: 'call-7' };
    const session = await nodes[0].create(body);
    const { owner, others } = placeOf(session);
    owner.toRedis.cut();
    await redis.stop();
    for (const node of nodes) {
      await expect.poll(() => metricOf(node, 'cluster_redis_up')).toBe(0);
      expect((await fetch(`${node.url}/healthz`)).status).toBe(200);
      expect((await stateVia(node, session)).AgentSessionID).toBe('call-7');
    }
    await stateVia(others[1], await others[0].create());
    await expect(others[0].create(body)).rejects.toThrow('Redis, which is away');

    await redis.start();
    await eventually(() => expect(others[0].create(body)).rejects.toThrow('being rebuilt'));
    owner.toRedis.mend();
    expect((await eventually(() => others[0].create(body))).SessionID).toBe(session.SessionID);
    expect(await others[1].client.call('listSessions')).toHaveLength(2);
  });

  it('has a draining node place new sessions elsewhere, and finish the calls that it forwards', async () => {
    const { nodes, placeOf } = await fakeCluster(2);
    const session = await nodes[0].create();
    const { owner, handle, others } = placeOf(session);
    const [leaving] = others;
    const finish = new AbortController();
    handle.Driver.session.respond = () => untilAborted(finish.signal).then(() => ({ Success: true }));
    const calling = leaving.client.session(session.SessionID).call('callTool', OPEN);
    await expect.poll(() => handle.Driver.session.actions).toHaveLength(1);
    const stopped = leaving.gateway.drain(50_000).then(leaving.stop);
    expect(placeOf(await leaving.create()).owner).toBe(owner);
    expect(placeOf(await owner.create()).owner).toBe(owner);
    finish.abort();
    expect((await calling).Success).toBe(true);
    await stopped;
    await expect.poll(() => metricOf(owner, 'cluster_nodes')).toBe(1);
  });

  it('refuses to start without Redis, or with another token, and says what to set', async () => {
    const redisUrl = `redis://user:hunter2@127.0.0.1:${await freePort()}`;
    const error = await fakeGateway({ cluster: { redisUrl } }).catch((failure) => failure);
    expect(error.message).toMatch(/ECONNREFUSED.*WHEELHOUSE_REDIS_URL/);
    expect(error.message).not.toContain('hunter2');
    const { redis } = await fakeCluster(0);
    const cluster = { redisUrl: redis.url, leaseMs: 60_000 };
    await fakeGateway({ cluster });
    await expect(fakeGateway({ cluster, adminToken: 'another' })).rejects.toThrow('same WHEELHOUSE_TOKEN');
  });
});
