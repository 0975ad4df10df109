import { randomInt } from 'node:crypto';
import type { EncodedFrame, VideoCodec } from '../processes/protocol.ts';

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

/** Leaves room for headers, encryption and a tunnel in any path's packets. */
const MAX_PAYLOAD_BYTES = 1100;

function slices(data: Buffer): Buffer[] {
  return Array.from({ length: Math.ceil(data.length / MAX_PAYLOAD_BYTES) }, (_, index) =>
    data.subarray(index * MAX_PAYLOAD_BYTES, (index + 1) * MAX_PAYLOAD_BYTES),
  );
}

/** What lets a receiver notice a missing frame, and a router leave out a temporal layer. */
interface Vp8Position {
  frameNumber: number;
  /** Counts the frames of layer 0. */
  baseNumber: number;
  layer: number;
}

/** RFC 7741, with a 15-bit picture id. Every upper frame depends on layer 0 alone, so each is a point to switch at. */
function vp8Payloads(frame: Buffer, { frameNumber, baseNumber, layer }: Vp8Position): Buffer[] {
  const [EXTENDED, START, HAS_PICTURE_ID_AND_LAYER, LONG_PICTURE_ID, LAYER_SYNC] = [0x80, 0x10, 0xe0, 0x80, 0x20];
  const pictureId = [LONG_PICTURE_ID | ((frameNumber >> 8) & 0x7f), frameNumber & 0xff];
  const place = [HAS_PICTURE_ID_AND_LAYER, ...pictureId, baseNumber & 0xff, layer && (layer << 6) | LAYER_SYNC];
  return slices(frame).map((slice, index) =>
    Buffer.concat([Buffer.of(EXTENDED | (index === 0 ? START : 0), ...place), slice]),
  );
}

/** RFC 6184, packetization mode 1: each NAL unit whole if it fits, else in FU-A fragments. */
function h264Payloads(frame: Buffer): Buffer[] {
  const [FU_A, FIRST, LAST] = [28, 0x80, 0x40];
  return nalUnits(frame).flatMap((unit) => {
    if (unit.length <= MAX_PAYLOAD_BYTES + 1) return [unit];
    const header = unit.readUInt8(0);
    return slices(unit.subarray(1)).map((slice, index, all) => {
      const place = (index === 0 ? FIRST : 0) | (index === all.length - 1 ? LAST : 0);
      return Buffer.concat([Buffer.of((header & 0xe0) | FU_A, place | (header & 0x1f)), slice]);
    });
  });
}

const START_CODE = Buffer.of(0, 0, 1);

function nalUnits(frame: Buffer): Buffer[] {
  const units: Buffer[] = [];
  for (let start = frame.indexOf(START_CODE); start >= 0;) {
    const next = frame.indexOf(START_CODE, start + START_CODE.length);
    // A start code may have a third zero before it.
    const end = next < 0 ? frame.length : next - (frame[next - 1] === 0 ? 1 : 0);
    units.push(frame.subarray(start + START_CODE.length, end));
    start = next;
  }
  return units;
}

interface Feedback {
  /** A picture loss indication (RFC 4585) or a full intra request (RFC 5104). */
  wantsKeyFrame: boolean;
  /** The sequence numbers in generic NACKs (RFC 4585). */
  lost: number[];
}

const [TRANSPORT_FEEDBACK, NACK, PAYLOAD_FEEDBACK, PLI, FIR] = [205, 1, 206, 1, 4];
const FEEDBACK_HEADER_BYTES = 12;

/** What a compound RTCP packet asks of the sender. */
export function readFeedback(rtcp: Buffer): Feedback {
  const feedback: Feedback = { wantsKeyFrame: false, lost: [] };
  for (let at = 0, end = 0; at + 4 <= rtcp.length; at = end) {
    end = Math.min(rtcp.length, at + 4 * (rtcp.readUInt16BE(at + 2) + 1));
    const [format, type] = [rtcp.readUInt8(at) & 0x1f, rtcp[at + 1]];
    if (type === PAYLOAD_FEEDBACK && (format === PLI || format === FIR)) feedback.wantsKeyFrame = true;
    if (type !== TRANSPORT_FEEDBACK || format !== NACK) continue;
    for (let entry = at + FEEDBACK_HEADER_BYTES; entry + 4 <= end; entry += 4) {
      const [first, mask] = [rtcp.readUInt16BE(entry), 2 * rtcp.readUInt16BE(entry + 2) + 1];
      for (let bit = 0; bit <= 16; bit++) if (mask & (1 << bit)) feedback.lost.push((first + bit) % 2 ** 16);
    }
  }
  return feedback;
}
