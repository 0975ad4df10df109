import type { CodecContext, Frame, Packet } from 'node-av/lib';
import { setOptions, type Libav } from './libav.ts';
import type { EncodedPicture, EncodeRequest, EncoderSettings, VideoCodec } from './protocol.ts';

interface Tuning {
  encoder(av: Libav): Parameters<Libav['Codec']['findEncoderByName']>[0];
  options: Record<string, string | number>;
  setQuantizer(context: CodecContext, quantizer: number): void;
}

// The caller picks each frame's quantizer: FFmpeg cannot change libvpx's bit rate without starting it again.
const TUNINGS: Record<VideoCodec, Tuning> = {
  VP8: {
    encoder: (av) => av.FF_ENCODER_LIBVPX_VP8,
    options: {
      deadline: 'realtime',
      // From -5 on, the motion search loses text that scrolls unevenly, which then costs twice the bits.
      'cpu-used': -4,
      // Whole-pixel motion and no smoothing between blocks: that is how pages move, and it halves the work.
      profile: 3,
      'lag-in-frames': 0,
      'screen-content-mode': 1,
      'static-thresh': 100,
      // A rate that can never be met keeps libvpx at the coarsest quantizer that it is allowed.
      b: 1000,
      qmin: 2,
    },
    setQuantizer: (context, quantizer) => (context.qMax = quantizer),
  },
  H264: {
    encoder: (av) => av.FF_ENCODER_LIBX264,
    options: { preset: 'superfast', tune: 'zerolatency', profile: 'baseline', 'forced-idr': 1, crf: 30 },
    setQuantizer: (context, quantizer) => context.setOption('crf', String(12 + quantizer / 2)),
  },
};

/** libvpx's VP8_EFLAG_NO_UPD_*: what a frame leaves as it was in the decoder. */
const KEEP = { last: 2 ** 18, entropy: 2 ** 20, golden: 2 ** 22, alternate: 2 ** 23 };
/** VP8_EFLAG_NO_REF_GF and _ARF. libvpx renews those two on a schedule of its own, even in a droppable frame. */
const FROM_LAST_ONLY = 2 ** 17 + 2 ** 21;
const BASE = FROM_LAST_ONLY | KEEP.golden | KEEP.alternate;
const DROPPABLE = BASE | KEEP.last | KEEP.entropy;

/** libvpx takes its flags from a frame's metadata, which node-av can write only by way of a filter. */
function markWith(av: Libav, flags: number): Frame {
  const graph = new av.FilterGraph();
  graph.alloc();
  const add = (name: string, args?: string) => {
    const filter = av.Filter.getByName(name);
    const made = filter && graph.createFilter(filter, name, args);
    if (!made) throw new Error(`FFmpeg has no ${name} filter`);
    return made;
  };
  const [mark, sink] = [add('metadata', `mode=add:key=vp8-flags:value=${flags}`), add('buffersink')];
  add('color', 's=2x2').link(0, mark, 0);
  mark.link(0, sink, 0);
  const frame = new av.Frame();
  frame.alloc();
  av.FFmpegError.throwIfError(graph.configSync(), 'Marking a frame');
  av.FFmpegError.throwIfError(sink.buffersinkGetFrameSync(frame), 'Marking a frame');
  graph.free();
  return frame;
}

/** Encodes pictures of one size, each at once: no frame is held back to look ahead. */
export class VideoEncoder {
  readonly #tuning: Tuning;
  readonly #context: CodecContext;
  readonly #packet: Packet;
  readonly #input: Frame;
  #marks: { base: Frame; droppable: Frame } | undefined;
  #frames = 0n;

  constructor(
    private readonly av: Libav,
    { codec, maxFps }: EncoderSettings,
    readonly width: number,
    readonly height: number,
  ) {
    this.#tuning = TUNINGS[codec];
    const encoder = av.Codec.findEncoderByName(this.#tuning.encoder(av));
    this.#context = new av.CodecContext();
    this.#context.allocContext3(encoder);
    Object.assign(this.#context, {
      width,
      height,
      pixelFormat: av.AV_PIX_FMT_YUV420P,
      colorRange: av.AVCOL_RANGE_MPEG,
      colorSpace: av.AVCOL_SPC_SMPTE170M,
      timeBase: new av.Rational(1, maxFps),
      framerate: new av.Rational(maxFps, 1),
      // Viewers ask for key frames when they need them.
      gopSize: 2 ** 30,
      threadCount: 1,
    } satisfies Partial<CodecContext>);
    setOptions(av, this.#context, this.#tuning.options);
    av.FFmpegError.throwIfError(this.#context.open2Sync(encoder), `Opening the ${codec} encoder`);
    this.#packet = new av.Packet();
    this.#packet.alloc();
    this.#input = new av.Frame();
    this.#input.alloc();
  }

  encode(picture: Frame, { keyFrame, quantizer, layer }: EncodeRequest): EncodedPicture {
    const { av, width, height } = this;
    const input = this.#input;
    this.#tuning.setQuantizer(this.#context, quantizer);
    input.ref(picture);
    if (layer > 0) this.#marks ??= { base: markWith(av, BASE), droppable: markWith(av, DROPPABLE) };
    // Once viewers may have missed a frame, every later one is held to what they all have.
    if (this.#marks) input.copyProps(layer > 0 && this.#frames > 0n ? this.#marks.droppable : this.#marks.base);
    input.pts = this.#frames++;
    input.pictType = keyFrame ? av.AV_PICTURE_TYPE_I : av.AV_PICTURE_TYPE_NONE;
    av.FFmpegError.throwIfError(this.#context.sendFrameSync(input), 'Encoding');
    input.unref();
    av.FFmpegError.throwIfError(this.#context.receivePacketSync(this.#packet), 'Encoding');
    return { data: this.#packet.data ?? new Uint8Array(), keyFrame: this.#packet.isKeyframe, width, height };
  }

  close(): void {
    this.#context.freeContext();
    this.#packet.free();
    this.#input.free();
  }
}
