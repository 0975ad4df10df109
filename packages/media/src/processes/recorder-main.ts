// The recorder's own process. It outlives a server that crashes just long enough to finish the file.
import { allocated, av, check, setOptions, settings } from './libav.ts';
import type { EncodedFrame, RecorderMessage } from './protocol.ts';

const written = (result: number) => check(result, 'Writing the recording');

/** Writes encoded frames, as they are, to a Matroska or WebM file. */
class VideoFile {
  readonly #context = new av.FormatContext();
  readonly #packet = allocated(new av.Packet());
  readonly #startMs: number;
  /** A frame is written once the next tells how long it lasted. */
  #held: EncodedFrame | undefined;
  #writtenMs = 0;

  constructor({ data, width, height, timeMs }: EncodedFrame) {
    const { codec, path } = settings;
    this.#startMs = timeMs;
    const context = this.#context;
    written(context.allocOutputContext2(null, codec === 'VP8' ? 'webm' : 'matroska', `file:${path}`));
    const stream = context.newStream();
    stream.timeBase = new av.Rational(1, 1000);
    const codecId = codec === 'VP8' ? av.AV_CODEC_ID_VP8 : av.AV_CODEC_ID_H264;
    const colour = {
      colorRange: av.AVCOL_RANGE_MPEG,
      colorSpace: av.AVCOL_SPC_SMPTE170M,
      colorPrimaries: av.AVCOL_PRI_BT709,
      colorTrc: av.AVCOL_TRC_IEC61966_2_1,
    };
    Object.assign(stream.codecpar, { codecType: av.AVMEDIA_TYPE_VIDEO, codecId, width, height, ...colour });
    // FFmpeg picks the parameter sets out of the key frame.
    if (codec === 'H264') stream.codecpar.extradata = Buffer.from(data);
    // Short clusters, written out at once, are what is left to play if this process is killed too.
    setOptions(context, { cluster_time_limit: 500, flush_packets: 1 });
    written(context.openOutputSync());
    written(context.writeHeaderSync());
  }

  add(frame: EncodedFrame): void {
    this.#writeHeld(frame.timeMs);
    this.#held = frame;
  }

  /** Adds the duration, and the index by which players seek. */
  finish(endMs = 0): void {
    this.#writeHeld(endMs);
    written(this.#context.writeTrailerSync());
    this.#context.closeOutputSync();
  }

  #writeHeld(untilMs: number): void {
    if (!this.#held) return;
    const packet = this.#packet;
    const durationMs = Math.max(1, Math.round(untilMs - this.#startMs) - this.#writtenMs);
    packet.data = Buffer.from(this.#held.data);
    packet.pts = packet.dts = BigInt(this.#writtenMs);
    packet.duration = BigInt(durationMs);
    packet.isKeyframe = this.#held.keyFrame;
    written(this.#context.writeFrameSync(packet));
    this.#writtenMs += durationMs;
  }
}

let file: VideoFile | undefined;

function finish(endMs?: number): never {
  file?.finish(endMs);
  process.exit(0);
}

process.on('message', (message: RecorderMessage) => {
  if ('endMs' in message) finish(message.endMs);
  (file ??= new VideoFile(message)).add(message);
});
process.on('disconnect', () => finish());
