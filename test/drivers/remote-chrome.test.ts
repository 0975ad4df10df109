import { once } from 'node:events';
import { serveSite } from '@wheelhouse/fixtures';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { startDebuggableChrome } from '../../fixtures/src/debuggable-chrome.ts';
import { engineWith } from './providers.ts';

let site, chrome;
beforeAll(async () => {
  [site, chrome] = await Promise.all([
    serveSite({
      '/cookie': `<body><script>document.body.append('Cookie: ' + document.cookie + '.')</script><a href="/cookie" target="_blank">More</a>`,
    }),
    startDebuggableChrome(),
  ]);
});
afterAll(() => Promise.all([site.close(), chrome.close()]));

const remote = (Configuration = {}, options?) =>
  engineWith({ Name: 'Remote Chrome', Configuration: { CdpEndpoint: chrome.ws, ...Configuration } }, options);

it.each([false, true])("leaves its owner's tabs alone, with ShareCookies %s", async (ShareCookies) => {
  const owner = await puppeteer.connect({ browserWSEndpoint: chrome.ws, defaultViewport: null });
  onTestFinished(() => owner.disconnect());
  const tabsOpen = async () =>
    (await (await owner.target().createCDPSession()).send('Target.getTargets')).targetInfos.filter(
      ({ type }) => type === 'page',
    ).length;
  const earlier = await owner.newPage();
  await earlier.goto(`${site.url}/cookie`);
  await earlier.evaluate(() => (document.cookie = 'owner=1'));
  const before = await tabsOpen();

  const { engine, start } = remote({ ShareCookies });
  const { handle, call } = await start({ BlockedDomains: ['localhost'], Viewport: { Width: 500, Height: 400 } });
  expect((await call('OpenUrl', { url: `${site.url}/cookie` })).Output).toContain(
    ShareCookies ? 'Cookie: owner=1.' : 'Cookie: .',
  );
  await call('Click', { text: 'More' });
  const later = await owner.newPage();
  expect((await later.goto(`${site.crossSiteUrl}/cookie`)).status()).toBe(200);
  for (const page of [earlier, later])
    expect(await page.evaluate(() => ['wheelhouse' in window, innerWidth === 500])).toEqual([false, false]);
  expect((await call('Tabs')).Output).toContain('2 tabs open');

  await engine.EndSession(handle.SessionID);
  await expect.poll(tabsOpen).toBe(before + 1);
  await Promise.all([earlier.close(), later.close()]);
});

it("shows a CDP client only the session's tabs", async () => {
  const { engine, start } = remote();
  const { startGateway } = await import('@wheelhouse/gateway');
  const gateway = await startGateway({ engine, adminToken: 'admin-token' });
  onTestFinished(() => gateway.close());
  const { handle } = await start({ StartUrl: `${site.url}/cookie` });
  const browser = await chromium.connectOverCDP(handle.Session.GetCdpEndpoint());
  onTestFinished(() => browser.close());
  const [context] = browser.contexts();
  expect(context.pages().map((page) => page.url())).toEqual([`${site.url}/cookie`]);
  await context.newPage();
  expect(await context.cookies()).toEqual([]);
  await expect.poll(() => handle.State.Tabs.length).toBe(2);
});

it('holds the URL checks for pages, redirects, frames and what a page fetches', async () => {
  const at = (name, path) => `http://${name}.localhost:${site.port}${path}`;
  site.routes['/redirect'] = (_request, response) =>
    response.writeHead(302, { location: at('unlisted', '/forbidden') }).end();
  site.routes['/framed'] = `<img src="${at('blocked', '/forbidden')}">`;
  site.routes['/busy'] =
    `<img src="${at('blocked', '/forbidden')}"><iframe src="${at('blocked', '/forbidden')}"></iframe>
    <iframe src="${at('cdn', '/framed')}"></iframe><script>fetch('${site.url}/forbidden').catch(() => {})</script>
    <a href="${at('unlisted', '/forbidden')}" target="_blank">Away</a>`;
  const { start } = remote({}, { AllowPrivate: false });
  const { call } = await start({
    PrivateHosts: ['*.localhost'],
    AllowedDomains: ['app.localhost'],
    BlockedDomains: ['blocked.localhost'],
  });
  expect((await call('OpenUrl', { url: at('app', '/redirect') })).Output).toContain('not in AllowedDomains');
  const { Output } = await call('OpenUrl', { url: at('app', '/busy') });
  expect([Output.includes('BlockedDomains'), Output.includes('PrivateHosts')]).toEqual([true, true]);
  expect((await call('Click', { text: 'Away' })).Output).toContain('not in AllowedDomains');
  expect([site.requests.includes('/framed'), site.requests.includes('/forbidden')]).toEqual([true, false]);
});

it('sends its headers, and says what is wrong with an endpoint without quoting its key', async () => {
  const guard = new WebSocketServer({
    host: '127.0.0.1',
    port: 0,
    verifyClient: ({ req }) => req.headers['x-key'] === 'right-header',
  });
  onTestFinished(() => guard.close());
  guard.on('connection', (near) => {
    const far = new WebSocket(chrome.ws);
    const opened = once(far, 'open');
    near
      .on('message', (data) => void opened.then(() => far.send(data, { binary: false })))
      .on('close', () => far.terminate());
    far.on('message', (data) => near.send(data, { binary: false }));
  });
  await once(guard, 'listening');
  const CdpEndpoint = `ws://127.0.0.1:${guard.address().port}/?token=query-secret`;
  expect(
    (await (await remote({ CdpEndpoint, Headers: { 'X-Key': 'right-header' } }).start()).call('Inspect')).Success,
  ).toBe(true);
  await expect(remote({ CdpEndpoint }).start()).rejects.toThrow(/^(?!.*query-secret).*refused the key/);
  await expect(remote({ CdpEndpoint: `127.0.0.1:${site.port}` }).start()).rejects.toThrow('HTTP 404');
  await expect(remote({ CdpEndpoint: 'ftp://secret@host' }).start()).rejects.toThrow('http or ws address');
});
