import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SessionClient, WheelhouseClient } from '@wheelhouse/client';
import { serveSite } from '@wheelhouse/fixtures';
import { findChrome } from '@wheelhouse/setup';
import { describe, expect, it, onTestFinished } from 'vitest';
import { serveCommand } from '../../fixtures/src/command.ts';
import { GREEN, children, startAudience, startMeeting } from '../../packages/media/test/harness.ts';
import { RemoteBrowserEngine } from '../../src/index.ts';

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'screen-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** What the TypeScript examples in the docs export. */
async function examples() {
  const folder = scratchFolder();
  const media = JSON.stringify(pathToFileURL('dist/media.js').href);
  const blocks = [...readFileSync('docs/screen-share.md', 'utf8').matchAll(/```ts\n([^]*?)```/g)];
  const modules = blocks.map(([, code], index) => {
    const file = join(folder, `${index}.mjs`);
    writeFileSync(file, code.replace("'wheelhouse/media'", media));
    return import(pathToFileURL(file).href);
  });
  return Object.assign({}, ...(await Promise.all(modules)));
}

it("shows a session in a host's meeting, both ways that the docs give, until the session ends", async () => {
  const { shareBrowser, receiveBrowser, sendBrowser } = await examples();
  const [site, audience] = await Promise.all([
    serveSite({ '/': `<body style="background: rgb(${GREEN.join()})">` }),
    startAudience(),
  ]);
  const engine = new RemoteBrowserEngine({ Providers: [] });
  onTestFinished(() => Promise.all([engine.Close(), site.close(), audience.close()]));
  const { router, participant } = await startMeeting();
  const { SessionID } = await engine.StartSession({ ProviderName: 'Self-Hosted Chrome', StartUrl: site.url });
  const direct = await shareBrowser(engine, SessionID, router);
  const plain = await receiveBrowser(router, (destination) => sendBrowser(engine, SessionID, destination));
  for (const { id } of [direct, plain])
    await (await audience.watch(await participant(id))).sees(GREEN, { width: 1280, height: 720 });
  expect(children('encoder.js')).toHaveLength(1);
  await engine.EndSession(SessionID);
  await expect.poll(() => [direct.closed, children('encoder.js')]).toEqual([true, []]);
});

describe('serve', () => {
  async function watch(args, env) {
    const { url, said, stop } = await serveCommand(args, { WHEELHOUSE_TOKEN: 'token-for-the-screen-tests', ...env });
    onTestFinished(async () => expect(await stop(), said.err).toBe(0));
    const admin = new WheelhouseClient({ url, token: 'token-for-the-screen-tests' });
    const connection = await (await SessionClient.join((await admin.call('createSession', {})).Links.Viewer)).connect();
    onTestFinished(() => connection.close());
    return { admin, connection, said };
  }

  it('takes a host by name and its video settings, and keeps pages from the media port', async () => {
    const { admin, connection } = await watch(['--host', 'localhost', '--allow-private'], {
      WHEELHOUSE_VIDEO_CODEC: 'h264',
      WHEELHOUSE_TURN_URLS: 'turn:relay.invalid, turns:relay.invalid:443',
      WHEELHOUSE_TURN_SECRET: 'shared',
    });
    const { RouterRtpCapabilities, Transport } = await connection.call('openMedia');
    expect(RouterRtpCapabilities.codecs[0].mimeType).toBe('video/H264');
    expect(Transport.iceServers[0].urls).toEqual(['turn:relay.invalid', 'turns:relay.invalid:443']);
    const [{ address, port }] = Transport.iceCandidates;
    await expect(admin.call('createSession', { StartUrl: `http://${address}:${port}` })).rejects.toThrow('own port');
  });

  it('says so, and sends frames over the WebSocket, when mediasoup cannot be installed', async () => {
    const notAFolder = join(scratchFolder(), 'file');
    writeFileSync(notAFolder, '');
    const { connection, said } = await watch([], { WHEELHOUSE_CACHE_DIR: notAFolder, WHEELHOUSE_CHROME: findChrome() });
    expect(said.err).toMatch(/WHEELHOUSE_CACHE_DIR[^]*over the WebSocket/);
    const frame = new Promise((resolve) => connection.on('media-data', resolve));
    await connection.call('openFrames');
    expect(Buffer.from(await frame).toString('hex', 0, 2)).toBe('ffd8');
  });
});
