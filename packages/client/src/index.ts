export { WheelhouseError, parseLink, type SessionAddress } from '@wheelhouse/base';
export { SessionClient } from './http/session-client.ts';
export { WheelhouseClient } from './http/wheelhouse-client.ts';
export type { RequestOptions } from './http/request.ts';
export { SessionConnection, type ConnectOptions, type ConnectionStatus } from './socket/session-connection.ts';
export { defineWheelhouseView, type WheelhouseView } from './view/wheelhouse-view.ts';
export type { PicturePath } from './picture/picture.ts';
export { saveDownload, saveRecording } from './view/save-file.ts';
export { VoiceLine, type VoiceLineListener } from './voice/voice-line.ts';
