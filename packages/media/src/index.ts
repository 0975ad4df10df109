export type { VideoCodec } from './processes/protocol.ts';
export { publishScreen, sendScreenRtp, type HostProducer, type HostRouter } from './publishing/publish-screen.ts';
export { screenCodec, type ScreenRtpParameters } from './publishing/rtp.ts';
export { recordScreen, type RecordingOptions } from './record-screen.ts';
export * from './screen.ts';
export { MediaServer } from './serving/media-server.ts';
