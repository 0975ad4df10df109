import { mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findChrome } from '@wheelhouse/setup';
import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { chromesOf, descendantsOf } from '../../fixtures/src/processes.ts';
import { engineWith, takeOver } from '../drivers/providers.ts';

let site;
beforeAll(async () => {
  site = await serveSite({
    '/in': (_request, response) =>
      response.writeHead(302, { location: '/shop', 'set-cookie': 'visit=1; HttpOnly' }).end(),
    '/shop': ({ headers }, response) =>
      response.writeHead(200, { 'content-type': 'text/html' })
        .end(`<input aria-label="Note" style="position: fixed; inset: 0; height: 50px"><br><br><br><p>Cookie: ${headers.cookie}</p>
          <button onclick="fetch('/pay')">Pay</button><button onclick="for (;;);">Loop</button>
          <button onclick="for (const all = []; ; ) all.push(new Array(1e6).fill(0.5))">Eat</button>`),
    '/restless': `<script>let n = 0; while (n < 500) history.replaceState(0, '', '#' + ++n);</script>`,
  });
});
afterAll(() => site.close());

const selfHosted = (options?) => engineWith({ Name: 'Self-Hosted Chrome' }, options);
const relaunches = (handle) =>
  handle.Events.After(0).filter(({ Type, State }) => Type === 'relaunch' && State === 'ready').length;

it('replaces a killed Chrome at its last address, with its cookies, floor and viewers, and repeats nothing', async () => {
  const { engine, start, errors } = selfHosted({ MaxRelaunches: 2 });
  const { handle, call } = await start({ StartUrl: `${site.url}/in`, Viewport: { Width: 700, Height: 500 } });
  const [first] = chromesOf();
  const bystander = await start({ StartUrl: `${site.url}/shop` });
  const others = chromesOf().filter((pid) => pid !== first);
  const kill = () =>
    process.kill(
      chromesOf().find((pid) => !others.includes(pid)),
      'SIGKILL',
    );
  const ref = /"Pay" \[(e\d+)]/.exec((await call('Inspect')).Output)[1];
  let frames = 0;
  await engine.PipeScreencastToTrack(handle.SessionID, () => frames++);

  site.routes['/pay'] = kill;
  expect(await call('Click', { ref })).toEqual({
    Success: false,
    Output: expect.stringMatching(/Chrome exited.*unknown/),
  });
  const seen = frames;
  expect((await call('Inspect')).Output).toMatch(/A new browser has been opened.*Cookie: visit=1/s);
  expect((await call('Click', { ref })).Output).toContain(`no ref ${ref}`);
  expect(site.requests.filter((path) => path === '/pay')).toHaveLength(1);
  await expect.poll(() => frames).toBeGreaterThan(seen);

  takeOver(handle);
  kill();
  await expect.poll(() => relaunches(handle)).toBe(2);
  handle.RouteHumanInput({ Kind: 'pointer-click', X: 20, Y: 20 });
  handle.RouteHumanInput({ Kind: 'text', Text: 'Still mine' });
  await expect.poll(async () => (await call('Inspect')).Output).toContain('value="Still mine"');
  expect(Buffer.from(await handle.Session.CaptureScreenshot(), 'base64').readUInt32BE(16)).toBe(700);

  kill();
  await expect.poll(() => engine.ActiveSessions.length).toBe(1);
  expect(handle.Events.After(0).at(-1)).toMatchObject({ Type: 'ended', Reason: 'Chrome exited unexpectedly.' });
  expect([(await bystander.call('Inspect')).Success, relaunches(bystander.handle), errors]).toEqual([true, 0, []]);
}, 120_000);

it('tells of a crashed tab, one out of memory and one in an endless loop, and can load each again', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'small-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  // A small heap, so that running out of it is quick.
  const ExecutablePath = join(folder, 'chrome');
  writeFileSync(ExecutablePath, `#!/bin/sh\nexec "${findChrome()}" --js-flags=--max-old-space-size=64 "$@"`, {
    mode: 0o755,
  });
  const { call } = await selfHosted().start({ StartUrl: `${site.url}/shop`, Configuration: { ExecutablePath } });
  const reopens = async () =>
    expect((await call('OpenUrl', { url: `${site.url}/shop` })).Output).toContain('button "Pay"');
  site.routes['/pay'] = () => {
    for (const { pid } of descendantsOf().filter(({ command }) => command.includes('--type=renderer')))
      process.kill(pid, 'SIGKILL');
  };
  expect((await call('Click', { text: 'Pay' })).Output).toContain('The page crashed');
  await reopens();
  await call('Click', { text: 'Eat' });
  await expect.poll(async () => (await call('Inspect')).Output, { timeout: 60_000 }).toContain('The page crashed');
  await reopens();
  expect((await call('Click', { text: 'Loop' })).Output).toContain('not responding');
  await reopens();
}, 180_000);

it('is not flooded by a page that changes its address 500 times, and tells of the last', async () => {
  const { handle } = await selfHosted().start({ StartUrl: `${site.url}/restless` });
  await expect.poll(() => handle.State.Tabs[0].Url, { timeout: 50_000 }).toContain('#500');
  const told = handle.Events.After(0).filter(({ Type }) => Type === 'page');
  expect(told.length).toBeLessThanOrEqual(201 + (Date.now() - handle.StartedAt) / 100);
});

it.runIf(process.platform === 'linux')(
  'goes on while the disk is full, and loses no line of the audit log',
  async () => {
    const AuditDir = mkdtempSync(join(tmpdir(), 'audit-'));
    onTestFinished(() => rmSync(AuditDir, { recursive: true }));
    const { engine, start, errors } = selfHosted({ AuditDir });
    const { handle, call } = await start();
    const file = join(AuditDir, `${handle.SessionID}.jsonl`);
    renameSync(file, `${file}.kept`);
    // Every write to this device fails as on a full disk.
    symlinkSync('/dev/full', file);
    for (const tool of ['Inspect', 'Tabs']) expect((await call(tool)).Success).toBe(true);
    expect(errors).toMatchObject([{ code: 'ENOSPC' }]);
    renameSync(`${file}.kept`, file);
    await engine.EndSession(handle.SessionID);
    const { Entries } = await engine.GetAuditLog(handle.SessionID);
    expect(Entries.filter(({ Type }) => Type !== 'page').map(({ Name, Type }) => Name ?? Type)).toEqual([
      'browser_Inspect',
      'browser_Tabs',
      'ended',
    ]);
  },
);
