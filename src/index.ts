import { setBuiltInGoalEngine } from '@wheelhouse/base';
import { registerBuiltInDrivers } from '@wheelhouse/drivers';
import { LoadRemoteBrowserChannel } from '@wheelhouse/server';

registerBuiltInDrivers();
LoadRemoteBrowserChannel();
setBuiltInGoalEngine(async () => new (await import('@wheelhouse/computer-use')).ComputerUseEngine());

export * from './base.ts';
export {
  BaseRealtimeChannelServer,
  LoadRemoteBrowserChannel,
  RealtimeChannelServerHost,
  RemoteBrowserChannel,
  RemoteBrowserEngine,
  dispatchRemoteBrowserGoal,
  type AchieveGoalParams,
  type RealtimeChannelContext,
  type RemoteBrowserChannelDeps,
  type RemoteBrowserEngineOptions,
  type RemoteBrowserSessionHandle,
  type StartRemoteBrowserSessionParams,
  type StoredDownload,
} from '@wheelhouse/server';
