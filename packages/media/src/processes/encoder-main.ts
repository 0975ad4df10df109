// The encoder's own process, so that a crash in native code costs a frame and not the server.
import { JpegDecoder } from './jpeg-decoder.ts';
import { loadLibav } from './libav.ts';
import type { EncodeReply, EncodeRequest, EncoderSettings } from './protocol.ts';
import { VideoEncoder } from './video-encoder.ts';

const settings = JSON.parse(process.argv[2] ?? '') as EncoderSettings;
const av = loadLibav(settings.packages);
const decoder = new JpegDecoder(av, settings.codec === 'H264');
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
    encoder = new VideoEncoder(av, settings, picture.width, picture.height);
  }
  return encoder.encode(picture, request);
}

process.on('message', (request: EncodeRequest) => process.send?.(encode(request)));
// Ctrl-C reaches the whole process group. This process ends when its parent closes it or dies.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
