export {
  BaseRealtimeChannelServer,
  RealtimeChannelServerHost,
  type RealtimeChannelContext,
} from './channel/channel-host.ts';
export {
  LoadRemoteBrowserChannel,
  RemoteBrowserChannel,
  type RemoteBrowserChannelDeps,
} from './channel/remote-browser-channel.ts';
export {
  configFilePath,
  readConfigFile,
  serverSettingsSchema,
  type ConfigFile,
  type ServerSettings,
} from './engine/config-file.ts';
export { dispatchRemoteBrowserGoal } from './goals/running-goal.ts';
export {
  RemoteBrowserEngine,
  type AchieveGoalParams,
  type RemoteBrowserEngineOptions,
} from './engine/remote-browser-engine.ts';
export type { StartRemoteBrowserSessionParams } from './engine/providers.ts';
export { partsOf, type RemoteBrowserSessionHandle, type SessionParts } from './engine/session-handle.ts';
export { AgentBrowser } from './session/agent-browser.ts';
export { audienceOf, type Audience } from './session/privacy.ts';
export type { StoredDownload } from './session/driver-link.ts';
export { Session } from './session/session.ts';
