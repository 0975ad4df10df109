import type { AVPixelFormat } from 'node-av/constants';
import type { CodecContext, Frame, Packet, SoftwareScaleContext } from 'node-av/lib';
import type { Libav } from './libav.ts';

/** Turns JPEGs, whose values span 0 to 255, into video pictures, which players expect to span 16 to 235. */
export class JpegDecoder {
  /** The last picture that could be read. */
  readonly picture: Frame;
  readonly #context: CodecContext;
  readonly #packet: Packet;
  readonly #decoded: Frame;
  #converter: { shape: string; context: SoftwareScaleContext } | undefined;

  constructor(
    private readonly av: Libav,
    private readonly evenSides: boolean,
  ) {
    const codec = av.Codec.findDecoder(av.AV_CODEC_ID_MJPEG);
    this.#context = new av.CodecContext();
    this.#context.allocContext3(codec);
    this.#context.threadCount = 1;
    av.FFmpegError.throwIfError(this.#context.open2Sync(codec), 'Opening the JPEG decoder');
    this.#packet = new av.Packet();
    this.#decoded = new av.Frame();
    this.picture = new av.Frame();
    for (const holder of [this.#packet, this.#decoded, this.picture]) holder.alloc();
  }

  decode(jpeg: Buffer): void {
    const { av, picture } = this;
    const decoded = this.#decoded;
    // FFmpeg takes an empty packet as the end of the stream.
    if (jpeg.length === 0) throw new Error('The frame is empty');
    this.#packet.data = jpeg;
    av.FFmpegError.throwIfError(this.#context.sendPacketSync(this.#packet), 'Reading a JPEG');
    av.FFmpegError.throwIfError(this.#context.receiveFrameSync(decoded), 'Reading a JPEG');
    if (this.evenSides) {
      // Cropped, since scaling by one pixel would blur all text.
      decoded.width -= decoded.width % 2;
      decoded.height -= decoded.height % 2;
    }
    av.FFmpegError.throwIfError(this.#converterFor(decoded).scaleFrameSync(picture, decoded), 'Converting a JPEG');
  }

  #converterFor({ width, height, format }: Frame): SoftwareScaleContext {
    const { av, picture } = this;
    const shape = `${width}x${height} ${format}`;
    if (this.#converter?.shape === shape) return this.#converter.context;
    this.#converter?.context.freeContext();
    const context = new av.SoftwareScaleContext();
    context.getContext(width, height, format as AVPixelFormat, width, height, av.AV_PIX_FMT_YUV420P, av.SWS_BILINEAR);
    this.#converter = { shape, context };
    picture.unref();
    Object.assign(picture, { width, height, format: av.AV_PIX_FMT_YUV420P });
    av.FFmpegError.throwIfError(picture.getBuffer(), 'Allocating a picture');
    return context;
  }
}
