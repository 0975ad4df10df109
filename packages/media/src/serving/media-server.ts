import { createHmac } from 'node:crypto';
import { WheelhouseError, ignore, parseInput } from '@wheelhouse/base';
import { z } from 'zod';
import { videoSettings, type VideoSettings } from '../encoding/screen-feed.ts';
import type {
  MediaServerOptions,
  ScreenSource,
  ScreenViewer,
  TurnOptions,
  VideoOptions,
  ViewerTransportOptions,
} from '../screen.ts';
import { addressSchema, startMediaWorker, type ListenAddress, type MediaWorker } from './media-worker.ts';
import { SharedScreens, Viewer } from './viewer.ts';

type Running = MediaWorker & { screens: SharedScreens };

/** Serves any number of screens to any number of WebRTC viewers, on one port. */
export class MediaServer {
  readonly #address: ListenAddress;
  readonly #video: VideoSettings;
  readonly #iceServers: () => ViewerTransportOptions['iceServers'];
  readonly #reservedPorts: Set<number> | undefined;
  /** One for each viewer, from the call that opens it until it has closed. */
  readonly #openViewers = new Set<Promise<void>>();
  #running: Promise<Running> | undefined;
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

  #run(): Promise<Running> {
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

const CREDENTIAL_LIFE_SECONDS = 24 * 60 * 60;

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
    const expiring = `${Math.floor(Date.now() / 1000) + CREDENTIAL_LIFE_SECONDS}:${username ?? 'wheelhouse'}`;
    return [{ urls, username: expiring, credential: createHmac('sha1', secret).update(expiring).digest('base64') }];
  };
}
