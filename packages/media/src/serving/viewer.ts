import { networkInterfaces } from 'node:os';
import { WheelhouseError, messageOf } from '@wheelhouse/base';
import type { Consumer, DtlsParameters, IceCandidate, Router, RtpCapabilities, WebRtcTransport } from 'mediasoup/types';
import { installedSettings, type FeedSubscription, type VideoSettings } from '../encoding/screen-feed.ts';
import { produceScreen } from '../publishing/publish-screen.ts';
import { RtpStream } from '../publishing/rtp.ts';
import type { ScreenSource, ScreenViewer, ViewerConsumerOptions, ViewerTransportOptions } from '../screen.ts';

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

/** Below this, a JPEG every few seconds serves better than video. */
export const MIN_BITRATE = 100_000;
const TOP_LAYER = 2;
/** Less loss than this is more likely radio noise than congestion, and retransmission repairs it. */
const CONGESTED_LOSS = 0.12;
const CONGESTED_QUEUE_MS = 250;
/** The share of the whole stream's bit rate that a link must have for layers 1 and 2. */
const SHARE_FOR_LAYER = [0.55, 0.8];
const MAX_CONGESTED_REPORTS = 3;

/** What a viewer's browser reported for about the last second. */
interface LinkReport {
  sentBitrate: number;
  /** From 0 to 1. */
  loss: number;
  roundTripMs: number;
}

/** How much one viewer's link can carry. It is taken to carry everything until it shows otherwise. */
export class LinkEstimate {
  bitrate: number;
  #shortestRoundTripMs = Infinity;
  #lastRoundTripMs = 0;
  #congestedReports = 0;

  constructor(private readonly maxBitrate: number) {
    this.bitrate = maxBitrate;
  }

  /** `canSendLess` says whether a lower estimate would still change what this viewer is sent. */
  learn({ sentBitrate, loss, roundTripMs }: LinkReport, canSendLess: boolean): void {
    const queueGrowthMs = roundTripMs - this.#lastRoundTripMs;
    this.#lastRoundTripMs = roundTripMs;
    this.#shortestRoundTripMs = Math.min(this.#shortestRoundTripMs, roundTripMs);
    const queued = roundTripMs - this.#shortestRoundTripMs > CONGESTED_QUEUE_MS;
    // A still picture is too few packets to judge by.
    if (sentBitrate < 0.7 * MIN_BITRATE) return;
    if (loss > CONGESTED_LOSS || (queued && queueGrowthMs > -50)) {
      const delivered = (sentBitrate * (1 - loss)) / (1 + Math.max(0, queueGrowthMs) / 1000);
      const lowered = Math.max(this.bitrate / 4, 0.8 * Math.min(this.bitrate, delivered));
      this.bitrate = Math.max(MIN_BITRATE, lowered);
      this.#congestedReports = canSendLess ? 0 : this.#congestedReports + 1;
    } else if (!queued) {
      this.#congestedReports = 0;
      if (sentBitrate > this.bitrate / 4) this.bitrate = Math.min(this.maxBitrate, 1.08 * this.bitrate);
    }
  }

  /** The link stays congested on the least that it can be sent. */
  get tooSlow(): boolean {
    return this.#congestedReports >= MAX_CONGESTED_REPORTS;
  }

  /** The highest temporal layer to send, of a stream that is encoded at `streamBitrate`. */
  layerAt(streamBitrate: number): number {
    return SHARE_FOR_LAYER.filter((share) => this.bitrate >= share * streamBitrate).length;
  }
}

/** Browsers report about once a second. */
const POLL_MS = 500;
/** Past this, sending the lost packets again would fill the link for seconds by itself. */
const MAX_REPAIRABLE_LOSS = 0.35;

interface Link {
  estimate: LinkEstimate;
  layer: number;
  onTooSlow: () => void;
  lastReport?: string;
}

/** Encodes a screen for its fastest viewer, and drops temporal layers for each slower one. */
export class RateAdapter {
  readonly #links = new Map<Consumer, Link>();

  constructor(
    readonly subscription: FeedSubscription,
    private readonly maxBitrate: number,
    private readonly hasLayers: boolean,
  ) {
    const timer = setInterval(() => void this.#poll(), POLL_MS);
    void subscription.closed.then(() => clearInterval(timer));
  }

  add(consumer: Consumer, onTooSlow: () => void): void {
    if (consumer.closed) return;
    this.#links.set(consumer, { estimate: new LinkEstimate(this.maxBitrate), layer: TOP_LAYER, onTooSlow });
    consumer.observer.once('close', () => this.#links.delete(consumer));
  }

  // A request to mediasoup fails only if its consumer has closed, which leaves nothing to adapt.
  async #poll(): Promise<void> {
    await Promise.allSettled(Array.from(this.#links, ([consumer, link]) => this.#readReport(consumer, link)));
    const links = [...this.#links.values()];
    if (links.length === 0) return;
    const bitrate = Math.max(...links.map(({ estimate }) => estimate.bitrate));
    // A recording or a meeting that shares the encode may keep its rate above what is asked for here.
    this.subscription.ask({ bitrate });
    const streamBitrate = this.subscription.bitrate;
    if (!this.hasLayers) return;
    this.subscription.ask({ layered: links.some(({ estimate }) => estimate.layerAt(streamBitrate) < TOP_LAYER) });
    await Promise.allSettled(
      Array.from(this.#links, async ([consumer, link]) => {
        const temporalLayer = link.estimate.layerAt(streamBitrate);
        if (temporalLayer === link.layer) return;
        link.layer = temporalLayer;
        await consumer.setPreferredLayers({ spatialLayer: 0, temporalLayer });
      }),
    );
  }

  async #readReport(consumer: Consumer, link: Link): Promise<void> {
    const sent = (await consumer.getStats()).find(({ type }) => type === 'outbound-rtp');
    if (!sent?.roundTripTime) return;
    const report = `${sent.roundTripTime} ${sent.packetsLost}`;
    if (report === link.lastReport) return;
    link.lastReport = report;
    const { estimate } = link;
    const setsTheRate = estimate.bitrate >= this.subscription.bitrate;
    const canSendLess = setsTheRate ? estimate.bitrate > MIN_BITRATE : this.hasLayers && link.layer > 0;
    const loss = sent.fractionLost / 256;
    estimate.learn({ sentBitrate: sent.bitrate, loss, roundTripMs: sent.roundTripTime }, canSendLess);
    if (estimate.tooSlow) link.onTooSlow();
    // A pause makes mediasoup forget the packets that it could send again, and resuming asks for a key frame.
    else if (loss > MAX_REPAIRABLE_LOSS && sent.bitrate > MIN_BITRATE)
      await Promise.all([consumer.pause(), consumer.resume()]);
  }
}
