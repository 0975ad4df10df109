import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { commandLine, ensureMediaPackages, ensureMediaWorker } from '@wheelhouse/setup';
import type { Router, WebRtcServer, Worker } from 'mediasoup/types';
import pRetry from 'p-retry';
import { z } from 'zod';
import type { VideoCodec } from '../processes/protocol.ts';
import { screenCodec } from '../publishing/rtp.ts';
import type * as Mediasoup from 'mediasoup';

/** A port that is free for TCP may be taken for UDP. */
const MAX_PORT_RETRIES = 4;
/** A key frame leaves in one burst, once for each viewer. */
const SEND_BUFFER_BYTES = 4 * 1024 * 1024;

export const addressSchema = z.object({
  listenIp: z.union([z.ipv4(), z.ipv6()], { error: 'expected an IP address, such as 127.0.0.1' }),
  announcedAddress: z.string().trim().min(1).optional(),
  port: z.int().min(0).max(65_535).optional(),
});
export type ListenAddress = z.infer<typeof addressSchema>;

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
    const message = `mediasoup is not available. ${messageOf(error)}\nTo see what is missing, run: ${commandLine('doctor')}`;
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

function listen(worker: Worker, { listenIp: ip, announcedAddress, port }: ListenAddress) {
  async function attempt() {
    const info = { ip, announcedAddress, port: port || (await freePort(ip)) };
    const udp = { ...info, protocol: 'udp', sendBufferSize: SEND_BUFFER_BYTES } as const;
    const webRtcServer = await worker.createWebRtcServer({ listenInfos: [udp, { ...info, protocol: 'tcp' }] });
    return { webRtcServer, port: info.port };
  }
  return pRetry(attempt, { retries: port ? 0 : MAX_PORT_RETRIES, minTimeout: 0 }).catch((cause: unknown) => {
    const message = `Video cannot listen on ${ip}${port ? ` port ${port}` : ''}: ${messageOf(cause)}. Choose an address of this machine, and a port that is free for UDP and TCP.`;
    throw new WheelhouseError('unavailable', message, { cause });
  });
}

async function freePort(ip: string): Promise<number> {
  const probe = createServer().listen(0, ip);
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
