import { WheelhouseError, parseInput } from '@wheelhouse/base';
import { z } from 'zod';
import { videoSettings, type VideoSettings } from '../encoding/video-options.ts';
import type {
  MediaServerOptions,
  ScreenSource,
  ScreenViewer,
  VideoOptions,
  ViewerTransportOptions,
} from '../screen.ts';
import { startMediaWorker, type ListenAddress, type MediaWorker } from './media-worker.ts';
import { SharedScreens } from './shared-screens.ts';
import { iceServersFor } from './turn.ts';
import { Viewer } from './viewer.ts';

const addressSchema = z.object({
  listenIp: z.union([z.ipv4(), z.ipv6()], { error: 'expected an IP address, such as 127.0.0.1' }),
  announcedAddress: z.string().trim().min(1).optional(),
  port: z.int().min(0).max(65_535).optional(),
});

/** Serves any number of screens to any number of WebRTC viewers, on one port. */
export class MediaServer {
  readonly #address: ListenAddress;
  readonly #video: VideoSettings;
  readonly #iceServers: () => ViewerTransportOptions['iceServers'];
  readonly #reservedPorts: Set<number> | undefined;
  /** One for each viewer, from the call that opens it until it has closed. */
  readonly #viewings = new Set<Promise<void>>();
  #running: Promise<MediaWorker & { screens: SharedScreens }> | undefined;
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
      // The caller is told.
      .catch(() => {})
      .finally(() => this.#viewings.delete(viewing));
    this.#viewings.add(viewing);
    return opening;
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const [running] = await Promise.allSettled([this.#running]);
    if (running.status === 'fulfilled') await running.value?.close();
    await Promise.all(this.#viewings);
    if (this.#address.port) this.#reservedPorts?.delete(this.#address.port);
  }

  async #open(source: ScreenSource): Promise<ScreenViewer> {
    const { router, webRtcServer, screens } = await this.#run();
    const seat = await screens.hold(source);
    try {
      // mediasoup's own estimate follows what is sent, which for a screen is next to nothing until it scrolls.
      const options = { webRtcServer, enableTcp: true, preferUdp: true, enableBwe: false };
      return new Viewer(await router.createWebRtcTransport(options), router.rtpCapabilities, this.#iceServers(), seat);
    } catch (error) {
      await seat.release();
      throw error;
    }
  }

  #run(): Promise<MediaWorker & { screens: SharedScreens }> {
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
