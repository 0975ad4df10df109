import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serveSite } from '@wheelhouse/fixtures';
import { startGateway } from '@wheelhouse/gateway';
import CDP from 'chrome-remote-interface';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { RemoteBrowserChannel, RemoteBrowserEngine } from '../../src/index.ts';
import { takeOver } from './providers.ts';

const PAGE = `<style>button, a { display: block; width: 200px; height: 50px } body { margin: 0 }</style>
  <button id="count" onclick="debugger; fetch('/counted').then(() => (this.textContent = 'Count ' + ++window.n))">Count 0</button>
  <a href="/" target="_blank">New tab</a><p id="keys"></p><input type="file">
  <script>window.n = 0; onkeyup = ({ key }) => keys.append(key + ' up')</script>`;

let site, engine, gateway, handle, channel, endpoint;
beforeAll(async () => {
  site = await serveSite({ '/': PAGE, '/counted': '' });
  engine = new RemoteBrowserEngine({ AllowPrivate: true, Providers: [] });
  gateway = await startGateway({ engine, adminToken: 'admin-token' });
  handle = await engine.StartSession({ ProviderName: 'Self-Hosted Chrome', BlockedDomains: ['localhost'] });
  channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
  endpoint = handle.Session.GetCdpEndpoint();
});
afterAll(async () => {
  await engine.Close();
  await Promise.all([gateway.close(), site.close()]);
});
beforeEach(async () => {
  handle.GrantControl('Agent');
  while (handle.State.Tabs.length > 1) await channel.ExecuteServerTool('Tabs', { action: 'close' });
  await handle.Session.Navigate(site.url);
});

const outline = async () => (await channel.ExecuteServerTool('browser_Inspect')).Output;
const personClicks = (Y) => handle.RouteHumanInput({ Kind: 'pointer-click', X: 20, Y });

async function raw() {
  const client = await CDP({ target: endpoint, local: true });
  onTestFinished(() => client.close());
  const { targetId } = (await client.send('Target.getTargets')).targetInfos.find(({ type }) => type === 'page');
  const { sessionId } = await client.send('Target.attachToTarget', { targetId, flatten: true });
  return { client, send: (method, params = {}) => client.send(method, params, sessionId) };
}

const clients = {
  async Playwright() {
    const browser = await chromium.connectOverCDP(endpoint.replace(/\?.*/, ''), {
      headers: { authorization: 'Bearer admin-token' },
    });
    const [page] = browser.contexts()[0].pages();
    await page.route('**/*', (route) => route.continue());
    return {
      click: () => page.click('#count'),
      hold: () => page.keyboard.down('Shift'),
      tryToAct: () => page.mouse.click(20, 20),
      clickInNewTab: () => browser.contexts()[0].pages()[1].click('#count'),
      pages: () => browser.contexts()[0].pages().length,
      close: () => browser.close(),
    };
  },
  async Puppeteer() {
    const browser = await puppeteer.connect({ browserWSEndpoint: endpoint });
    const [page] = await browser.pages();
    await page.setRequestInterception(true);
    page.on('request', (request) => void request.continue());
    return {
      click: () => page.click('#count'),
      hold: () => page.keyboard.down('Shift'),
      tryToAct: () => page.mouse.move(20, 20),
      clickInNewTab: async () => (await browser.pages())[1].click('#count'),
      pages: async () => (await browser.pages()).length,
      close: () => browser.close(),
    };
  },
};

it.each(Object.keys(clients))('%s drives, is fenced by a takeover, and works again after it', async (name) => {
  const client = await clients[name]();
  await client.click();
  await expect.poll(outline).toContain('Count 1');
  await client.hold();

  takeOver(handle);
  await expect(client.tryToAct()).rejects.toThrow('Customer');
  personClicks(20);
  await expect.poll(outline).toMatch(/Count 2.*Shift up/s);
  personClicks(70);
  await expect.poll(outline).toMatch(/tab 2; 2 are open.*Count 0|2 are open.*Count 0/s);
  handle.YieldControl('Human');

  await expect.poll(client.pages).toBe(2);
  await client.clickInNewTab();
  await expect.poll(outline).toContain('Count 1');
  await client.close();
  expect((await handle.Session.Navigate(site.url)).Success).toBe(true);
});

it("suspends a raw client's interception and debugger for a person, lets it read, and restores them", async () => {
  const { client, send } = await raw();
  const stops = [];
  for (const event of ['Fetch.requestPaused', 'Debugger.paused']) client.on(event, () => stops.push(event));
  await send('Fetch.enable');
  await send('Debugger.enable');
  const click = () => void send('Runtime.evaluate', { expression: 'count.click()' }).catch(() => undefined);
  click();
  await expect.poll(() => stops).toEqual(['Debugger.paused']);

  takeOver(handle);
  await expect.poll(outline).toContain('Count 1');
  for (const method of ['Runtime.evaluate', 'Input.insertText', 'Page.reload', 'Fetch.enable']) {
    await expect(send(method, { expression: '1', text: 'x' })).rejects.toThrow('is driving');
  }
  expect((await send('DOM.getDocument')).root.nodeName).toBe('#document');
  personClicks(20);
  await expect.poll(outline).toContain('Count 2');

  handle.YieldControl('Human');
  click();
  await expect.poll(() => stops.length).toBe(2);
  await send('Debugger.resume');
  await expect.poll(() => stops.at(-1)).toBe('Fetch.requestPaused');
  await client.close();
  await expect.poll(outline).toContain('Count 3');
});

it('refuses what would get round the network policy or reach this machine', async () => {
  const { client, send } = await raw();
  const folder = mkdtempSync(join(tmpdir(), 'private-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'file.txt');
  writeFileSync(file, 'private');
  const { nodeId } = await send('DOM.querySelector', {
    nodeId: (await send('DOM.getDocument')).root.nodeId,
    selector: 'input',
  });
  const refusals = [
    [send('Page.navigate', { url: `file://${file}` }), 'file: addresses are blocked'],
    [send('Page.navigate', { url: ` view-source:${site.url}` }), 'addresses are blocked'],
    [send('Page.navigate', { url: site.crossSiteUrl }), 'BlockedDomains'],
    [client.send('Target.createTarget', { url: 'chrome://version' }), 'addresses are blocked'],
    [client.send('Target.createBrowserContext', { proxyServer: 'direct://' }), 'network policy'],
    [client.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: folder }), 'download path'],
    [send('Page.setDownloadBehavior', { behavior: 'allow', downloadPath: folder }), 'not relayed'],
    [send('DOM.setFileInputFiles', { nodeId, files: [file] }), 'upload folder'],
    [
      send('Input.dispatchDragEvent', {
        type: 'drop',
        x: 1,
        y: 1,
        data: { items: [], files: [file], dragOperationsMask: 1 },
      }),
      'upload folder',
    ],
    [client.send('Target.sendMessageToTarget', { message: '{}' }), 'not relayed'],
    [client.send('Extensions.loadUnpacked', { path: folder }), 'not relayed'],
  ];
  const messages = await Promise.all(refusals.map(([attempt]) => attempt.catch(({ message }) => message)));
  expect(messages).toEqual(refusals.map(([, cause]) => expect.stringContaining(cause)));

  const { browserContextId } = await client.send('Target.createBrowserContext', { disposeOnDetach: true });
  const { targetId } = await client.send('Target.createTarget', { url: site.url, browserContextId });
  const { sessionId } = await client.send('Target.attachToTarget', { targetId, flatten: true });
  await expect.poll(outline).toMatch(/2 are open.*Count 0/s);
  const expression = `fetch('${site.crossSiteUrl}/forbidden').catch(() => 'failed')`;
  expect((await client.send('Runtime.evaluate', { expression, awaitPromise: true }, sessionId)).result.value).toBe(
    'failed',
  );
  expect(site.requests).not.toContain('/forbidden');
  await client.send('Target.disposeBrowserContext', { browserContextId });
});

it('is for the admin alone, and closes when there is something to hide', async () => {
  const { Tokens } = await gateway.invite(handle.SessionID);
  const connect = (token) => CDP({ target: endpoint.replace(/token=.*/, `token=${token}`), local: true });
  await expect(connect(Tokens.Facilitator)).rejects.toThrow('403');
  await expect(connect('mistyped')).rejects.toThrow('401');
  const closed = async () => {
    const { client } = await raw();
    return { closing: new Promise((resolve) => client.once('disconnect', resolve)) };
  };

  const first = await closed();
  takeOver(handle);
  handle.SetPrivate(true);
  await first.closing;
  await expect(raw()).rejects.toThrow('409');
  handle.YieldControl('Human');

  const second = await closed();
  handle.UpdateContext({ Context: { pin: '482913' } });
  await second.closing;
  expect(() => handle.Session.GetCdpEndpoint()).toThrow('holds Context');
});
