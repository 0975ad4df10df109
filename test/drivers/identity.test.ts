import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serveSite } from '@wheelhouse/fixtures';
import { chromeProduct, findChrome } from '@wheelhouse/setup';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { startDebuggableChrome } from '../../fixtures/src/debuggable-chrome.ts';
import { chromesOf } from '../../fixtures/src/processes.ts';
import { engineWith } from './providers.ts';

const WINDOWS_EDGE =
  'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36 Edg/131.0.0.0';
const FIREFOX = 'Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:133.0) Gecko/20100101 Firefox/133.0';
const REGION = { Locale: 'de_ch', TimeZone: 'asia/tokyo', Geolocation: { latitude: '47.5', longitude: '-8.25' } };
const IN_REGION = { languages: 'de-CH,de', locale: 'de-CH', timeZone: 'Asia/Tokyo' };

const REPORT = `async function report(place) {
  const { userAgent, platform, languages, webdriver, userAgentData } = navigator;
  const { locale, timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  const hints = await userAgentData?.getHighEntropyValues(['fullVersionList', 'bitness']);
  const body = JSON.stringify({ place, userAgent, platform, languages: languages.join(), webdriver, locale, timeZone, hints });
  await fetch('/report', { method: 'POST', body });
}`;
const PLACES = ['frame', 'nested', 'page', 'popup', 'service', 'shared', 'unrelated', 'worker'];

let site, reports, requests;
beforeAll(async () => {
  const serve = (type, body) => (request, response) => {
    requests.push({ url: request.url, ...request.headers });
    response.writeHead(200, { 'content-type': type, 'accept-ch': 'sec-ch-ua-full-version-list' }).end(body);
  };
  const page = (place, more = '') => serve('text/html', `<script>${REPORT}; report('${place}')</script>${more}`);
  const script = (place, more = '') => serve('text/javascript', `${REPORT}; report('${place}'); ${more}`);
  site = await serveSite({
    '/report': async (request, response) => {
      reports.push(JSON.parse(Buffer.concat(await request.toArray()).toString()));
      serve('text/plain', '')(request, response);
    },
    '/frame': page('frame'),
    '/popup': page('popup', `<button onclick="report('later')">Again</button>`),
    '/unrelated': page('unrelated'),
    '/worker.js': script('worker', `new Worker('/nested.js')`),
    '/nested.js': script('nested'),
    '/shared.js': script('shared'),
    '/service.js': script('service'),
    '/where': `<body><script>navigator.geolocation.getCurrentPosition(
      ({ coords }) => document.body.append('At ' + [coords.latitude, coords.longitude]),
      ({ code }) => document.body.append('Refused ' + code))</script>`,
  });
  site.routes['/'] = page(
    'page',
    `<iframe src="${site.crossSiteUrl}/frame"></iframe>
    <button onclick="window.open('/popup')">Popup</button><a href="/unrelated" target="_blank">Unrelated</a>
    <script>new Worker('/worker.js'); new SharedWorker('/shared.js'); navigator.serviceWorker.register('/service.js')</script>`,
  );
});
afterAll(() => site.close());

const selfHosted = (options?) => engineWith({ Name: 'Self-Hosted Chrome' }, options);

/** Opens every kind of page and worker, and ends in the popup. */
async function visit(call) {
  [reports, requests] = [[], []];
  await call('OpenUrl', { url: site.url });
  await call('Click', { text: 'Unrelated' });
  await call('Tabs', { action: 'switch', tab: 1 });
  await call('Click', { text: 'Popup' });
  await expect.poll(() => reports.map(({ place }) => place).sort()).toEqual(PLACES);
}

const distinct = (items, pick) => [...new Set(items.map(pick))].filter((value) => value !== undefined);
const listed = (brands) => brands.map(({ brand, version }) => `"${brand}";v="${version}"`).join(', ');

async function expectPosition(call, text, path = '/where') {
  await call('OpenUrl', { url: site.url + path });
  await expect.poll(async () => (await call('GetPageText')).Output).toContain(text);
}

it('is an ordinary Chrome everywhere, even just after an update, and gives no position', async () => {
  const cache = mkdtempSync(join(tmpdir(), 'cache-'));
  onTestFinished(() => rmSync(cache, { recursive: true }));
  const ExecutablePath = join(cache, 'chrome');
  vi.stubEnv('WHEELHOUSE_CACHE_DIR', cache);
  onTestFinished(() => void vi.unstubAllEnvs());
  writeFileSync(ExecutablePath, '#!/bin/sh\necho Chromium 99.0.1.2', { mode: 0o755 });
  await chromeProduct(ExecutablePath);
  writeFileSync(ExecutablePath, `#!/bin/sh\nexec "${findChrome()}" "$@"`);
  const { call } = await selfHosted().start({ Configuration: { ExecutablePath } });
  await visit(call);
  const [version] = /\d+(\.\d+){3}/.exec(await chromeProduct(findChrome()));
  const { userAgent, hints, webdriver } = reports.find(({ place }) => place === 'page');
  expect(webdriver).toBe(false);
  expect(userAgent).toContain(` Chrome/${parseInt(version)}.0.0.0 `);
  expect(hints.fullVersionList).toContainEqual({ brand: 'Chromium', version });
  expect(reports).toEqual(PLACES.map(() => expect.objectContaining({ userAgent, hints })));
  expect(distinct(requests, (headers) => headers['user-agent'])).toEqual([userAgent]);
  expect(distinct(requests, (headers) => headers['sec-ch-ua'])).toEqual([listed(hints.brands)]);
  expect(distinct(requests, (headers) => headers['sec-ch-ua-full-version-list'])).toEqual([
    listed(hints.fullVersionList),
  ]);
  await expectPosition(call, 'Refused 1');
});

it('has the user agent and region that it is given everywhere, also when a tab or the browser has gone', async () => {
  const { engine, start } = selfHosted({ TimeZone: 'Asia/Tokyo', Locale: 'fr' });
  await engine.KeepWarm();
  const spare = chromesOf();
  const { handle, call } = await start({ ...REGION, TimeZone: undefined, UserAgent: WINDOWS_EDGE });
  await visit(call);
  const brands = '"Microsoft Edge";v="131", "Chromium";v="131", "Not_A Brand";v="24"';
  const everywhere = { ...IN_REGION, userAgent: WINDOWS_EDGE, platform: 'Win32', hints: { platform: 'Windows' } };
  expect(reports).toMatchObject(PLACES.map(() => everywhere));
  expect(distinct(reports, ({ hints }) => listed(hints.brands))).toEqual([brands]);
  const sent = ['user-agent', 'accept-language', 'sec-ch-ua', 'sec-ch-ua-platform'];
  expect(sent.flatMap((name) => distinct(requests, (headers) => headers[name]))).toEqual([
    WINDOWS_EDGE,
    'de-CH,de;q=0.9',
    brands,
    '"Windows"',
  ]);

  await call('Tabs', { action: 'close', tab: 1 });
  await expect
    .poll(() => call('Click', { text: 'Again' }).then(() => reports.at(-1)))
    .toMatchObject({ ...everywhere, place: 'later' });

  reports = [];
  process.kill(
    chromesOf().find((pid) => !spare.includes(pid)),
    'SIGKILL',
  );
  await expect.poll(() => reports).toMatchObject([everywhere]);
  await expect.poll(() => handle.Events.After(0).findLast(({ Type }) => Type === 'relaunch').State).toBe('ready');
  await expectPosition(call, 'At 47.5,-8.25');
  site.routes['/framed'] = `<iframe allow="geolocation" src="${site.crossSiteUrl}/where"></iframe>`;
  await expectPosition(call, 'At 47.5,-8.25', '/framed');
  await expectPosition(call, 'At 47.5,-8.25');
});

it("has no client hints as Firefox, and changes nothing else in a popup's first request", async () => {
  const Auth = { Bindings: [{ Domains: [site.url], Method: { Type: 'Bearer', Token: 'a-long-token' } }] };
  const { call } = await selfHosted().start({ UserAgent: FIREFOX, Auth });
  await visit(call);
  expect(distinct(reports, ({ userAgent, platform }) => `${userAgent} ${platform}`)).toEqual([`${FIREFOX} MacIntel`]);
  expect([distinct(reports, ({ hints }) => hints), distinct(requests, (sent) => sent['sec-ch-ua'])]).toEqual([[], []]);

  let posted;
  site.routes['/form'] = `<script>document.cookie = 'own=1'</script>
    <form method="post" action="/post" target="_blank"><button name="a" value="b">Send</button></form>`;
  site.routes['/post'] = async (request, response) => {
    posted = { ...request.headers, body: Buffer.concat(await request.toArray()).toString() };
    response.writeHead(303, { location: `${site.crossSiteUrl}/frame?sent` }).end();
  };
  await call('OpenUrl', { url: `${site.url}/form` });
  await call('Click', { text: 'Send' });
  await expect.poll(() => requests.some(({ url }) => url === '/frame?sent')).toBe(true);
  expect(posted).toMatchObject({
    body: 'a=b',
    cookie: 'own=1',
    authorization: 'Bearer a-long-token',
    origin: site.url,
  });
  const redirected = requests.find(({ url }) => url === '/frame?sent');
  expect(['cookie', 'authorization', 'sec-ch-ua'].filter((name) => name in redirected)).toEqual([]);
});

it('gives a remote browser the region and leaves it its identity, and refuses what it cannot apply', async () => {
  const chrome = await startDebuggableChrome();
  onTestFinished(() => chrome.close());
  const { start } = engineWith({ Name: 'Remote Chrome', Configuration: { CdpEndpoint: chrome.ws } });
  const { call } = await start(REGION);
  await visit(call);
  const own = { userAgent: expect.stringContaining('HeadlessChrome'), hints: { bitness: '64' } };
  expect(reports).toMatchObject(PLACES.map(() => ({ ...IN_REGION, ...own })));
  await expectPosition(call, 'At 47.5,-8.25');
  await expectPosition((await start()).call, 'Refused 1');
  await expect(start({ Proxy: site.url })).rejects.toThrow('Proxy cannot be enforced on Remote Chrome');
  await expect(start({ ...REGION, Configuration: { ShareCookies: true } })).rejects.toThrow(
    /Geolocation.*ShareCookies/,
  );
});
