import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { checkOut, filesWithTyped, serveCheckout } from './checkout.ts';
import { engineWith } from './providers.ts';

// Chrome spares localhost some of its services, so the site needs a public name. No name leads off this machine.
vi.mock('node:dns/promises', () => ({ lookup: async () => [{ address: '127.0.0.1' }] }));

const SHOP = 'shop.example.com';
/** Chrome starts some of its services a minute after its own start. */
const IDLE_MS = 65_000;

async function checkedOut(options = {}) {
  const site = await serveCheckout();
  const ProfilesDir = mkdtempSync(join(tmpdir(), 'profiles-'));
  onTestFinished(() => rmSync(ProfilesDir, { recursive: true, maxRetries: 10 }));
  const { start } = engineWith({ Name: 'Self-Hosted Chrome' }, { ProfilesDir });
  // The proxy then refuses, and reports, every other host.
  const { call, handle } = await start({ AllowedDomains: [SHOP], StrictNetwork: true, ...options });
  const url = `http://${SHOP}:${site.port}`;
  await checkOut(call, url);
  await expect.poll(() => handle.Downloads.map(({ State }) => State)).toEqual(['completed', 'completed']);
  return { site, url, call, handle, ProfilesDir };
}

it(
  'makes no request of its own after a sign-in, typing, a download and a minute idle',
  { timeout: 150_000 },
  async () => {
    const { site, url, call, handle } = await checkedOut();
    await setTimeout(IDLE_MS);
    // By now it has saved all that it would. Only the session's cache may have any of it.
    expect(new Set(filesWithTyped(tmpdir()).map((path) => path.split('/')[2]))).toEqual(new Set(['cache']));

    site.routes['/control'] = '<img src="http://asked-for.example.com/">';
    await call('OpenUrl', { url: `${url}/control` });
    const otherHosts = () => handle.Events.After(0).flatMap(({ Type, Host }) => (Type === 'blocked' ? [Host] : []));
    await expect.poll(otherHosts).toEqual(['asked-for.example.com']);
    expect(site.requests.filter((path) => !(path.split('?')[0] in site.routes))).toEqual([]);

    await handle.Session.Close();
    expect(filesWithTyped(tmpdir())).toEqual([]);
  },
);

it('writes nothing that was typed into a named profile, while it runs or as it exits', async () => {
  const { handle, ProfilesDir } = await checkedOut({ Profile: 'work' });
  expect(filesWithTyped(ProfilesDir)).toEqual([]);
  await handle.Session.Close();
  expect(readdirSync(join(ProfilesDir, 'work/chrome/Default'))).toContain('Cookies');
  expect(filesWithTyped(tmpdir())).toEqual([]);
});
