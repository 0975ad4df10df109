// The encoder's own process, so that a crash in native code costs a frame and not the server.
import type { AVPixelFormat } from 'node-av/constants';
import type { CodecContext, Frame, SoftwareScaleContext } from 'node-av/lib';
import { allocated, av, check, setOptions, settings } from './libav.ts';
import type { EncodeReply, EncodeRequest, EncodedPicture, VideoCodec } from './protocol.ts';

/** Turns JPEGs, whose values span 0 to 255, into video pictures, which players expect to span 16 to 235. */
class JpegDecoder {
  /** The last picture that could be read. */
  readonly picture = allocated(new av.Frame());
  readonly #context = new av.CodecContext();
  readonly #packet = allocated(new av.Packet());
  readonly #decoded = allocated(new av.Frame());
  #converter: { shape: string; context: SoftwareScaleContext } | undefined;

  constructor(private readonly evenSides: boolean) {
    const codec = av.Codec.findDecoder(av.AV_CODEC_ID_MJPEG);
    this.#context.allocContext3(codec);
    this.#context.threadCount = 1;
    check(this.#context.open2Sync(codec), 'Opening the JPEG decoder');
  }

  decode(jpeg: Buffer): void {
    const { picture } = this;
    const decoded = this.#decoded;
    // FFmpeg takes an empty packet as the end of the stream.
    if (jpeg.length === 0) throw new Error('The frame is empty');
    this.#packet.data = jpeg;
    check(this.#context.sendPacketSync(this.#packet), 'Reading a JPEG');
    check(this.#context.receiveFrameSync(decoded), 'Reading a JPEG');
    if (this.evenSides) {
      // Cropped, since scaling by one pixel would blur all text.
      decoded.width -= decoded.width % 2;
      decoded.height -= decoded.height % 2;
    }
    check(this.#converterFor(decoded).scaleFrameSync(picture, decoded), 'Converting a JPEG');
  }

  #converterFor({ width, height, format }: Frame): SoftwareScaleContext {
    const { picture } = this;
    const shape = `${width}x${height} ${format}`;
    if (this.#converter?.shape === shape) return this.#converter.context;
    this.#converter?.context.freeContext();
    const context = new av.SoftwareScaleContext();
    context.getContext(width, height, format as AVPixelFormat, width, height, av.AV_PIX_FMT_YUV420P, av.SWS_BILINEAR);
    this.#converter = { shape, context };
    picture.unref();
    Object.assign(picture, { width, height, format: av.AV_PIX_FMT_YUV420P });
    check(picture.getBuffer(), 'Allocating a picture');
    return context;
  }
}

interface Tuning {
  encoder: Parameters<typeof av.Codec.findEncoderByName>[0];
  options: Record<string, string | number>;
  setQuantizer(context: CodecContext, quantizer: number): void;
}

// The caller picks each frame's quantizer: FFmpeg cannot change libvpx's bit rate without starting it again.
const TUNINGS: Record<VideoCodec, Tuning> = {
  VP8: {
    encoder: av.FF_ENCODER_LIBVPX_VP8,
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
    encoder: av.FF_ENCODER_LIBX264,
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
function markWith(flags: number): Frame {
  const graph = allocated(new av.FilterGraph());
  const add = (name: string, args?: string) => {
    const filter = av.Filter.getByName(name);
    const made = filter && graph.createFilter(filter, name, args);
    if (!made) throw new Error(`FFmpeg has no ${name} filter`);
    return made;
  };
  const [mark, sink] = [add('metadata', `mode=add:key=vp8-flags:value=${flags}`), add('buffersink')];
  add('color', 's=2x2').link(0, mark, 0);
  mark.link(0, sink, 0);
  const frame = allocated(new av.Frame());
  check(graph.configSync(), 'Marking a frame');
  check(sink.buffersinkGetFrameSync(frame), 'Marking a frame');
  graph.free();
  return frame;
}

/** Encodes pictures of one size, each at once: no frame is held back to look ahead. */
class VideoEncoder {
  readonly #tuning = TUNINGS[settings.codec];
  readonly #context = new av.CodecContext();
  readonly #packet = allocated(new av.Packet());
  readonly #input = allocated(new av.Frame());
  #marks: { base: Frame; droppable: Frame } | undefined;
  #frames = 0n;

  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    const { codec, maxFps } = settings;
    const encoder = av.Codec.findEncoderByName(this.#tuning.encoder);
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
    setOptions(this.#context, this.#tuning.options);
    check(this.#context.open2Sync(encoder), `Opening the ${codec} encoder`);
  }

  encode(picture: Frame, { keyFrame, quantizer, layer }: EncodeRequest): EncodedPicture {
    const { width, height } = this;
    const input = this.#input;
    this.#tuning.setQuantizer(this.#context, quantizer);
    input.ref(picture);
    if (layer > 0) this.#marks ??= { base: markWith(BASE), droppable: markWith(DROPPABLE) };
    // Once viewers may have missed a frame, later frames may refer only to layer 0, which they all have.
    if (this.#marks) input.copyProps(layer > 0 && this.#frames > 0n ? this.#marks.droppable : this.#marks.base);
    input.pts = this.#frames++;
    input.pictType = keyFrame ? av.AV_PICTURE_TYPE_I : av.AV_PICTURE_TYPE_NONE;
    check(this.#context.sendFrameSync(input), 'Encoding');
    input.unref();
    check(this.#context.receivePacketSync(this.#packet), 'Encoding');
    return { data: this.#packet.data ?? new Uint8Array(), keyFrame: this.#packet.isKeyframe, width, height };
  }

  close(): void {
    this.#context.freeContext();
    this.#packet.free();
    this.#input.free();
  }
}

const decoder = new JpegDecoder(settings.codec === 'H264');
let encoder: VideoEncoder | undefined;

function encode(request: EncodeRequest): EncodeReply {
  const { jpeg } = request;
  try {
    if (jpeg !== undefined) decoder.decode(Buffer.from(jpeg, 'base64'));
  } catch (error) {
    return { unreadable: String(error) };
  }
  const { picture } = decoder;
  if (encoder?.width !== picture.width || encoder.height !== picture.height) {
    encoder?.close();
    encoder = new VideoEncoder(picture.width, picture.height);
  }
  return encoder.encode(picture, request);
}

process.on('message', (request: EncodeRequest) => process.send?.(encode(request)));
