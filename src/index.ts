import { setBuiltInGoalEngine } from '@wheelhouse/base';
import { registerBuiltInDrivers } from '@wheelhouse/cdp';
import { LoadRemoteBrowserChannel } from '@wheelhouse/server';

registerBuiltInDrivers();
LoadRemoteBrowserChannel();
setBuiltInGoalEngine(async () => new (await import('@wheelhouse/computer-use')).ComputerUseEngine());

export * from './base.ts';
export type * from '@wheelhouse/server';
export {
  BaseRealtimeChannelServer,
  LoadRemoteBrowserChannel,
  RealtimeChannelServerHost,
  RemoteBrowserChannel,
  RemoteBrowserEngine,
  dispatchRemoteBrowserGoal,
} from '@wheelhouse/server';
