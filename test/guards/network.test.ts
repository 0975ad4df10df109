import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { serveSite } from '@wheelhouse/fixtures';
import { expect, it, onTestFinished } from 'vitest';
import { engineWith, takeOver } from '../drivers/providers.ts';

/** A site, and a second server on loopback that counts every connection and datagram that reaches it. */
async function twoServers() {
  const [site, denied] = await Promise.all([serveSite(), serveSite({ '/': 'Reached' })]);
  const udp = createSocket('udp4');
  await once(udp.bind(0, '127.0.0.1'), 'listening');
  const reached = [];
  denied.server.on('connection', () => reached.push('connection'));
  udp.on('message', () => reached.push('datagram'));
  onTestFinished(() => Promise.all([site.close(), denied.close(), once(udp.close(), 'close')]).then(() => undefined));
  return { site, denied, reached, udpPort: udp.address().port };
}

const script = (source) => (_request, response) =>
  response.writeHead(200, { 'content-type': 'text/javascript' }).end(source);

function routesToward(origins, port, udpPort) {
  const [to] = origins;
  const tryFetch = `fetch('${to}/', { mode: 'no-cors' }).catch(() => {})`;
  return {
    '/redirect': (_request, response) => response.writeHead(302, { location: `${to}/` }).end(),
    '/refresh': `<meta http-equiv="refresh" content="0; url=${to}/">`,
    '/script': `<script>location = '${to}/'</script>`,
    '/form': `<form method="post" action="${to}/"></form><script>document.forms[0].submit()</script>`,
    '/popup': `<a href="${to}/" target="_blank" ping="${to}/" style="position: fixed; inset: 0">Open</a>`,
    '/worker.js': script(`${tryFetch}.then(() => postMessage(0))`),
    '/shared.js': script(`onconnect = ({ ports }) => ${tryFetch}.then(() => ports[0].postMessage(0))`),
    '/service.js': script(`${tryFetch}.then(() => new BroadcastChannel('tried').postMessage(0))`),
    '/everything': `${origins.map((origin) => `<img src="${origin}/">`).join('')}<iframe src="${to}/"></iframe><iframe src="/redirect"></iframe>
      <link rel="preconnect" href="${to}"><link rel="prefetch" href="${to}/"><link rel="stylesheet" href="${to}/"><video src="${to}/"></video>
      <script type="speculationrules">{ "prefetch": [{ "urls": ["${to}/"] }] }</script><script>
      const when = (target, type) => new Promise((done) => target.addEventListener(type, done));
      navigator.sendBeacon('${to}/', 'x');
      navigator.serviceWorker.register('/service.js');
      const shared = new SharedWorker('/shared.js');
      shared.port.start();
      const peer = new RTCPeerConnection({ iceServers: [
        { urls: 'stun:127.0.0.1:${udpPort}' },
        { urls: ['turn:127.0.0.1:${udpPort}', 'turn:${new URL(to).hostname}:${port}?transport=tcp'], username: 'u', credential: 'c' },
      ] });
      peer.createDataChannel('');
      const gathered = new Promise((done) => { peer.onicecandidate = ({ candidate }) => candidate || done(); setTimeout(done, 1500); });
      peer.setLocalDescription();
      const stream = new EventSource('${to}/');
      const attempts = {
        fetch: ${tryFetch}, worker: when(new Worker('/worker.js'), 'message'), shared: when(shared.port, 'message'),
        service: when(new BroadcastChannel('tried'), 'message'), socket: when(new WebSocket('${to.replace('http', 'ws')}/'), 'close'),
        stream: when(stream, 'error').then(() => stream.close()), gathered,
        transport: new WebTransport('https://127.0.0.1:${udpPort}/').ready.catch(() => {}),
      };
      // The title names what is still open, so that a failure says which attempt hung.
      const open = new Set(Object.keys(attempts));
      for (const [name, attempt] of Object.entries(attempts)) attempt.then(() => {
        open.delete(name);
        document.title = [...open].join();
        if (!open.size) document.body.append('All tried');
      });</script>`,
  };
}

it.each([
  [
    'blocked',
    { AllowPrivate: true },
    { BlockedDomains: ['Denied.localhost.'] },
    ['denied.localhost', 'DENIED.localhost.', 'user@denied.localhost'],
    'BlockedDomains',
  ],
  [
    'private',
    { AllowPrivate: false },
    { PrivateHosts: ['site.localhost'] },
    ['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:7f00:1]', '0.0.0.0', 'localhost'],
    'PrivateHosts',
  ],
  [
    'unlisted',
    { AllowPrivate: true },
    { AllowedDomains: ['site.localhost'], StrictNetwork: true },
    ['denied.localhost', '127.0.0.1'],
    'AllowedDomains',
  ],
])(
  'a %s site counts no request, by any means, whoever drives',
  async (_kind, engineOptions, options, hosts, setting) => {
    const { site, denied, reached, udpPort } = await twoServers();
    const origins = hosts.map((host) => `http://${host}:${denied.port}`);
    Object.assign(site.routes, routesToward(origins, denied.port, udpPort));
    const { handle, call } = await engineWith({ Name: 'Self-Hosted Chrome' }, engineOptions).start(options);
    const open = async (path) => (await call('OpenUrl', { url: `http://site.localhost:${site.port}${path}` })).Output;
    const blocks = () => handle.Events.After(0).filter(({ Type }) => Type === 'blocked').length;

    expect((await call('OpenUrl', { url: origins[0] })).Output).toContain(setting);
    for (const path of ['/redirect', '/script', '/form', '/everything'])
      expect(await open(path), path).toContain(setting);
    expect(await call('Wait', { text: 'All tried', ms: 30_000 })).toMatchObject({ Success: true });
    let before = blocks();
    await open('/refresh');
    await expect.poll(blocks).toBeGreaterThan(before);
    await open('/popup');
    before = blocks();
    takeOver(handle);
    handle.RouteHumanInput({ Kind: 'pointer-click', X: 50, Y: 50 });
    await expect.poll(blocks).toBeGreaterThan(before);
    expect(reached).toEqual([]);
  },
);

it('the same page does reach that server where nothing forbids it', async () => {
  const { site, denied, udpPort } = await twoServers();
  Object.assign(site.routes, routesToward([denied.url], denied.port, udpPort));
  const { call } = await engineWith({ Name: 'Self-Hosted Chrome' }).start({ StartUrl: `${site.url}/everything` });
  expect(await call('Wait', { text: 'All tried', ms: 30_000 })).toMatchObject({ Success: true });
  expect(denied.requests.length).toBeGreaterThan(8);
});

it("lets a developer's own tools open loopback on purpose, but not a page with no loopback origin", async () => {
  const { site, denied, reached } = await twoServers();
  site.routes['/'] = `<iframe sandbox="allow-scripts" src="/foreign"></iframe>`;
  site.routes['/foreign'] = `<meta name="referrer" content="no-referrer"><body><script>
    const socket = new WebSocket('ws://127.0.0.1:${denied.port}/');
    socket.onclose = () => document.body.append('Socket closed');</script>`;
  const { call } = await engineWith(
    { Name: 'Self-Hosted Chrome' },
    { AllowPrivate: false, AllowLoopbackOnPurpose: true },
  ).start();
  const replies = [await call('OpenUrl', { url: site.url }), await call('Wait', { text: 'Socket closed' })];
  expect(JSON.stringify(replies)).toContain('A public page may not reach this machine');
  expect(denied.requests).toEqual([]);
  expect((await call('OpenUrl', { url: denied.url })).Output).toContain('Reached');
  expect(reached).toContain('connection');
});

it('sessions share no cookies, storage, clipboard or downloads', async () => {
  const { site } = await twoServers();
  site.routes['/file'] = (_request, response) =>
    response.writeHead(200, { 'content-disposition': 'attachment; filename="mine.txt"' }).end('mine');
  site.routes['/'] = `<input aria-label="Box"><input type="file"><script>
    document.write('Had ' + (document.cookie || 'none') + ' and ' + localStorage.mine); document.cookie = localStorage.mine = 'mine=1';</script>`;
  const { start } = engineWith({ Name: 'Self-Hosted Chrome' });
  const first = await start({ StartUrl: site.url });
  await first.call('Type', { selector: 'input[aria-label]', text: 'copied' });
  for (const key of ['ctrl+a', 'ctrl+x']) await first.call('Key', { key });
  expect((await first.call('Key', { key: 'ctrl+v' })).Output).toContain('value="copied"');
  await first.call('OpenUrl', { url: `${site.url}/file` });
  const second = await start({ StartUrl: site.url });
  await second.call('Click', { selector: 'input[aria-label]' });
  await second.call('Key', { key: 'ctrl+v' });
  expect((await second.call('Inspect')).Output).toMatch(/^(?!.*copied).*Had none and undefined/s);
  for (const name of ['mine.txt', 'd1', first.handle.Downloads[0].Path])
    expect((await second.call('Upload', { files: [{ name }] })).Success).toBe(false);
});
