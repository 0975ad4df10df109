import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WheelhouseClient } from '@wheelhouse/client';
import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { serveCommand } from '../../fixtures/src/command.ts';
import { chromesOf } from '../../fixtures/src/processes.ts';
import { hasExited } from '../../packages/drivers/src/scratch.ts';
import { engineWith } from './providers.ts';

let site;
beforeAll(async () => {
  site = await serveSite({
    '/in': (_request, response) =>
      response
        .writeHead(200, { 'content-type': 'text/html', 'set-cookie': ['visit=1; HttpOnly', 'lasting=1; Max-Age=3600'] })
        .end(`<script>localStorage.token = 'kept'</script>`),
    '/who': ({ headers }, response) =>
      response
        .writeHead(200, { 'content-type': 'text/html' })
        .end(
          `Cookies: ${headers.cookie?.split('; ').sort().join()}. <script>document.write('Stored: ' + localStorage.token)</script>`,
        ),
  });
});
afterAll(() => site.close());

function withProfiles() {
  const dataDir = mkdtempSync(join(tmpdir(), 'profiles-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true, maxRetries: 10 }));
  const ProfilesDir = join(dataDir, 'profiles');
  const made = engineWith({ Name: 'Self-Hosted Chrome' }, { ProfilesDir });
  async function whoIs(Profile) {
    const { call, handle } = await made.start({ Profile });
    const { Output } = await call('OpenUrl', { url: `${site.url}/who` });
    await handle.Session.Close();
    return Output;
  }
  return { ...made, dataDir, ProfilesDir, whoIs };
}

it('keeps a sign-in for later sessions, privately and for one at a time, until it is deleted', async () => {
  const { engine, start, whoIs, ProfilesDir, errors } = withProfiles();
  const { handle } = await start({ Profile: 'Work', StartUrl: `${site.url}/in` });
  await expect(start({ Profile: 'work' })).rejects.toThrow('in use');
  await expect(engine.DeleteProfile('work')).rejects.toThrow('in use');
  await expect(start({ Profile: '../work' })).rejects.toThrow('Profile');
  expect(await engine.ListProfiles()).toEqual([{ Name: 'work', InUse: true }]);
  await handle.Session.Close();
  expect(await whoIs('work')).toContain('Cookies: lasting=1,visit=1. Stored: kept');
  expect(statSync(join(ProfilesDir, 'work')).mode & 0o077).toBe(0);

  const manifest = join(ProfilesDir, 'work', 'profile.json');
  writeFileSync(manifest, '{"Format": "wheelhouse-profile", "Version": 2}');
  await expect(start({ Profile: 'work' })).rejects.toThrow('upgrade Wheelhouse');
  await engine.DeleteProfile('work');
  expect(await engine.ListProfiles()).toEqual([]);
  expect(await whoIs('work')).toContain('Cookies: undefined. Stored: undefined');
  expect(errors).toEqual([]);
});

it.each([0, 1500])('keeps a sign-in when its server is killed, and its Chrome takes %i ms more to exit', async (ms) => {
  const { dataDir, ProfilesDir, whoIs } = withProfiles();
  const scratch = join(dataDir, '..');
  const server = await serveCommand(['--allow-private'], {
    WHEELHOUSE_TOKEN: 'admin-token',
    WHEELHOUSE_DATA_DIR: dataDir,
  });
  await new WheelhouseClient({ url: server.url, token: 'admin-token' }).call('createSession', {
    Profile: 'work',
    StartUrl: `${site.url}/in`,
  });
  const cookies = join(ProfilesDir, 'work', 'cookies.json');
  await expect.poll(() => existsSync(cookies) && readFileSync(cookies, 'utf8')).toContain('visit');
  const chromes = chromesOf(server.child.pid);
  const signal = (name) => chromes.forEach((pid) => process.kill(pid, name));
  signal('SIGSTOP');
  await server.stop('SIGKILL');
  const [who] = await Promise.all([whoIs('work'), sleep(ms).then(() => signal('SIGCONT'))]);
  expect(who).toContain('Cookies: lasting=1,visit=1. Stored: kept');
  await expect.poll(() => chromes.filter((pid) => !hasExited(-pid))).toEqual([]);

  await expect
    .poll(() => readdirSync(scratch).filter((name) => name.startsWith(`wheelhouse-${server.child.pid}-`)))
    .toEqual([]);
});
