/** Below this, a JPEG every few seconds serves better than video. */
export const LOWEST_BITRATE = 100_000;
export const TOP_LAYER = 2;
/** Retransmission mends less loss than this, which is more likely radio than a full link. */
const CONGESTED_LOSS = 0.12;
const CONGESTED_QUEUE_MS = 250;
/** The share of the whole stream's bit rate that a link must have for layers 1 and 2. */
const SHARE_FOR_LAYER = [0.55, 0.8];
const REPORTS_BEFORE_GIVING_UP = 3;

/** What a viewer's browser said of about the last second. */
export interface LinkReport {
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
    if (sentBitrate < 0.7 * LOWEST_BITRATE) return;
    if (loss > CONGESTED_LOSS || (queued && queueGrowthMs > -50)) {
      const delivered = (sentBitrate * (1 - loss)) / (1 + Math.max(0, queueGrowthMs) / 1000);
      const lowered = Math.max(this.bitrate / 4, 0.8 * Math.min(this.bitrate, delivered));
      this.bitrate = Math.max(LOWEST_BITRATE, lowered);
      this.#congestedReports = canSendLess ? 0 : this.#congestedReports + 1;
    } else if (!queued) {
      this.#congestedReports = 0;
      if (sentBitrate > this.bitrate / 4) this.bitrate = Math.min(this.maxBitrate, 1.08 * this.bitrate);
    }
  }

  /** The link stays congested on the least that it can be sent. */
  get tooSlow(): boolean {
    return this.#congestedReports >= REPORTS_BEFORE_GIVING_UP;
  }

  /** The highest temporal layer to send, of a stream that is encoded at `streamBitrate`. */
  layerAt(streamBitrate: number): number {
    return SHARE_FOR_LAYER.filter((share) => this.bitrate >= share * streamBitrate).length;
  }
}
