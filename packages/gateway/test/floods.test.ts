import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parseLink } from '@wheelhouse/base';
import { SessionClient, WheelhouseClient } from '@wheelhouse/client';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { Allowances } from '../src/access/allowances.ts';
import { temporaryFolder } from './serve.ts';

const MB = 1024 ** 2;
/** The longest in JSON. */
const longName = (count) => `${count}`.padEnd(80, '\u0001');
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
afterEach(() => void vi.useRealTimers());

async function connect(client) {
  const connection = await client.connect();
  onTestFinished(() => connection.close());
  return connection;
}

/** The rate limits' clock stands still, but for `wait`. */
async function meeting(options) {
  const AuditDir = temporaryFolder();
  const served = await fakeGateway({}, options, { AuditDir });
  vi.useFakeTimers({ toFake: ['performance', 'hrtime'] });
  const as = (token) => new WheelhouseClient({ url: served.url, token }).session(served.SessionID);
  const host = await SessionClient.join(served.Links.Facilitator);
  return {
    ...served,
    as,
    host,
    wait: () => vi.advanceTimersByTime(60_000),
    logged: () => statSync(join(AuditDir, `${served.SessionID}.jsonl`)).size,
    /** Both can still connect, admit, give the wheel, remove and revoke. */
    expectStillRun: async (Role) => {
      for (const client of [host, as(ADMIN)]) {
        const runner = await connect(client);
        const { Token, ParticipantID } = await runner.call('addParticipant', { Name: 'Customer', Role: 'Participant' });
        await (await connect(as(Token))).call('requestControl');
        await runner.call('grantControl', { To: 'Human', ParticipantID });
        expect(await runner.call('removeParticipant', { ParticipantID })).toMatchObject({ Holder: null });
        const links = await runner.call('revokeLink', { Role });
        expect((await connect(await SessionClient.join(links[Role]))).identity.Role).toBe(Role);
      }
    },
  };
}

/** Repeats a round of calls until one is refused as too many, and gives the reason. */
async function untilRefused(rounds, round) {
  for (let count = 0; count < rounds; count++) {
    const outcomes = await Promise.allSettled(await round(count));
    const refused = outcomes.find(({ reason }) => reason?.Code === 'too-many');
    if (refused) return refused.reason.message;
  }
  return 'Never refused';
}

it('a link admits 10,000 guests, and then stops nobody else', { timeout: 180_000 }, async () => {
  const { Links, wait, expectStillRun } = await meeting();
  const joinFifty = () => (wait(), times(50, () => SessionClient.join(Links.Viewer)));
  expect(await untilRefused(200, joinFifty)).toBe('Never refused');
  await expect(SessionClient.join(Links.Viewer)).rejects.toThrow('10000 people have joined by this link');
  await SessionClient.join(Links.Participant);
  await expectStillRun('Viewer');
});

it.each([
  ['join', (count) => ({ Name: `Name ${count}` })],
  ['requestControl', () => ({})],
  ['setPrivate', () => ({ Private: false })],
])('a person may call %s 100 times at once, and again after a pause', async (name, inputFor) => {
  const { Links, wait } = await meeting();
  const guest = await connect(await SessionClient.join(Links.Participant));
  for (let count = 0; count < 100; count++) await guest.call(name, inputFor(count));
  await expect(guest.call(name, inputFor(0))).rejects.toThrow('5 times a second');
  await guest.call('yieldControl');
  wait();
  await guest.call(name, inputFor(0));
});

it("patient renames use up a guest's share of the log, and then the link's", { timeout: 180_000 }, async () => {
  const { Links, wait, logged, expectStillRun } = await meeting();
  const clients = await Promise.all(times(5, () => SessionClient.join(Links.Viewer)));
  const reasons = [];
  for (const client of clients.slice(0, 4)) {
    const guest = await connect(client);
    reasons.push(
      await untilRefused(100, () => (wait(), times(100, (count) => guest.call('join', { Name: longName(count) })))),
    );
    guest.close();
  }
  expect(reasons[0]).toContain('This person has added 4 MB');
  await expect(clients[4].connect()).rejects.toThrow('This link has added 16 MB');
  const before = logged();
  await expect(clients[4].call('endSession')).rejects.toMatchObject({ Code: 'forbidden' });
  expect([logged(), Math.round(before / MB)]).toEqual([before, 16]);
  await expectStillRun('Viewer');
});

it("a link's guests take 100 places in the queue, and asking and withdrawing uses up their share", async () => {
  const { Links, wait, logged, expectStillRun } = await meeting();
  const guests = await Promise.all(times(101, (count) => SessionClient.join(Links.Participant, longName(count))));
  for (const guest of guests.slice(1)) await guest.call('requestControl');
  await expect(guests[0].call('requestControl')).rejects.toThrow('100 people who came by this link');
  const again = (guest) => guest.call('yieldControl').then(() => guest.call('requestControl'));
  expect(await untilRefused(100, () => (wait(), guests.slice(1, 21).map(again)))).toContain(
    'This link has added 16 MB',
  );
  expect(logged()).toBeLessThan(20 * MB);
  await expectStillRun('Participant');
});

it("a holder's steps use up their share, after which they can only hand back", async () => {
  const { Links, browser, report, wait } = await meeting({ AutoGrant: 'when-free' });
  browser.RouteHumanInput = () => report({ Type: 'human-step', Summary: 'Clicked '.repeat(100) });
  const guest = await connect(await SessionClient.join(Links.Participant));
  await guest.call('requestControl');
  const clicks = () => (wait(), times(500, () => guest.call('sendInput', { Kind: 'pointer-click', X: 1, Y: 1 })));
  expect(await untilRefused(20, clicks)).toContain('This person has added 4 MB');
  expect(await guest.call('yieldControl')).toMatchObject({ Holder: null });
  await guest.call('getSession');
  await SessionClient.join(Links.Participant);
});

it('a person takes 100 connections, and stops nobody else', async () => {
  const { Links, expectStillRun } = await meeting();
  const guest = await SessionClient.join(Links.Viewer);
  await Promise.all(times(100, () => connect(guest)));
  await expect(guest.connect()).rejects.toThrow('This person has 100 connections');
  await connect(new SessionClient(parseLink(Links.Viewer)));
  await expectStillRun('Viewer');
});

const LINK = { ParticipantID: 'viewer', Name: 'Viewer', Role: 'Viewer' };

it('a link takes 1,000 connections with its guests, and another once one has closed', () => {
  const allowances = new Allowances();
  allowances.addGuest(LINK, 'guest');
  const [leave] = times(1000, () => allowances.connect(LINK));
  const connectGuest = () => allowances.connect({ ...LINK, ParticipantID: 'guest' });
  expect(connectGuest).toThrow('This link has 1000 connections');
  expect(() => allowances.connect({ ParticipantID: 'facilitator', Role: 'Facilitator' })).not.toThrow();
  times(2, leave);
  expect(connectGuest).not.toThrow();
  expect(connectGuest).toThrow('1000 connections');
});

it.each([
  { Type: 'presence', Person: LINK, Present: false },
  { Type: 'refused', Who: LINK, Operation: 'endSession', Reason: 'No.' },
])('$Type events count against a share', (event) => {
  const allowances = new Allowances();
  times(Math.ceil((16 * MB) / JSON.stringify(event).length), () => allowances.charge(event));
  expect(() => allowances.connect(LINK)).toThrow('16 MB');
});

it('facilitators invite 10,000 people, and the admin still can', () => {
  const allowances = new Allowances();
  times(10_000, () => allowances.addInvitation({ Role: 'Facilitator' }));
  expect(() => allowances.addInvitation({ Role: 'Facilitator' })).toThrow('10000 people');
  expect(() => allowances.addInvitation({ Role: 'Admin' })).not.toThrow();
});
