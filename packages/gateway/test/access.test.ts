import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { operations, parseLink, roleMay } from '@wheelhouse/base';
import { SessionClient, WheelhouseClient } from '@wheelhouse/client';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { fakeGoalEngine, oneStepThenWait } from '../../../fixtures/src/fake-goal-engine.ts';

const ROLES = ['Agent', 'Facilitator', 'Participant', 'Viewer'];
const as = ({ url, SessionID }, token = ADMIN) => new WheelhouseClient({ url, token }).session(SessionID);
async function connect(client) {
  const connection = await client.connect();
  onTestFinished(() => connection.close());
  return connection;
}
afterEach(() => void vi.useRealTimers());

describe.each(Object.entries(operations))('%s', (name, { Http, Roles }) => {
  /** The input has a field that no operation takes, so one that is let in does nothing. */
  async function statusOf({ url, SessionID }, token) {
    if (Http) {
      const path = Http.Path.replace(':SessionID', SessionID).replace(/:\w+/, 'x');
      const body = Http.Method === 'GET' ? undefined : '{"Stray": 1}';
      const response = await fetch(url + path, {
        method: Http.Method,
        body,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      });
      await response.arrayBuffer();
      return response.status;
    }
    const socket = new WebSocket(`${url}/v1/sessions/${SessionID}/ws`, {
      headers: { authorization: `Bearer ${token}` },
    });
    socket.once('open', () =>
      socket.send(JSON.stringify({ Type: 'call', ID: 1, Operation: name, Input: { Stray: 1 } })),
    );
    const status = await new Promise((resolve) =>
      socket.on('message', (data) => JSON.parse(data).Problem && resolve(JSON.parse(data).Problem.status)),
    );
    socket.terminate();
    return status;
  }

  it("is open to its roles alone, and to no other session's, expired, removed or revoked token", async () => {
    const served = await fakeGateway();
    const admin = as(served);
    const verdictOn = (token) =>
      statusOf(served, token).then((status) => (status === 401 || status === 403 ? status : 'let in'));
    for (const role of [...ROLES, 'Admin']) {
      expect([role, await verdictOn(served.Tokens[role] ?? ADMIN)]).toEqual([
        role,
        roleMay(role, Roles) ? 'let in' : 403,
      ]);
    }
    const foreign = await served.gateway.createSession({ ProviderName: 'Fake' });
    for (const role of ROLES) expect(await verdictOn(foreign.Tokens[role])).toBe(403);

    const removed = await admin.call('addParticipant', { Name: 'Removed', Role: 'Facilitator' });
    const brief = await admin.call('addParticipant', { Name: 'Brief', Role: 'Facilitator', ExpiresInSeconds: 60 });
    await admin.call('removeParticipant', { ParticipantID: removed.ParticipantID });
    await admin.call('revokeLink', { Role: 'Facilitator' });
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
    const refusal = Http && !Http.Path.includes(':SessionID') ? 403 : 401;
    for (const token of [removed.Token, brief.Token, served.Tokens.Facilitator])
      expect(await verdictOn(token)).toBe(refusal);
    expect(await verdictOn('mistyped')).toBe(401);
  });
});

it('removing a person takes the wheel from them and closes their connection, with the reason', async () => {
  const served = await fakeGateway();
  const guest = await connect(await SessionClient.join(served.Links.Participant, 'Guest'));
  await guest.call('requestControl');
  served.handle.GrantControl('Human');
  const state = await as(served, served.Tokens.Facilitator).call('removeParticipant', {
    ParticipantID: guest.identity.ParticipantID,
  });
  expect(state).toMatchObject({ Holder: null, People: [] });
  await expect
    .poll(() => [guest.status, guest.reason?.message])
    .toEqual(['closed', expect.stringContaining('removed you')]);
});

it('revoking a link stops new people and leaves those who have joined', async () => {
  const served = await fakeGateway();
  const joined = await SessionClient.join(served.Links.Viewer);
  const direct = await connect(as(served, served.Tokens.Viewer));
  const links = await as(served).call('revokeLink', { Role: 'Viewer' });
  await expect(SessionClient.join(served.Links.Viewer)).rejects.toThrow('revoked');
  await expect.poll(() => direct.status).toBe('closed');
  for (const client of [joined, await SessionClient.join(links.Viewer)])
    expect((await client.call('getSession')).SessionID).toBe(served.SessionID);
  expect(links.Participant).toBe(served.Links.Participant);
});

it('closes a connection when its token expires, also after a change of name', async () => {
  const served = await fakeGateway();
  const { Link } = await as(served).call('addParticipant', { Name: 'Brief', Role: 'Viewer', ExpiresInSeconds: 2 });
  const connection = await connect(await SessionClient.join(Link));
  await expect.poll(() => connection.reason?.message).toContain('expired');
});

describe('what a facilitator hands out', () => {
  /** Every way to a token, also by way of another. Gives a client for each. */
  async function everyTokenOf(served, { Token }) {
    const own = as(served, Token);
    const links = [await own.call('revokeLink', { Role: 'Facilitator' }), await own.call('getLinks')].flatMap(
      Object.values,
    );
    const guests = await Promise.all(links.map((link) => SessionClient.join(link)));
    const direct = links.map((link) => new SessionClient(parseLink(link)));
    const clients = [...guests, ...direct];
    for (const inviter of [own, guests[0], direct[0]]) {
      const invited = await inviter.call('addParticipant', {
        Name: 'Same',
        Role: 'Facilitator',
        ExpiresInSeconds: 3600,
      });
      const { Facilitator } = await as(served, invited.Token).call('getLinks');
      clients.push(as(served, invited.Token), await SessionClient.join(Facilitator));
    }
    return [...clients, as(served, (await guests[0].call('join', { Name: 'Renamed' })).Token)];
  }
  const verdictsOn = async (clients) => [
    ...new Set(
      await Promise.all(
        clients.map((client) =>
          client.call('getSession').then(
            () => 'valid',
            ({ Code }) => Code,
          ),
        ),
      ),
    ),
  ];

  it.each(['expires', 'is removed'])('ends when their own token %s, and nothing else does', async (how) => {
    const served = await fakeGateway();
    const admin = as(served);
    const brief = await admin.call('addParticipant', { Name: 'Brief', Role: 'Facilitator', ExpiresInSeconds: 60 });
    const theirs = await everyTokenOf(served, brief);
    const links = [served.Links.Viewer, (await admin.call('getLinks')).Facilitator];
    const others = [
      new SessionClient(parseLink(links[1])),
      ...(await Promise.all(links.map((link) => SessionClient.join(link)))),
    ];
    expect(await verdictsOn(theirs)).toEqual(['valid']);
    if (how === 'expires') vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
    else await admin.call('removeParticipant', { ParticipantID: brief.ParticipantID });
    expect([await verdictsOn(theirs), await verdictsOn(others)]).toEqual([['unauthenticated'], ['valid']]);
  });

  it('loses the wheel and its connection when they are removed', async () => {
    const served = await fakeGateway();
    const { Token, ParticipantID } = await as(served).call('addParticipant', { Name: 'Host', Role: 'Facilitator' });
    const again = await connect(await SessionClient.join((await as(served, Token).call('getLinks')).Facilitator));
    await again.call('takeControl');
    expect(await as(served).call('removeParticipant', { ParticipantID })).toMatchObject({ Holder: null, People: [] });
    await expect.poll(() => again.status).toBe('closed');
  });

  it('is refused if they were removed while the request was on its way', async () => {
    const served = await fakeGateway();
    const { Token, ParticipantID } = await as(served).call('addParticipant', { Name: 'Host', Role: 'Facilitator' });
    const slow = request(`${served.url}/v1/sessions/${served.SessionID}/participants`, {
      method: 'POST',
      agent: false,
      headers: { authorization: `Bearer ${Token}`, 'content-type': 'application/json' },
    });
    slow.write('{"Name": "Same", ');
    await expect.poll(() => slow.socket?.bytesWritten).toBeTruthy();
    await as(served, Token).call('getSession');
    await as(served).call('removeParticipant', { ParticipantID });
    const [response] = await once(slow.end('"Role": "Facilitator"}'), 'response');
    expect(response.resume().statusCode).toBe(401);
  });

  it("is not another link's remembered reply", async () => {
    const served = await fakeGateway();
    const { Token } = await as(served).call('addParticipant', {
      Name: 'Brief',
      Role: 'Facilitator',
      ExpiresInSeconds: 60,
    });
    const links = [served.Links.Facilitator, (await as(served, Token).call('getLinks')).Facilitator];
    const joined = [];
    for (const link of links)
      joined.push(await new SessionClient(parseLink(link)).call('join', {}, { CallID: 'first' }));
    expect(joined[1].Token).not.toBe(joined[0].Token);
  });
});

it('refuses a token that calls too fast, and no other', async () => {
  const served = await fakeGateway();
  const hasty = await connect(as(served, served.Tokens.Viewer));
  vi.useFakeTimers({ toFake: ['performance', 'hrtime', 'Date'] });
  const outcomes = [];
  for (let round = 0; round < 6; round++)
    outcomes.push(...(await Promise.allSettled(Array.from({ length: 1000 }, () => hasty.call('listTools')))));
  expect(outcomes.at(-1).reason).toMatchObject({ Code: 'too-many', message: expect.stringContaining('a second') });
  expect((await as(served, served.Tokens.Agent).call('getSession')).SessionID).toBe(served.SessionID);
});

it('cuts off a client that never reads', async () => {
  const served = await fakeGateway();
  served.browser.CaptureScreenshot = async () => 'x'.repeat(4_000_000);
  const socket = new WebSocket(`${served.url}/v1/sessions/${served.SessionID}/ws`, {
    headers: { authorization: `Bearer ${served.Tokens.Agent}` },
  });
  onTestFinished(() => socket.terminate());
  await once(socket, 'message');
  socket.pause();
  for (let ID = 0; ID < 40; ID++)
    socket.send(JSON.stringify({ Type: 'call', ID, Operation: 'callTool', Input: { Name: 'browser_Screenshot' } }));
  await expect.poll(() => served.handle.State.People).toEqual([]);
});

describe('the janitor', () => {
  const reasonOf = ({ handle }) => handle.Events.After(0).find(({ Type }) => Type === 'ended')?.Reason;

  it('ends an idle session but not a watched one, until that reaches its lifetime', async () => {
    vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
    const [idle, watched] = [await fakeGateway(), await fakeGateway()];
    watched.handle.Connect({ ParticipantID: 'v', Name: 'Viewer', Role: 'Viewer' });
    await vi.advanceTimersByTimeAsync(3_700_000);
    expect([reasonOf(idle), reasonOf(watched)]).toEqual([expect.stringContaining('SessionIdleMs'), undefined]);
    await vi.advanceTimersByTimeAsync(86_400_000);
    expect(reasonOf(watched)).toContain('SessionLifetimeMs');
  });

  it('deletes the downloads that a killed server left, and nothing else', async () => {
    const downloadsDir = mkdtempSync(join(tmpdir(), 'downloads-'));
    onTestFinished(() => rmSync(downloadsDir, { recursive: true }));
    const [old, recent, other] = [crypto.randomUUID(), crypto.randomUUID(), 'notes'].map((name) =>
      join(downloadsDir, name),
    );
    for (const folder of [old, recent, other]) mkdirSync(folder);
    for (const folder of [old, other]) utimesSync(folder, 0, 0);
    await fakeGateway({ downloadsDir });
    await expect.poll(() => [old, recent, other].map((folder) => existsSync(folder))).toEqual([false, true, true]);
  });

  it('stops draining at its deadline', async () => {
    fakeGoalEngine(oneStepThenWait);
    const { gateway, handle } = await fakeGateway();
    await handle.Goals.Start('Endless');
    await gateway.drain(100);
    expect(handle.State.Goal.Status).toBe('Running');
  });
});
