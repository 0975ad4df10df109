import type { Consumer } from 'mediasoup/types';
import type { FeedTap } from '../encoding/screen-feed.ts';
import { LOWEST_BITRATE, LinkEstimate, TOP_LAYER } from './link-estimate.ts';

/** Browsers report about once a second. */
const POLL_MS = 500;
/** Past this, sending the lost packets again would fill the link for seconds by itself. */
const LOSS_PAST_REPAIR = 0.35;

interface Link {
  estimate: LinkEstimate;
  layer: number;
  onTooSlow: () => void;
  lastReport?: string;
}

/** Encodes a screen for its fastest viewer, and thins it for each slower one. */
export class RateAdapter {
  readonly #links = new Map<Consumer, Link>();
  readonly #timer: NodeJS.Timeout;

  constructor(
    private readonly tap: FeedTap,
    private readonly maxBitrate: number,
    private readonly hasLayers: boolean,
  ) {
    this.#timer = setInterval(() => void this.#poll(), POLL_MS);
    void tap.closed.then(() => clearInterval(this.#timer));
  }

  add(consumer: Consumer, onTooSlow: () => void): void {
    if (consumer.closed) return;
    this.#links.set(consumer, { estimate: new LinkEstimate(this.maxBitrate), layer: TOP_LAYER, onTooSlow });
    consumer.observer.once('close', () => this.#links.delete(consumer));
  }

  // A request to mediasoup fails only if its consumer has closed, which leaves nothing to adapt.
  async #poll(): Promise<void> {
    await Promise.allSettled(Array.from(this.#links, ([consumer, link]) => this.#listen(consumer, link)));
    const links = [...this.#links.values()];
    if (links.length === 0) return;
    const bitrate = Math.max(...links.map(({ estimate }) => estimate.bitrate));
    // A recording or a meeting that shares the encode may keep its rate above what is asked for here.
    this.tap.ask({ bitrate });
    const streamBitrate = this.tap.bitrate;
    if (!this.hasLayers) return;
    this.tap.ask({ layered: links.some(({ estimate }) => estimate.layerAt(streamBitrate) < TOP_LAYER) });
    await Promise.allSettled(
      Array.from(this.#links, async ([consumer, link]) => {
        const temporalLayer = link.estimate.layerAt(streamBitrate);
        if (temporalLayer === link.layer) return;
        link.layer = temporalLayer;
        await consumer.setPreferredLayers({ spatialLayer: 0, temporalLayer });
      }),
    );
  }

  async #listen(consumer: Consumer, link: Link): Promise<void> {
    const sent = (await consumer.getStats()).find(({ type }) => type === 'outbound-rtp');
    if (!sent?.roundTripTime) return;
    const report = `${sent.roundTripTime} ${sent.packetsLost}`;
    if (report === link.lastReport) return;
    link.lastReport = report;
    const { estimate } = link;
    const setsTheRate = estimate.bitrate >= this.tap.bitrate;
    const canSendLess = setsTheRate ? estimate.bitrate > LOWEST_BITRATE : this.hasLayers && link.layer > 0;
    const loss = sent.fractionLost / 256;
    estimate.learn({ sentBitrate: sent.bitrate, loss, roundTripMs: sent.roundTripTime }, canSendLess);
    if (estimate.tooSlow) link.onTooSlow();
    else if (loss > LOSS_PAST_REPAIR && sent.bitrate > LOWEST_BITRATE) await startAfresh(consumer);
  }
}

/** A pause makes mediasoup forget the packets that it could send again, and resuming asks for a key frame. */
async function startAfresh(consumer: Consumer): Promise<void> {
  await Promise.all([consumer.pause(), consumer.resume()]);
}
