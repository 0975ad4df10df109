import { networkInterfaces } from 'node:os';
import { WheelhouseError, messageOf } from '@wheelhouse/base';
import type { DtlsParameters, IceCandidate, Router, RtpCapabilities, WebRtcTransport } from 'mediasoup/types';
import { installedSettings, type VideoSettings } from '../encoding/screen-feed.ts';
import { produceScreen } from '../publishing/publish-screen.ts';
import { RtpStream } from '../publishing/rtp.ts';
import type { ScreenSource, ScreenViewer, ViewerConsumerOptions, ViewerTransportOptions } from '../screen.ts';
import { RateAdapter } from './rate-adapter.ts';

interface Published {
  producerId: string;
  adapter: RateAdapter;
}

/** One viewer's reference to a published screen. Call `release` once. */
type ScreenLease = Published & { release(): Promise<void> };

/** The screens on one router. Each is published once, for as long as anyone holds it. */
export class SharedScreens {
  readonly #screens = new Map<string, { published: Promise<Published>; holders: number }>();

  constructor(
    private readonly router: Router,
    private readonly video: VideoSettings,
  ) {}

  async hold(source: ScreenSource): Promise<ScreenLease> {
    const screen = this.#screens.get(source.id) ?? { published: this.#publish(source), holders: 0 };
    this.#screens.set(source.id, screen);
    screen.holders++;
    const published = await screen.published.catch((error: unknown) => {
      this.#screens.delete(source.id);
      throw error;
    });
    const release = async () => {
      if (--screen.holders > 0) return;
      this.#screens.delete(source.id);
      await published.adapter.subscription.close();
    };
    return { ...published, release };
  }

  async #publish(source: ScreenSource): Promise<Published> {
    const settings = await installedSettings(this.video);
    const hasLayers = settings.codec === 'VP8';
    const stream = new RtpStream(settings.codec, hasLayers);
    const { producer, subscription } = await produceScreen(this.router, source, stream, settings);
    return { producerId: producer.id, adapter: new RateAdapter(subscription, settings.maxBitrate, hasLayers) };
  }
}

/** A viewer that never connects must not keep the capture running. */
const CONNECT_TIMEOUT_MS = 30_000;

/** One viewer's transport. Whatever closes the transport ends the viewer. */
export class Viewer implements ScreenViewer {
  readonly transportOptions: ViewerTransportOptions;
  readonly closed: Promise<void>;
  tooSlow = false;
  #consuming = false;

  constructor(
    private readonly transport: WebRtcTransport,
    readonly routerRtpCapabilities: object,
    iceServers: ViewerTransportOptions['iceServers'],
    private readonly lease: ScreenLease,
  ) {
    const { id, iceParameters, iceCandidates, dtlsParameters } = transport;
    this.transportOptions = {
      id,
      iceParameters,
      iceCandidates: iceCandidates.flatMap(reachable),
      dtlsParameters,
      iceServers,
    };
    const deadline = setTimeout(() => transport.close(), CONNECT_TIMEOUT_MS);
    transport.on('dtlsstatechange', (state) => {
      if (state === 'connected') clearTimeout(deadline);
      else if (state === 'failed' || state === 'closed') transport.close();
    });
    transport.on('icestatechange', (state) => {
      if (state === 'disconnected') transport.close();
    });
    this.closed = new Promise<void>((resolve) => transport.observer.once('close', resolve)).then(() => {
      clearTimeout(deadline);
      return lease.release();
    });
  }

  connect(dtlsParameters: unknown): Promise<void> {
    return this.#signal('DTLS parameters', () =>
      this.transport.connect({ dtlsParameters: dtlsParameters as DtlsParameters }),
    );
  }

  async consume(rtpCapabilities: unknown): Promise<ViewerConsumerOptions> {
    // Each further consumer would send the same video once more.
    if (this.#consuming) throw new WheelhouseError('refused', 'This viewer already has the screen track.');
    this.#consuming = true;
    const { producerId } = this.lease;
    try {
      const consumer = await this.#signal('RTP capabilities', () =>
        this.transport.consume({ producerId, rtpCapabilities: rtpCapabilities as RtpCapabilities }),
      );
      consumer.once('producerclose', () => this.transport.close());
      this.lease.adapter.add(consumer, () => {
        this.tooSlow = true;
        this.transport.close();
      });
      return { id: consumer.id, producerId, kind: 'video', rtpParameters: consumer.rtpParameters };
    } catch (error) {
      this.#consuming = false;
      throw error;
    }
  }

  close(): Promise<void> {
    this.transport.close();
    return this.closed;
  }

  /** mediasoup checks what the client sent. */
  async #signal<Result>(subject: string, call: () => Promise<Result>): Promise<Result> {
    try {
      return await call();
    } catch (error) {
      throw this.transport.closed
        ? new WheelhouseError('unavailable', 'This viewer has closed. Open another.', { cause: error })
        : new WheelhouseError('bad-input', `The ${subject} were refused: ${messageOf(error)}`, { cause: error });
    }
  }
}

/** Nobody can connect to "every address", so such a candidate becomes one for each address of this machine. */
function reachable(candidate: IceCandidate): IceCandidate[] {
  const family = { '0.0.0.0': 'IPv4', '::': 'IPv6' }[candidate.address];
  if (!family) return [candidate];
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter((own) => own.family === family && !own.scopeid)
    .map(({ address }, index) => ({
      ...candidate,
      address,
      ip: address,
      foundation: `${candidate.foundation}${index}`,
    }));
}
