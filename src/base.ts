// The packages share more values than these. What is named here is what outside programs may rely on.
export type * from '@wheelhouse/base';
export {
  BaseRemoteBrowserProvider,
  CdpRemoteBrowserSession,
  ClassFactory,
  DEFAULT_PROVIDER_NAME,
  RegisterClass,
  RemoteBrowserCapabilityNotSupportedError,
  RemoteBrowserEngineBase,
  SetGoalEngineFactory,
  VERSION,
  WheelhouseError,
  applyEvent,
  isControlModeSupported,
  isGoalOver,
  operations,
  resolveControlStrategy,
  tools,
} from '@wheelhouse/base';
