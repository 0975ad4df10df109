export { WheelhouseError, parseLink, plainWordsOf, type SessionAddress } from '@wheelhouse/base';
export { SessionClient, WheelhouseClient, saveDownload, saveRecording } from './session/clients.ts';
export { forgetGuest, joinAsBefore } from './session/remembered-guest.ts';
export { SessionConnection, type ConnectOptions, type ConnectionStatus } from './session/session-connection.ts';
export type { RequestOptions } from './transport.ts';
export type { PicturePath } from './view/picture.ts';
export { defineWheelhouseView, type WheelhouseView } from './view/wheelhouse-view.tsx';
export { VoiceLine, type VoiceLineListener } from './voice-line.ts';
