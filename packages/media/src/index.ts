export type { VideoCodec } from './processes/protocol.ts';
export { publishScreen, type HostProducer, type HostRouter } from './publishing/publish-screen.ts';
export { sendScreenRtp } from './publishing/send-screen-rtp.ts';
export { screenOf, type ScreenEngine } from './publishing/screen-of.ts';
export { recordScreen, type RecordingOptions } from './recording/record-screen.ts';
export { screenCodec, type ScreenRtpParameters } from './rtp/rtp-stream.ts';
export type * from './screen.ts';
export { MediaServer } from './serving/media-server.ts';
