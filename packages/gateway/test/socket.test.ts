import { on, once } from 'node:events';
import { fakeGateway } from '@wheelhouse/fixtures/gateway';
import { expect, it } from 'vitest';
import { WebSocket } from 'ws';

async function open({ url, SessionID }, headers = {}, query = '') {
  const socket = new WebSocket(`${url}/v1/sessions/${SessionID}/ws${query}`, { headers });
  const messages = on(socket, 'message');
  const closed = new Promise((resolve) => socket.once('close', resolve));
  await once(socket, 'open');
  async function next() {
    const message = JSON.parse((await messages.next()).value[0]);
    return ['presence', 'refused'].includes(message.Event?.Type) ? next() : message;
  }
  const send = (message) => socket.send(JSON.stringify(message));
  const call = (Operation, Input?) => (send({ Type: 'call', ID: 1, Operation, Input }), next());
  return { socket, closed, next, send, call };
}

async function greeted(served, role, After?) {
  const client = await open(served);
  client.send({ Type: 'hello', Token: served.Tokens[role], After });
  return { ...client, welcome: await client.next() };
}

const visit = (served, n) => served.report({ Type: 'page', Url: `https://a.test/${n}`, Title: '' });

it('takes the token from the upgrade, or from a hello that calls may follow at once', async () => {
  const served = await fakeGateway();
  visit(served, 1);
  const byHeader = await open(served, { authorization: `bearer ${served.Tokens.Viewer}` }, '?after=0');
  expect(await byHeader.next()).toMatchObject({
    Type: 'welcome',
    Identity: { Role: 'Viewer' },
    Missed: [{ Sequence: 1 }, { Sequence: 2, Type: 'presence' }],
  });

  const byHello = await open(served);
  byHello.send({ Type: 'hello', Token: served.Tokens.Agent });
  expect((await byHello.call('getSession')).Type).toBe('welcome');
  expect(await byHello.next()).toMatchObject({ Type: 'reply', ID: 1, Result: { FloorHolder: 'Agent' } });
});

it.each([
  [{ Type: 'hello', Token: 'mistyped' }, 401],
  [{ Type: 'call', ID: 1, Operation: 'getSession' }, 401],
  ['hello', 400],
])('turns away a first message of %j', async (message, status) => {
  const client = await open(await fakeGateway());
  client.send(message);
  expect(await client.next()).toMatchObject({ Type: 'problem', Problem: { status } });
  expect(await client.closed).toBe(4000 + status);
});

it("turns away another site's page, and another session's token", async () => {
  const served = await fakeGateway();
  await expect(open(served, { origin: 'https://other.example.test' })).rejects.toThrow('403');
  const { Tokens } = await served.gateway.createSession({ ProviderName: 'Fake' });
  expect((await greeted({ ...served, Tokens }, 'Viewer')).welcome.Problem.status).toBe(403);
});

it('applies roles and schemas to each call, and stays open after a bad one', async () => {
  const { call, socket, next } = await greeted(await fakeGateway(), 'Participant');
  expect((await call('grantControl', { To: 'Agent' })).Problem.status).toBe(403);
  expect((await call('sendInput', { Kind: 'wave' })).Problem.status).toBe(400);
  expect((await call('listSessions')).Problem.status).toBe(400);
  expect((await call('openMedia')).Problem.detail).toContain('wheelhouse doctor');
  socket.send('{');
  expect((await next()).Problem.status).toBe(400);
  expect((await call('getSession')).Type).toBe('reply');
});

it('resumes events after a number, and says when it cannot', async () => {
  const served = await fakeGateway();
  for (const n of [1, 2, 3]) visit(served, n);
  const { welcome, next } = await greeted(served, 'Viewer', 1);
  expect(welcome.Missed.map(({ Sequence }) => Sequence)).toEqual([2, 3, 4]);
  for (let n = 4; n < 1100; n++) visit(served, n);
  expect((await next()).Event).toMatchObject({ Sequence: 5, Url: 'https://a.test/4' });
  expect((await greeted(served, 'Viewer', 1)).welcome).toMatchObject({ Missed: null, State: { Sequence: 1100 } });
});

it('answers the call that ends the session, then closes', async () => {
  const { call, next, closed } = await greeted(await fakeGateway(), 'Facilitator');
  expect((await call('endSession')).Event.Type).toBe('ended');
  expect((await next()).Result).toEqual({ Ended: true });
  expect(await closed).toBe(1000);
});
