import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { ensureMediaPackages, ensureMediaWorker } from '@wheelhouse/setup';
import type * as Mediasoup from 'mediasoup';
import type { Router, WebRtcServer, Worker } from 'mediasoup/types';
import type { VideoCodec } from '../processes/protocol.ts';
import { screenCodec } from '../rtp/rtp-stream.ts';

/** A port that is free for TCP may be taken for UDP. */
const TRIES_FOR_A_FREE_PORT = 5;
/** A key frame leaves in one burst, once for each viewer. */
const SEND_BUFFER_BYTES = 4 * 1024 * 1024;

export interface ListenAddress {
  listenIp: string;
  announcedAddress?: string | undefined;
  port?: number | undefined;
}

/** One mediasoup process, with its router and the port that all viewers share. */
export interface MediaWorker {
  router: Router;
  webRtcServer: WebRtcServer;
  port: number;
  close(): Promise<void>;
}

export async function startMediaWorker(
  address: ListenAddress,
  codec: VideoCodec,
  onDied: (error: Error) => void,
): Promise<MediaWorker> {
  const worker = await createWorker().catch((error: unknown) => {
    const message = `mediasoup is not available. ${messageOf(error)}\nTo see what is missing, run: npx wheelhouse doctor`;
    throw new WheelhouseError('unsupported', message, { cause: error });
  });
  const gone = new Promise<void>((resolve) => worker.once('subprocessclose', resolve));
  const close = () => {
    worker.close();
    return gone;
  };
  try {
    const listening = await listen(worker, address);
    const router = await worker.createRouter({ mediaCodecs: [screenCodec(codec)] });
    worker.once('died', onDied);
    return { router, ...listening, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function createWorker(): Promise<Worker> {
  const mediasoup = createRequire(join(await ensureMediaPackages(), 'package.json'))('mediasoup') as typeof Mediasoup;
  return mediasoup.createWorker({ workerBin: await ensureMediaWorker(), logLevel: 'error' });
}

async function listen(
  worker: Worker,
  { listenIp: ip, announcedAddress, port }: ListenAddress,
): Promise<Pick<MediaWorker, 'webRtcServer' | 'port'>> {
  for (let tries = 1; ; tries++) {
    try {
      const info = { ip, announcedAddress, port: port || (await freePort(ip)) };
      const webRtcServer = await worker.createWebRtcServer({
        listenInfos: [
          { ...info, protocol: 'udp', sendBufferSize: SEND_BUFFER_BYTES },
          { ...info, protocol: 'tcp' },
        ],
      });
      return { webRtcServer, port: info.port };
    } catch (error) {
      if (!port && tries < TRIES_FOR_A_FREE_PORT) continue;
      throw new WheelhouseError(
        'unavailable',
        `Video cannot listen on ${ip}${port ? ` port ${port}` : ''}: ${messageOf(error)}. Choose an address of this machine, and a port that is free for UDP and TCP.`,
        { cause: error },
      );
    }
  }
}

async function freePort(ip: string): Promise<number> {
  const probe = createServer().listen(0, ip);
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
