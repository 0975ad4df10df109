export type { ComputerUseGoalRun, Cookie } from '@wheelhouse/base';
export type { BrowserAction } from './adapters/spec-actions.ts';
export { denormalizeCoordinate } from './adapters/spec-actions.ts';
export { BaseBrowserAdapter, BrowserConfig, type ActionResult } from './adapters/base-adapter.ts';
export { CdpBrowserAdapter } from './adapters/session-adapter.ts';
export type { BrowserController, Screenshot, ScrollDirection, ViewportSize } from './adapters/controller-adapter.ts';
export { AuthHandler } from './auth/auth-handler.ts';
export * from './auth/methods.ts';
export { NavigationGuard, type NavigationDecision } from './browser/run-browser.ts';
export type { ControllerPromptRequest } from './prompts/json-controller.ts';
export { ComputerUseEngine } from './engine/engine.ts';
export { ErrorCategory, type ComputerUseError } from './faults.ts';
export { RunComputerUseParams, type Confirm, type RunOptions } from './run/params.ts';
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
  EveryNStepsFrequency,
  EveryStepFrequency,
  OnStagnationFrequency,
  type JudgeFrequency,
} from './judging/frequencies.ts';
export {
  BaseJudge,
  HeuristicJudge,
  HybridJudge,
  JudgeVerdictCache,
  LLMJudge,
  type JudgeContext,
} from './judging/judges.ts';
export type { JudgePromptRequest } from './prompts/model-verdict.ts';

export { ModelConfig } from './models/model-config.ts';
export type { HealAnswer, HealRequest } from './replay/replayer.ts';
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
