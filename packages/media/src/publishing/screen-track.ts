import { Pace } from '@wheelhouse/base';
import { FeedTap } from '../encoding/screen-feed.ts';
import type { FeedSettings } from '../encoding/video-options.ts';
import type { EncodedFrame } from '../processes/protocol.ts';
import { readFeedback } from '../rtp/rtcp.ts';
import type { RtpStream } from '../rtp/rtp-stream.ts';
import type { ScreenSource } from '../screen.ts';

/** A large frame leaves at this multiple of the bit rate, after a first burst, so that it overflows no small buffer. */
const PACING = { factor: 5, burstMs: 20 };
/** It divides 2^16, so a packet's place follows from its sequence number. */
const KEPT_PACKETS = 1024;

const sequenceOf = (packet: Buffer) => packet.readUInt16BE(2);

/** Where a track's packets go. */
export interface RtpLink {
  send(packet: Buffer): void;
  close(): void;
}

/** A screen sent as RTP over a link that it owns. */
export class ScreenTrack {
  readonly tap: FeedTap;
  readonly #pace = new Pace(PACING.burstMs);
  readonly #waiting: Buffer[] = [];
  readonly #sent: Buffer[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(
    source: ScreenSource,
    stream: RtpStream,
    private readonly link: RtpLink,
    private readonly settings: FeedSettings,
  ) {
    const enqueue = (frame: EncodedFrame) => {
      this.#waiting.push(...stream.packets(frame));
      this.#drain();
    };
    this.tap = new FeedTap(source, settings, enqueue, () => {
      clearTimeout(this.#timer);
      link.close();
    });
  }

  receiveRtcp(rtcp: Buffer): void {
    const { wantsKeyFrame, lost } = readFeedback(rtcp);
    if (wantsKeyFrame) this.tap.requestKeyFrame();
    for (const sequence of new Set(lost)) {
      const packet = this.#sent[sequence % KEPT_PACKETS];
      if (packet && sequenceOf(packet) === sequence) this.#send(packet);
    }
  }

  #drain(): void {
    clearTimeout(this.#timer);
    const now = performance.now();
    while (this.#pace.allowedAt <= now) {
      const packet = this.#waiting.shift();
      if (!packet) return;
      this.#pace.spend((8000 * packet.length) / (PACING.factor * this.tap.bitrate), now);
      this.#sent[sequenceOf(packet) % KEPT_PACKETS] = packet;
      this.#send(packet);
    }
    this.#timer = setTimeout(() => this.#drain(), this.#pace.allowedAt - now);
  }

  #send(packet: Buffer): void {
    try {
      this.link.send(packet);
    } catch (error) {
      this.settings.onError(error);
    }
  }
}
