export type { ComputerUseGoalRun, Cookie } from '@wheelhouse/base';
export { denormalizeCoordinate, type BrowserAction } from './adapters/spec-actions.ts';
export {
  BaseBrowserAdapter,
  BrowserConfig,
  type ActionResult,
  type BrowserController,
  type Screenshot,
  type ScrollDirection,
  type ViewportSize,
} from './adapters/base-adapter.ts';
export { CdpBrowserAdapter } from './adapters/session-adapter.ts';
export {
  APIKeyHeaderAuthMethod,
  AuthHandler,
  BasicAuthMethod,
  BearerTokenAuthMethod,
  ComputerUseAuthConfig,
  CookieInjectionAuthMethod,
  CustomCallbackAuthMethod,
  DomainAuthBinding,
  LocalStorageInjectionAuthMethod,
  OAuthClientCredentialsAuthMethod,
  type AuthCallback,
  type AuthMethod,
} from './auth/auth.ts';
export { NavigationGuard, type NavigationDecision } from './browser/run-browser.ts';
export type { ControllerPromptRequest } from './prompts/controller.ts';
export type { JudgePromptRequest } from './prompts/judge.ts';
export { ComputerUseEngine } from './engine/engine.ts';
export { ErrorCategory, type ComputerUseError } from './errors.ts';
export { RunComputerUseParams, type RunOptions } from './run/params.ts';
export type {
  ComputerUseResult,
  ComputerUseStatus,
  JudgeVerdict,
  ReplayReport,
  ReplayStepResult,
  RunHistory,
  StepRecord,
} from './results.ts';
export { RunContext } from './run/run-context.ts';
export {
  BaseJudge,
  EveryNStepsFrequency,
  EveryStepFrequency,
  HeuristicJudge,
  HybridJudge,
  JudgeVerdictCache,
  LLMJudge,
  OnStagnationFrequency,
  type JudgeContext,
  type JudgeFrequency,
} from './judging/judges.ts';

export { ModelConfig } from './models/model-client.ts';
export type { HealAnswer, HealRequest } from './replay/healer.ts';
export type { Divergence } from './replay/replayer.ts';
export {
  parseTrace,
  type ComputerUseTrace,
  type GoalPostcondition,
  type TraceAction,
  type TraceStep,
  type TraceTarget,
} from './traces/trace.ts';
export {
  buildComputerUseSystemPrompt,
  defineComputerUseTools,
  type ComputerUseActionName,
  type ComputerUseToolOptions,
  type LocalTool,
} from './tool-calling/action-tools.ts';
export {
  runComputerUse,
  type ComputerUseStep,
  type RunComputerUseOptions,
  type RunComputerUseResult,
} from './tool-calling/run-computer-use.ts';
export { ComputerUseTool, ToolProvider, type ToolCallRecord, type ToolDefinition } from './tools/custom-tools.ts';
export type { Ask, Confirm } from '@wheelhouse/base';
