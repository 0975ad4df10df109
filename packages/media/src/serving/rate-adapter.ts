import type { Consumer } from 'mediasoup/types';
import type { FeedSubscription } from '../encoding/screen-feed.ts';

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
