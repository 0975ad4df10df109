import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WheelhouseClient } from '@wheelhouse/client';
import { expect, it, onTestFinished } from 'vitest';
import { serveCommand } from '../../fixtures/src/command.ts';
import { descendantsOf } from '../../fixtures/src/processes.ts';

async function serving(variables = {}) {
  const server = await serveCommand([], { WHEELHOUSE_TOKEN: 'admin-token', ...variables });
  onTestFinished(() => server.stop().then(() => undefined));
  return { ...server, admin: new WheelhouseClient({ url: server.url, token: 'admin-token' }) };
}

it('SIGTERM takes no new session, lets a running one finish, and then exits', async () => {
  const { admin, child, exited, url } = await serving({ WHEELHOUSE_DRAIN_MS: '600000' });
  const session = admin.session((await admin.call('createSession')).SessionID);
  child.kill('SIGTERM');
  await expect.poll(async () => (await fetch(new URL('/healthz', url))).status).toBe(503);
  await expect(admin.call('createSession')).rejects.toThrow('shutting down');
  expect((await session.call('callTool', { Name: 'browser_Inspect' })).Success).toBe(true);
  await session.call('endSession');
  expect(await exited).toEqual([0, null]);
});

it('after SIGKILL no process is left, the next start clears the leftovers, and the audit log opens', async () => {
  const WHEELHOUSE_DATA_DIR = mkdtempSync(join(tmpdir(), 'kept-'));
  onTestFinished(() => rmSync(WHEELHOUSE_DATA_DIR, { recursive: true }));
  const first = await serving({ WHEELHOUSE_DATA_DIR });
  const { SessionID } = await first.admin.call('createSession');
  await first.admin.session(SessionID).call('callTool', { Name: 'browser_Inspect' });
  const children = descendantsOf(first.child.pid).map(({ pid }) => pid);
  const leftovers = () => readdirSync(tmpdir()).filter((name) => name.startsWith(`wheelhouse-${first.child.pid}-`));
  await first.stop('SIGKILL');
  await expect.poll(() => descendantsOf(0).filter(({ pid }) => children.includes(pid))).toEqual([]);
  expect([children.length > 2, leftovers().length > 0]).toEqual([true, true]);

  const second = await serving({ WHEELHOUSE_DATA_DIR });
  await expect.poll(leftovers).toEqual([]);
  expect((await second.admin.session(SessionID).call('getAudit')).Entries.at(-1)).toMatchObject({
    Name: 'browser_Inspect',
  });
});
