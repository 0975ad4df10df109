import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { WheelhouseError, ignore, messageOf, parseInput } from '@wheelhouse/base';
import { commandLine, ensureMediaPackages, ensureMediaWorker } from '@wheelhouse/setup';
import type { Router, WebRtcServer, Worker } from 'mediasoup/types';
import pRetry from 'p-retry';
import { z } from 'zod';
import { videoSettings, type VideoSettings } from '../encoding/screen-feed.ts';
import type { VideoCodec } from '../processes/protocol.ts';
import { screenCodec } from '../publishing/rtp.ts';
import type {
  MediaServerOptions,
  ScreenSource,
  ScreenViewer,
  TurnOptions,
  VideoOptions,
  ViewerTransportOptions,
} from '../screen.ts';
import { SharedScreens, Viewer } from './viewer.ts';
import type * as Mediasoup from 'mediasoup';

type RunningWorker = MediaWorker & { screens: SharedScreens };

/** Serves any number of screens to any number of WebRTC viewers, on one port. */
export class MediaServer {
  readonly #address: ListenAddress;
  readonly #video: VideoSettings;
  readonly #iceServers: () => ViewerTransportOptions['iceServers'];
  readonly #reservedPorts: Set<number> | undefined;
  /** One for each viewer, from the call that opens it until it has closed. */
  readonly #openViewers = new Set<Promise<void>>();
  #running: Promise<RunningWorker> | undefined;
  #closing: Promise<void> | undefined;

  constructor({ listenIp, announcedAddress, port, reservedPorts, turn, ...video }: MediaServerOptions) {
    this.#address = parseInput(addressSchema, { listenIp, announcedAddress, port }, 'video address');
    this.#video = videoSettings(video);
    this.#iceServers = iceServersFor(turn);
    this.#reservedPorts = reservedPorts;
  }

  /** A recording or a published track that is given these shares the viewers' encode. */
  get video(): VideoOptions {
    return this.#video;
  }

  /** Starts mediasoup, installing it first if need be. `openViewer` does so too, if it has to. */
  async start(): Promise<void> {
    await this.#run();
  }

  openViewer(source: ScreenSource): Promise<ScreenViewer> {
    const opening = this.#open(source);
    const viewing = opening
      .then(({ closed }) => closed)
      // The caller gets the error from `opening`.
      .catch(ignore)
      .finally(() => this.#openViewers.delete(viewing));
    this.#openViewers.add(viewing);
    return opening;
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const [running] = await Promise.allSettled([this.#running]);
    if (running.status === 'fulfilled') await running.value?.close();
    await Promise.all(this.#openViewers);
    if (this.#address.port) this.#reservedPorts?.delete(this.#address.port);
  }

  async #open(source: ScreenSource): Promise<ScreenViewer> {
    const { router, webRtcServer, screens } = await this.#run();
    const lease = await screens.hold(source);
    try {
      // mediasoup's own estimate follows what is sent, which for a screen is next to nothing until it scrolls.
      const options = { webRtcServer, enableTcp: true, preferUdp: true, enableBwe: false };
      return new Viewer(await router.createWebRtcTransport(options), router.rtpCapabilities, this.#iceServers(), lease);
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  #run(): Promise<RunningWorker> {
    if (this.#closing) return Promise.reject(new WheelhouseError('unavailable', 'The media server has closed.'));
    // A worker's death closes its viewers, and the first to come back starts its replacement.
    const onDied = (error: Error) => {
      this.#running = undefined;
      this.#video.onError(new Error(`mediasoup's worker died: ${error.message}`, { cause: error }));
    };
    return (this.#running ??= startMediaWorker(this.#address, this.#video.codec, onDied).then(
      (worker) => {
        // A replacement listens where this one does.
        this.#address.port = worker.port;
        this.#reservedPorts?.add(worker.port);
        return { ...worker, screens: new SharedScreens(worker.router, this.#video) };
      },
      (error: unknown) => {
        this.#running = undefined;
        throw error;
      },
    ));
  }
}

const CREDENTIAL_TTL_SECONDS = 24 * 60 * 60;

const turnSchema = z
  .object({
    urls: z
      .array(z.string().regex(/^turns?:[^/\s]+$/, 'expected an address such as turn:relay.example.com:3478'))
      .min(1),
    username: z.string().optional(),
    credential: z.string().optional(),
    secret: z.string().optional(),
  })
  .refine(({ username, credential, secret }) => (secret ? !credential : username && credential), {
    error: 'expected either a username and a credential, or a secret',
  });

/** Gives the function that makes each viewer's list. A secret is used as coturn's `use-auth-secret` expects. */
function iceServersFor(turn: TurnOptions | undefined): () => ViewerTransportOptions['iceServers'] {
  if (!turn) return () => [];
  const { urls, username, credential, secret } = parseInput(turnSchema, turn, 'TURN settings');
  if (!secret) return () => [{ urls, username, credential }];
  return () => {
    const expiring = `${Math.floor(Date.now() / 1000) + CREDENTIAL_TTL_SECONDS}:${username ?? 'wheelhouse'}`;
    return [{ urls, username: expiring, credential: createHmac('sha1', secret).update(expiring).digest('base64') }];
  };
}

/** A port that is free for TCP may be taken for UDP. */
const MAX_PORT_RETRIES = 4;
/** A key frame leaves in one burst, once for each viewer. */
const SEND_BUFFER_BYTES = 4 * 1024 * 1024;

const addressSchema = z.object({
  listenIp: z.union([z.ipv4(), z.ipv6()], { error: 'expected an IP address, such as 127.0.0.1' }),
  announcedAddress: z.string().trim().min(1).optional(),
  port: z.int().min(0).max(65_535).optional(),
});
type ListenAddress = z.infer<typeof addressSchema>;

/** One mediasoup process, with its router and the port that all viewers share. */
interface MediaWorker {
  router: Router;
  webRtcServer: WebRtcServer;
  port: number;
  close(): Promise<void>;
}

async function startMediaWorker(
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
