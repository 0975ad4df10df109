import { partsOf } from '@wheelhouse/server';
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WheelhouseClient } from '@wheelhouse/client';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { expect, it, onTestFinished } from 'vitest';
import { temporaryFolder } from './serve.ts';

const adminOf = ({ url, SessionID }) => new WheelhouseClient({ url, token: ADMIN }).session(SessionID);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const PRESS = { Name: 'browser_Key', Arguments: { key: 'a' } };

/** Makes actions and reads of the audit log wait until the returned function is called. */
function stall({ browser, engine }) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  browser.respond = () => released.then(() => ({ Success: true, CurrentUrl: browser.url }));
  engine.GetAuditLog = () => released.then(() => ({ Entries: [] }));
  return release;
}

async function socketOf(served) {
  const socket = await adminOf(served).connect();
  onTestFinished(() => socket.close());
  return socket;
}

it('queues 256 actions behind the running one, refuses the next at once, and loses none', async () => {
  const served = await fakeGateway();
  const release = stall(served);
  const socket = await socketOf(served);
  const queued = times(257, () => socket.call('callTool', PRESS));
  expect((await socket.call('callTool', PRESS)).Output).toContain('256 calls are already waiting');
  release();
  expect((await Promise.all(queued)).filter(({ Success }) => Success)).toHaveLength(257);
});

it('runs 1,024 calls on a WebSocket, and refuses the next at once', async () => {
  const served = await fakeGateway();
  const release = stall(served);
  const socket = await socketOf(served);
  const running = times(1024, () => socket.call('getAudit'));
  await expect(socket.call('getSession')).rejects.toMatchObject({ Code: 'too-many' });
  release();
  expect(await Promise.all(running)).toEqual(times(1024, () => ({ Entries: [] })));
});

it('lets 1,000 people wait for the wheel', async () => {
  const { handle } = await fakeGateway();
  const refusals = times(1001, (index) => handle.RequestControl({ ParticipantID: `p${index}`, Name: 'Guest' }));
  expect(refusals.filter(Boolean)).toEqual([expect.stringContaining('1000 people are waiting')]);
});

it('ends a session whose audit log is full, and says why', async () => {
  const { handle, engine } = await fakeGateway({}, {}, { AuditDir: temporaryFolder() });
  const ended = new Promise((resolve) =>
    handle.Events.Subscribe(({ Type, Reason }) => Type === 'ended' && resolve(Reason)),
  );
  const name = 'x'.repeat(1024 ** 2);
  times(129, (index) => partsOf(handle).session.removePerson(name + index));
  expect(await ended).toContain('128 MB');
  await expect.poll(() => engine.ActiveSessions).toEqual([]);
});

it.each([
  ['a hundred', 100, 1],
  ['2 GB', 1, 2 * 1024 ** 3],
])('starts no recording once a session has %s of them', async (_limit, count, bytes) => {
  const recordingsDir = temporaryFolder();
  const served = await fakeGateway({ recordingsDir, media: { video: {} } });
  mkdirSync(join(recordingsDir, served.SessionID));
  for (const file of times(count, (index) => join(recordingsDir, served.SessionID, `${1e12 + index}.webm`))) {
    writeFileSync(file, '');
    truncateSync(file, bytes);
  }
  await expect(adminOf(served).call('setRecording', { On: true })).rejects.toMatchObject({ Code: 'too-many' });
  expect(await adminOf(served).call('listRecordings')).toHaveLength(count);
});

it('says what recording lacks, where it cannot be done', async () => {
  const served = await fakeGateway({ recordingsDir: temporaryFolder() });
  await expect(adminOf(served).call('setRecording', { On: true })).rejects.toThrow('no video encoder');
  expect((await adminOf(served).call('setRecording', { On: false })).Recording).toBe(false);
});
