import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { startGateway } from '@wheelhouse/gateway';
import { MediaServer, type MediaServerOptions, type VideoCodec } from '@wheelhouse/media';
import type { RemoteBrowserEngine, RemoteBrowserSessionHandle } from '@wheelhouse/server';
import { agentBrowserBinary, installPeers } from '../peers/install.ts';
import type { Target } from './probe.ts';

/** A browser on a page, ready to be watched. */
export interface Stream {
  target: Target;
  hasTrack: boolean;
  /** The process above all that serve it. */
  pid: number;
  handle?: RemoteBrowserSessionHandle;
  /** A PNG in base64. */
  screenshot(): Promise<string>;
  close(): Promise<void>;
}

/** Without a codec there is no mediasoup, which leaves JPEGs of quality 80 over the WebSocket, newest first. */
export async function wheelhouseStream(
  engine: RemoteBrowserEngine,
  StartUrl: string,
  codec?: VideoCodec,
  more: Partial<MediaServerOptions> = {},
): Promise<Stream> {
  const { hostname: host, origin } = new URL(StartUrl);
  const media = codec && new MediaServer({ listenIp: host, codec, ...more });
  await media?.start();
  const consoleDir = resolve('dist/assets/console');
  const gateway = await startGateway({
    engine,
    media,
    host,
    consoleDir,
    adminToken: randomUUID(),
    allowedOrigins: [origin],
  });
  const { SessionID, Links } = await gateway.createSession({ StartUrl });
  const handle = engine.GetSession(SessionID) as RemoteBrowserSessionHandle;
  return {
    target: { link: Links.Facilitator, script: `${gateway.url}/console/view.js` },
    hasTrack: media !== undefined,
    pid: process.pid,
    handle,
    screenshot: () => handle.Session.CaptureScreenshot(),
    async close() {
      await engine.EndSession(SessionID);
      await Promise.all([gateway.close(), media?.close()]);
    },
  };
}

export async function agentBrowserStream(chrome: string, url: string): Promise<Stream> {
  installPeers();
  const folder = await mkdtemp(join(tmpdir(), 'bench-'));
  const env = {
    ...process.env,
    AGENT_BROWSER_EXECUTABLE_PATH: chrome,
    AGENT_BROWSER_SOCKET_DIR: folder,
    AGENT_BROWSER_SESSION: 'video',
    ...(process.getuid?.() === 0 && { AGENT_BROWSER_ARGS: '--no-sandbox' }),
  };
  const run = async (...args: string[]) =>
    (await promisify(execFile)(agentBrowserBinary, args, { env, timeout: 60_000 })).stdout;
  const close = () => run('close').then(() => rm(folder, { recursive: true }));
  try {
    await run('set', 'viewport', '1280', '720');
    await run('open', url);
    const port = /"port":\s*(\d+)/.exec(await run('stream', 'status', '--json'))?.[1];
    const file = join(folder, 'page.png');
    return {
      target: { stream: `ws://127.0.0.1:${port}/?pacing=ack&maxFps=30` },
      hasTrack: false,
      pid: Number(await readFile(join(folder, 'video.pid'), 'utf8')),
      screenshot: () => run('screenshot', file).then(() => readFile(file, 'base64')),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
