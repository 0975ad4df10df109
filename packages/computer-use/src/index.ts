export type { ComputerUseGoalRun, Cookie } from '@wheelhouse/base';
export type { BrowserAction } from './actions/browser-action.ts';
export { denormalizeCoordinate } from './actions/coordinates.ts';
export { BaseBrowserAdapter, BrowserConfig, type ActionResult } from './adapters/base-adapter.ts';
export { CdpBrowserAdapter } from './adapters/cdp-adapter.ts';
export type { BrowserController, Screenshot, ScrollDirection, ViewportSize } from './adapters/controller-adapter.ts';
export { AuthHandler } from './auth/auth-handler.ts';
export * from './auth/methods.ts';
export { NavigationGuard, type NavigationDecision } from './browser/navigation-guard.ts';
export type { ControllerPromptRequest } from './controller/json-controller.ts';
export { ComputerUseEngine } from './engine/engine.ts';
export { ErrorCategory, type ComputerUseError } from './engine/faults.ts';
export { RunComputerUseParams, type Confirm, type RunOptions } from './engine/params.ts';
export type {
  ComputerUseResult,
  ComputerUseStatus,
  ReplayReport,
  ReplayStepResult,
  RunHistory,
  StepRecord,
} from './engine/results.ts';
export { RunContext } from './engine/run-context.ts';
export {
  EveryNStepsFrequency,
  EveryStepFrequency,
  OnStagnationFrequency,
  type JudgeFrequency,
} from './judging/frequencies.ts';
export * from './judging/judges.ts';
export type { JudgePromptRequest } from './judging/model-verdict.ts';
export { JudgeVerdictCache } from './judging/verdict-cache.ts';
export { ModelConfig } from './models/model-config.ts';
export type { HealAnswer, HealRequest } from './replay/healing.ts';
export type { Divergence } from './replay/replayer.ts';
export {
  parseTrace,
  type ComputerUseTrace,
  type GoalPostcondition,
  type TraceAction,
  type TraceStep,
  type TraceTarget,
} from './replay/trace.ts';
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
