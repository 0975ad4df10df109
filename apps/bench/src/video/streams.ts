import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Defer } from '@wheelhouse/base';
import { MediaServer, type MediaServerOptions, type VideoCodec } from '@wheelhouse/media';
import type { RemoteBrowserEngine, RemoteBrowserSessionHandle } from '@wheelhouse/server';
import { defaultArgs, launch, type Browser, type JSHandle } from 'puppeteer-core';
import { openGateway, temporaryFolder } from '../measuring/bench.ts';
import { agentBrowserBinary, installPeers } from '../peers.ts';
import { createProbe, type Probe, type Target } from './probe.ts';

/** A browser on a page, ready to be watched. */
export interface Stream {
  target: Target;
  hasTrack: boolean;
  /** The process above all that serve it. */
  pid: number;
  handle?: RemoteBrowserSessionHandle;
  /** A PNG in base64. */
  screenshot(): Promise<string>;
}

/** Without a codec there is no mediasoup, which leaves JPEGs of quality 80 over the WebSocket, newest first. */
export async function wheelhouseStream(
  defer: Defer,
  engine: RemoteBrowserEngine,
  StartUrl: string,
  codec?: VideoCodec,
  more: Partial<MediaServerOptions> = {},
): Promise<Stream> {
  const { hostname: host, origin } = new URL(StartUrl);
  const media = codec && new MediaServer({ listenIp: host, codec, ...more });
  defer(() => media?.close());
  await media?.start();
  const consoleDir = resolve('dist/assets/console');
  const { url, admin } = await openGateway(defer, { engine, media, host, consoleDir, allowedOrigins: [origin] });
  const { SessionID, Links } = await admin.call('createSession', { StartUrl });
  const handle = engine.GetSession(SessionID) as RemoteBrowserSessionHandle;
  return {
    target: { link: Links.Facilitator, script: `${url}/console/view.js` },
    hasTrack: media !== undefined,
    pid: process.pid,
    handle,
    screenshot: () => handle.Session.CaptureScreenshot(),
  };
}

export async function agentBrowserStream(defer: Defer, chrome: string, url: string): Promise<Stream> {
  installPeers();
  const folder = temporaryFolder(defer);
  const env = {
    ...process.env,
    AGENT_BROWSER_EXECUTABLE_PATH: chrome,
    AGENT_BROWSER_SOCKET_DIR: folder,
    AGENT_BROWSER_SESSION: 'video',
    ...(process.getuid?.() === 0 && { AGENT_BROWSER_ARGS: '--no-sandbox' }),
  };
  const run = async (...args: string[]) =>
    (await promisify(execFile)(agentBrowserBinary, args, { env, timeout: 60_000 })).stdout;
  defer(() => run('close'));
  await run('set', 'viewport', '1280', '720');
  await run('open', url);
  const port = /"port":\s*(\d+)/.exec(await run('stream', 'status', '--json'))?.[1];
  const file = join(folder, 'page.png');
  return {
    target: { stream: `ws://127.0.0.1:${port}/?pacing=ack&maxFps=30` },
    hasTrack: false,
    pid: Number(await readFile(join(folder, 'video.pid'), 'utf8')),
    screenshot: () => run('screenshot', file).then(() => readFile(file, 'base64')),
  };
}

/** The viewers' Chrome. `wrapper` is a command that runs it, such as `ip netns exec`. */
export async function launchViewers(defer: Defer, chrome: string, wrapper: string[] = []): Promise<Browser> {
  const flags = defaultArgs({ args: process.getuid?.() === 0 ? ['--no-sandbox'] : [] });
  const [executablePath, ...args] = [...wrapper, chrome, ...flags];
  const defaultViewport = { width: 1280, height: 720 };
  const browser = await launch({ executablePath, args, ignoreDefaultArgs: true, pipe: true, defaultViewport });
  defer(() => browser.close());
  return browser;
}

export interface Viewer {
  run<Name extends keyof Probe>(
    name: Name,
    ...args: Parameters<Probe[Name]>
  ): Promise<Awaited<ReturnType<Probe[Name]>>>;
  close(): Promise<void>;
}

export async function openViewer(browser: Browser, url: string): Promise<Viewer> {
  const page = await browser.newPage();
  await page.goto(url);
  const probe: JSHandle = await page.evaluateHandle(createProbe);
  return {
    run: (name, ...args) =>
      probe.evaluate(
        (methods, key, given) => Reflect.apply(Reflect.get(methods as Probe, key), methods, given) as never,
        name as keyof Probe,
        args as unknown[],
      ),
    close: () => page.close(),
  };
}
