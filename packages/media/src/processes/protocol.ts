export type VideoCodec = 'VP8' | 'H264';

export interface EncoderSettings {
  /** The folder from which `node-av` resolves. */
  packages: string;
  codec: VideoCodec;
  maxFps: number;
}

/** Each request gets one reply, and the next is not sent before it. */
export interface EncodeRequest {
  /** A JPEG in base64. Without one, the last picture is encoded again. */
  jpeg: string | undefined;
  keyFrame: boolean;
  /** From 0, the finest, to 63. */
  quantizer: number;
  /** The temporal layer. No frame depends on one above layer 0, so those can be left out for a slow viewer. */
  layer: number;
}

export interface EncodedPicture {
  data: Uint8Array;
  keyFrame: boolean;
  width: number;
  height: number;
}

export type EncodeReply = EncodedPicture | { unreadable: string };

export interface EncodedFrame extends EncodedPicture {
  layer: number;
  timeMs: number;
}

export interface RecorderSettings extends EncoderSettings {
  path: string;
}

/** The first frame is a key frame. */
export type RecorderMessage = EncodedFrame | { endMs: number };
