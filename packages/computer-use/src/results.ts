import type { FailureReason, GoalStatus, TokenUsage } from '@wheelhouse/base';
import type { ActionResult } from './adapters/base-adapter.ts';
import type { BrowserAction } from './adapters/spec-actions.ts';
import type { ComputerUseError } from './errors.ts';
import type { ToolCallRecord } from './tools/custom-tools.ts';
import type { DraftTrace } from './traces/recorder.ts';
import type { ComputerUseTrace } from './traces/trace.ts';

export type ComputerUseStatus = GoalStatus;

export interface JudgeVerdict {
  Done: boolean;
  /** No further step could reach the goal. */
  Impossible?: boolean;
  /** From 0 to 1. 0 means that the judge could not tell. */
  Confidence: number;
  Reason: string;
  /** For the controller. */
  Feedback: string;
  SuggestedNextAction?: string;
  Answer?: string;
  /** Words on the page that show success, which a replay then looks for. */
  Evidence?: string;
}

export interface StepRecord {
  /** From 1. */
  StepNumber: number;
  /** The page before the step's actions, as a PNG in base64. Empty if it could not be drawn, as behind a dialog. */
  Screenshot: string;
  Url: string;
  ControllerReasoning: string;
  /** As the controller gave them, on the 1000x1000 grid. */
  ActionsRequested: BrowserAction[];
  /** One for each action requested, also for those that were not run. */
  ActionResults: ActionResult[];
  ToolCalls: ToolCallRecord[];
  JudgeVerdict?: JudgeVerdict;
  DurationMs: number;
  Error?: ComputerUseError;
  /** It came from a trace, not from a model. */
  Replayed?: boolean;
  /** The fact that the controller asked its user for. */
  Asked?: { Question: string; Answer?: string };
  /** What the actions brought up that was no longer in view afterwards. */
  Glimpsed?: string[];
}

export interface ReplayStepResult {
  /** From 0. */
  StepIndex: number;
  Instruction: string;
  Outcome: 'hit' | 'healed' | 'diverged';
  Detail: string;
}

export interface ReplayReport {
  /** `llm` if the controller went on from where the trace ended or diverged. */
  Tier: 'replay' | 'replay-with-heal' | 'llm';
  Steps: ReplayStepResult[];
  Healed: number;
  Diverged: number;
  AllStepsSucceeded: boolean;
}

/** What happened while a run was stopped. */
export interface Interruption {
  AfterStep: number;
  Note: string;
}

/** What an unfinished run needs in order to go on. It is plain data, without pictures. */
export interface RunHistory {
  Steps: StepRecord[];
  Usage: TokenUsage;
  Memory: string;
  Recording?: DraftTrace;
  Committed?: string[];
  Interruptions?: Interruption[];
}

export interface ComputerUseResult {
  Success: boolean;
  Status: ComputerUseStatus;
  /** Why it ended as it did, in a sentence. */
  Detail: string;
  /** What the goal asked to be told. */
  Answer?: string;
  Steps: StepRecord[];
  TotalSteps: number;
  TotalDurationMs: number;
  FinalScreenshot?: string;
  FinalUrl?: string;
  FinalJudgeVerdict?: JudgeVerdict;
  Error?: ComputerUseError;
  FailureReason?: FailureReason;
  /** What it needs to be told. Give the answer in `Resume`. */
  Question?: string;
  /** The steps that it carried out which paid, cancelled or deleted. */
  Committed?: string[];
  Usage: TokenUsage;
  /** Of a completed run, for `Replay`. */
  Trace?: ComputerUseTrace;
  Replay?: ReplayReport;
  /** Of an unfinished run, for `Resume`. */
  History?: RunHistory;
}

/** How a run ended. */
export type RunEnd = Pick<
  ComputerUseResult,
  'Status' | 'Detail' | 'Answer' | 'Error' | 'FailureReason' | 'Question' | 'Trace'
>;
