import { parseLink } from '@wheelhouse/base';
import { SessionClient } from '@wheelhouse/client';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { describe, expect, it, onTestFinished } from 'vitest';
import { temporaryFolder } from './serve.ts';

async function connect(client) {
  const connection = await client.connect({ after: 0 });
  onTestFinished(() => connection.close());
  return connection;
}

async function meeting() {
  const served = await fakeGateway({}, {}, { AuditDir: temporaryFolder() });
  const as = (token) => new SessionClient({ url: served.url, sessionID: served.SessionID, token });
  const host = as(served.Tokens.Facilitator);
  async function invite(by, details = {}, options?) {
    const person = { Name: 'Customer', Role: 'Participant', ExternalID: 'crm-42', ...details };
    const { Token, ParticipantID } = await by.call('addParticipant', person, options);
    return Object.assign(as(Token), { ParticipantID });
  }
  async function drive(client, Summary = 'Clicked') {
    await client.call('requestControl');
    await host.call('grantControl', { To: 'Human' });
    served.report({ Type: 'human-step', Summary });
  }
  return { ...served, as, host, admin: as(ADMIN), agent: as(served.Tokens.Agent), invite, drive };
}

const isValid = (client) =>
  client.call('getSession').then(
    () => true,
    ({ Code }) => Code,
  );

it('tells a remote agent of each turn once, whether or not it hears notes as they arise', async () => {
  for (const listens of [false, true]) {
    const { Links, agent, drive } = await meeting();
    const connection = await connect(agent);
    const tools = await connection.tools();
    const heard = [];
    if (listens) tools.SubscribeToNotes(({ text }) => heard.push(text));
    const guests = [
      await SessionClient.join(Links.Participant, 'Sam'),
      await SessionClient.join(Links.Participant, 'Sam'),
    ];
    for (let count = 0; count < 20; count++) {
      await drive(guests[count % 2], `Step ${count}`);
      await guests[count % 2].call('yieldControl');
    }
    const { Output } = await tools.ExecuteServerTool('browser_Inspect');
    const told = [...heard, Output].join('\n');
    expect(told.match(/Step \d+/g)).toEqual(Array.from({ length: 20 }, (_, count) => `Step ${count}`));
    expect(told).toMatch(/"Sam"\) handed it back.\n.*\n- Step 0\n[^]*"Sam \(2\)"\) handed it back.\n.*\n- Step 1\n/);
  }
});

it("keeps a guest's new name in their other tabs, and when an older token comes back", async () => {
  const { Links, handle, host } = await meeting();
  await SessionClient.join(Links.Viewer, 'Sam');
  const guest = await SessionClient.join(Links.Facilitator);
  const [tab, other] = [await connect(guest), await connect(guest)];
  await tab.call('takeControl');
  expect(await tab.call('join', { Name: 'Sam' })).toMatchObject({ Name: 'Sam (2)' });
  await other.call('setPrivate', { Private: true });
  const later = await connect(guest);
  const named = { Name: 'Sam (2)' };
  expect([other.identity, later.identity]).toMatchObject([named, named]);
  expect(await host.call('getSession')).toMatchObject({ Holder: named, PrivateTo: named, People: [named] });
  await other.call('endSession');
  expect(handle.Events.After(0).at(-1).Reason).toContain('Sam (2)');
});

describe('an ExternalID', () => {
  it('gives the same person, who is back in their private turn', async () => {
    const { host, admin, invite, drive, report } = await meeting();
    const first = await invite(host);
    await drive(first);
    await first.call('setPrivate', { Private: true });
    report({ Type: 'page', Url: 'https://bank.test/', Title: 'Statement' });
    const again = [await invite(host), await invite(admin, { Name: 'Renamed' })];
    for (const client of [first, ...again]) {
      const Holder = { ParticipantID: client.ParticipantID, Name: 'Renamed' };
      expect(await client.call('getSession')).toMatchObject({ Title: 'Statement', Holder });
    }
    const other = await invite(host, { Name: 'Renamed', ExternalID: 'crm-43' });
    expect((await other.call('getSession')).Title).toBe('');
  });

  it('is shown to facilitators, its person and the audit log, and to nobody else', async () => {
    const { Links, host, admin, agent, invite } = await meeting();
    const customer = await invite(host);
    const others = [agent, await SessionClient.join(Links.Participant), await SessionClient.join(Links.Viewer)];
    const connections = await Promise.all([host, admin, customer, ...others].map(connect));
    const knows = async (connection) =>
      [await connection.call('getSession'), connection.state, connection.recentEvents].map((seen) =>
        JSON.stringify(seen).includes('crm-42'),
      );
    expect(await Promise.all(connections.map(knows))).toEqual(
      [true, true, true, false, false, false].map((known) => [known, known, known]),
    );
    const Person = { ParticipantID: customer.ParticipantID, ExternalID: 'crm-42' };
    const { Entries } = await host.call('getAudit');
    expect(Entries.filter((entry) => entry.Person?.ExternalID)).toMatchObject([
      { Type: 'invited', Person, By: { Name: 'Facilitator' } },
      { Type: 'presence', Person },
    ]);
  });

  it("is refused to a facilitator who did not invite that person, also by the link's own token", async () => {
    const { Links, host, invite } = await meeting();
    const joined = await SessionClient.join(Links.Facilitator);
    const links = [Links.Facilitator, (await host.call('getLinks')).Facilitator];
    await invite(host, {}, { CallID: 'first' });
    for (const other of [joined, ...links.map((link) => new SessionClient(parseLink(link)))])
      await expect(invite(other, {}, { CallID: 'first' })).rejects.toMatchObject({ Code: 'forbidden' });
  });

  it('is taken from a facilitator who named it before the host did', async () => {
    const { Links, host, invite } = await meeting();
    const facilitator = await SessionClient.join(Links.Facilitator);
    const early = await invite(facilitator);
    expect((await invite(facilitator)).ParticipantID).toBe(early.ParticipantID);
    const watching = await connect(early);
    const customer = await invite(host);
    await expect.poll(() => watching.status).toBe('closed');
    await expect(invite(facilitator)).rejects.toMatchObject({ Code: 'forbidden' });
    const { ParticipantID } = await facilitator.call('join');
    await host.call('removeParticipant', { ParticipantID });
    expect(await Promise.all([early, customer].map(isValid))).toEqual(['unauthenticated', true]);
  });

  it.each(['a removal', 'a change of role'])('revives no earlier token after %s', async (after) => {
    const { host, invite, handle } = await meeting();
    const before = await invite(host, { Role: 'Facilitator' });
    const { Facilitator } = await before.call('getLinks');
    const earlier = [before, new SessionClient(parseLink(Facilitator)), await SessionClient.join(Facilitator)];
    await before.call('takeControl');
    if (after === 'a removal') await host.call('removeParticipant', { ParticipantID: before.ParticipantID });
    else await invite(host, { Role: 'Viewer' });
    expect(handle.State.Holder).toBeNull();
    const now = await invite(host, { Role: 'Facilitator' });
    const link = (await now.call('getLinks')).Viewer;
    const later = [now, new SessionClient({ ...now.address, token: (await now.call('join')).Token })];
    later.push(await SessionClient.join(link));
    expect(now.ParticipantID).toBe(before.ParticipantID);
    expect(await Promise.all(earlier.map(isValid))).toEqual(Array(3).fill('unauthenticated'));
    expect(await Promise.all(later.map(isValid))).toEqual([true, true, true]);
  });
});
