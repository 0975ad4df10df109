import { randomInt } from 'node:crypto';
import type { EncodedFrame, VideoCodec } from '../processes/protocol.ts';
import { h264Payloads, vp8Payloads } from './payloads.ts';

const CLOCK_RATE = 90_000;
const PAYLOAD_TYPE = 96;
const PLAYOUT_DELAY = { uri: 'http://www.webrtc.org/experiments/rtp-hdrext/playout-delay', id: 1 } as const;
/** A one-byte-header extension block (RFC 8285) that asks for no playout delay, so each frame is shown on arrival. */
const EXTENSIONS = Buffer.of(0xbe, 0xde, 0, 1, (PLAYOUT_DELAY.id << 4) | 2, 0, 0, 0);

interface CodecDescription {
  mimeType: string;
  clockRate: number;
  parameters: Record<string, string | number>;
}

/** What mediasoup's `transport.produce` needs to know of the stream. */
export interface ScreenRtpParameters {
  codecs: (CodecDescription & { payloadType: number; rtcpFeedback: { type: string; parameter: string }[] })[];
  headerExtensions: (typeof PLAYOUT_DELAY)[];
  encodings: { ssrc: number; scalabilityMode?: string; dtx?: boolean }[];
  rtcp: { cname: string };
}

/** The entry that a router's `mediaCodecs` must have to carry a screen. */
export function screenCodec(codec: VideoCodec = 'VP8'): CodecDescription & { kind: 'video' } {
  const h264 = { 'packetization-mode': 1, 'profile-level-id': '42e01f', 'level-asymmetry-allowed': 1 };
  return { kind: 'video', mimeType: `video/${codec}`, clockRate: CLOCK_RATE, parameters: codec === 'H264' ? h264 : {} };
}

/**
 * The second is never sent. It makes mediasoup treat the stream as simulcast: its path for a lone layered stream
 * forwards nothing until it has seen the top layer, which a still screen does not have.
 */
const layeredEncodings = (ssrc: number) =>
  [ssrc, ssrc + 1].map((each) => ({ ssrc: each, scalabilityMode: 'L1T3', dtx: true }));

/** Numbers and wraps the frames of one video stream as RTP packets (RFC 3550). */
export class RtpStream {
  readonly #ssrc = randomInt(1, 2 ** 32 - 1);
  #sequence = randomInt(2 ** 15);
  #frames = 0;
  #baseFrames = 0;

  /** Without `layered`, a router takes the stream as one whole, and never thins or pauses it. */
  constructor(
    private readonly codec: VideoCodec,
    private readonly layered = false,
  ) {}

  get parameters(): ScreenRtpParameters {
    const { mimeType, clockRate, parameters } = screenCodec(this.codec);
    const rtcpFeedback = ['', 'pli'].map((parameter) => ({ type: 'nack', parameter }));
    return {
      codecs: [{ mimeType, clockRate, parameters, payloadType: PAYLOAD_TYPE, rtcpFeedback }],
      headerExtensions: [{ ...PLAYOUT_DELAY }],
      encodings: this.layered ? layeredEncodings(this.#ssrc) : [{ ssrc: this.#ssrc }],
      rtcp: { cname: `screen-${this.#ssrc}` },
    };
  }

  packets({ data: frame, layer, timeMs }: EncodedFrame): Buffer[] {
    const [VERSION_2_WITH_EXTENSIONS, END_OF_FRAME] = [0x90, 0x80];
    const data = Buffer.from(frame.buffer, frame.byteOffset, frame.byteLength);
    if (layer === 0) this.#baseFrames++;
    const place = { frameNumber: this.#frames++, baseNumber: this.#baseFrames, layer };
    const payloads = this.codec === 'VP8' ? vp8Payloads(data, place) : h264Payloads(data);
    return payloads.map((payload, index) => {
      const header = Buffer.alloc(12);
      header.writeUInt8(VERSION_2_WITH_EXTENSIONS, 0);
      header.writeUInt8(PAYLOAD_TYPE | (index === payloads.length - 1 ? END_OF_FRAME : 0), 1);
      header.writeUInt16BE(this.#sequence++ % 2 ** 16, 2);
      header.writeUInt32BE(Math.round((timeMs * CLOCK_RATE) / 1000) % 2 ** 32, 4);
      header.writeUInt32BE(this.#ssrc, 8);
      return Buffer.concat([header, EXTENSIONS, payload]);
    });
  }
}
