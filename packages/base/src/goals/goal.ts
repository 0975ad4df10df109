import { z } from 'zod';
import type { RemoteBrowserAction } from '../actions/actions.ts';
import { hostsSchema, urlSchema, type Viewport } from '../browser/shapes.ts';
import {
  answerTextSchema,
  type ApprovalMode,
  type ApprovalOptions,
  type Ask,
  type Confirm,
  type ConfirmationAnswer,
} from '../control/approvals.ts';
import type { CallOptions } from '../control/floor.ts';
import { WheelhouseError } from '../errors.ts';
import { quote } from '../results/message.ts';
import type { ActionReport, RemoteBrowserActionResult } from '../results/report.ts';
import { namedObject } from '../schemas.ts';
import { contextSchema } from '../secrets/secrets.ts';

export const goalTextSchema = z.string().trim().min(1).max(20_000);
const strategy = z.enum(['ComputerUse', 'NativeAI']);
const modelID = z.string().trim().min(1).max(200).optional();

/** What may be chosen for one goal, over any interface. */
export const goalSettingsSchema = z.strictObject({
  StartUrl: urlSchema.optional(),
  MaxSteps: z.int().min(1).max(1000).optional(),
  MaxExecutionTimeMs: z.int().min(1).max(86_400_000).optional(),
  PreferredStrategy: strategy.optional(),
  /** `anthropic/ID`, `openai/ID` or `openai-compatible/ID`. */
  ControllerModelId: modelID,
  JudgeModelId: modelID,
  Context: contextSchema.optional(),
  /** Default: the host of `StartUrl`, or else the session's own. */
  ContextDomains: hostsSchema,
  /** Replayed first. The goal engine checks its format. */
  Trace: z.record(z.string(), z.unknown()).optional(),
  ReplayHeal: z.enum(['off', 'deterministic', 'llm']).optional(),
  /** `resume` waits while a person drives and then goes on. Default: `cancel`. */
  OnTakeover: z.enum(['cancel', 'resume']).optional(),
  /** Goes on from the history of the last goal that did not finish, or of the one that `ResumeGoalID` names. */
  Resume: z.boolean().optional(),
  ResumeGoalID: z.string().trim().min(1).max(200).optional(),
  /** Answers the `Question` with which the resumed goal ended. */
  Answer: answerTextSchema.optional(),
});
export type GoalSettings = z.infer<typeof goalSettingsSchema>;

const goalStatusSchema = z.enum([
  'Completed',
  'Failed',
  'Impossible',
  'MaxStepsReached',
  'TimeBudgetExceeded',
  'Cancelled',
  'Error',
]);
export type GoalStatus = z.infer<typeof goalStatusSchema>;

export interface GoalProgress {
  Step: number;
  /** At most 160 characters, fit to be spoken. */
  Message: string;
  Url?: string;
  /** The answer found, or what the page now says, when the goal seems to be reached. The judge has yet to check it. */
  Unchecked?: string;
  /** An earlier `Unchecked` that the check did not bear out. The session sets it, on one step. */
  Unconfirmed?: string;
}

export const describeUnchecked = (outcome: string): string => `Not yet checked: ${quote(outcome, 4000)}`;

const failureReasonSchema = z.enum(['Denied', 'MissingFact', 'NotPossible', 'LoopDetected']);
export type FailureReason = z.infer<typeof failureReasonSchema>;

const tokenUsageSchema = namedObject('TokenUsage', {
  ModelCalls: z.number(),
  InputTokens: z.number(),
  CachedInputTokens: z.number().describe("The part of `InputTokens` that was read from the provider's cache."),
  OutputTokens: z.number(),
});
export type TokenUsage = z.infer<typeof tokenUsageSchema>;

const goalResultSchema = z.object({
  Success: z.boolean(),
  Strategy: strategy,
  Status: goalStatusSchema,
  GoalID: z.string().optional(),
  StepCount: z.number().optional(),
  CurrentUrl: z.string().optional(),
  Detail: z.string().optional().describe('Why it ended as it did.'),
  Answer: z.string().optional().describe('What the goal asked to be told.'),
  FailureReason: failureReasonSchema.optional(),
  Question: z.string().optional().describe('What it needs to be told in order to go on.'),
  Committed: z.array(z.string()).optional().describe('The steps that it carried out which paid, cancelled or deleted.'),
  Usage: tokenUsageSchema.optional(),
  Trace: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('Of a completed goal, to pass as `Trace` next time. It holds labels, never secrets.'),
});
export type RemoteBrowserGoalResult = z.infer<typeof goalResultSchema>;

/** A goal as everyone in the session sees it. The result's fields are there once it has ended. */
export const goalStateSchema = namedObject('GoalState', {
  ...goalResultSchema.partial().shape,
  GoalID: z.string(),
  Goal: z.string(),
  Status: z.enum([...goalStatusSchema.options, 'Running', 'Paused']),
  StepCount: z.number(),
  Progress: z.string().optional().describe('The message of its last step.'),
  Unchecked: z.string().optional().describe('The outcome as it seems, while the judge checks it.'),
  Unconfirmed: z.string().optional().describe('An earlier `Unchecked` that was rejected, or never checked.'),
  Replay: z.boolean().optional().describe('It was started with a trace.'),
  Resumed: z.boolean().optional().describe('It goes on from an earlier goal.'),
  TakenOver: z.boolean().optional().describe('It ended because a person took the wheel.'),
  Stopping: z.boolean().optional().describe('A harness has been told to stop, and has not yet confirmed it.'),
});
export type GoalState = z.infer<typeof goalStateSchema>;

export const isGoalOver = ({ Status }: GoalState): boolean => Status !== 'Running' && Status !== 'Paused';

/** Whose goal it is. It is passed on to the goal engine, for a host that keeps records of model calls. */
export interface GoalOwner {
  ContextUser?: unknown;
  AgentRunID?: string;
  AgentRunStepID?: string;
}

/** The settings, and what only a caller in this process can give. */
export interface GoalOptions extends GoalSettings, GoalOwner {
  contextUser?: unknown;
  OnProgress?: (progress: GoalProgress) => void;
  /** Stops it. */
  Signal?: AbortSignal;
  /** Decides on risky steps, as the session's people can. */
  Confirm?: Confirm;
  /** Gives a fact that the goal lacks, as the session's people can. */
  Ask?: Ask;
  /** The agent hears the session's notes, so it can ask its user for such a fact. */
  AgentRelays?: boolean;
}

export type ActOptions = CallOptions & ApprovalOptions;

export interface ConfirmOptions extends ActOptions {
  /** The action that is to follow, if it is known. */
  Next?: RemoteBrowserAction;
  /** The reason comes from a trace, so its figures are those of another day. */
  Recorded?: boolean;
}

/** A browser that a goal is lent. It fills in labels and redacts what it returns, and the goal cannot close it. */
export interface GoalBrowser {
  readonly Viewport: Viewport;
  /** Such as `{{creds.password}}`. More may appear during the run. */
  readonly SecretLabels: string[];
  Redact<T>(value: T): T;
  GetCurrentUrl(): string;
  CaptureScreenshot(): Promise<string>;
  ExecuteAction(action: RemoteBrowserAction, options?: CallOptions): Promise<RemoteBrowserActionResult>;
  /** The same, with the result as values. */
  Act(action: RemoteBrowserAction, options?: ActOptions): Promise<ActionReport>;
  readonly Approvals: ApprovalMode;
  /** Asks a person. The approval covers one activation of the control that the question showed. */
  Confirm(reason: string, options?: ConfirmOptions): Promise<ConfirmationAnswer>;
}

type EngineSettings =
  'StartUrl' | 'MaxSteps' | 'MaxExecutionTimeMs' | 'ControllerModelId' | 'JudgeModelId' | 'Trace' | 'ReplayHeal';

/** One run of the engine on a goal. A goal that resumes after a takeover has several. */
export interface ComputerUseGoalRun extends Pick<GoalSettings, EngineSettings>, GoalOwner {
  Goal: string;
  Browser: GoalBrowser;
  /** Its reason says why. Once it aborts, the engine cancels its model request and takes no further action. */
  Signal: AbortSignal;
  /** `History` is what the stopped run returned, and `Note` what has happened since. */
  Resume?: { History: unknown; Note?: string; Answer?: string };
  OnProgress(progress: GoalProgress): void;
  Confirm(reason: string): Promise<ConfirmationAnswer>;
  /** Resolves to undefined if nobody answers. */
  Ask(question: string): Promise<string | undefined>;
}

/** `StepCount` and `Usage` include the runs that this one resumed. Only the engine reads `History`. */
export type GoalOutcome = Omit<RemoteBrowserGoalResult, 'Strategy' | 'GoalID'> & { History?: unknown };

export interface GoalEngine {
  /** Why this goal could not even begin, such as for want of a model, so that its caller hears at once. */
  WhyNotReady?(settings: GoalSettings): string | undefined;
  /** Never throws. */
  RunGoal(run: ComputerUseGoalRun): Promise<GoalOutcome>;
}

export type GoalEngineFactory = () => GoalEngine | Promise<GoalEngine>;

let builtIn: GoalEngineFactory | undefined;
let chosen: GoalEngineFactory | undefined;

/** Importing `wheelhouse` calls it. */
export function setBuiltInGoalEngine(factory: GoalEngineFactory): void {
  builtIn = factory;
}

/** Chooses what runs the ComputerUse strategy. It is called for each goal. With none, the built-in engine is back. */
export function SetGoalEngineFactory(factory?: GoalEngineFactory): void {
  chosen = factory;
}

/** The same setting under the name that it has in MemberJunction. */
export const CdpRemoteBrowserSession = { SetGoalEngineFactory };

export async function createGoalEngine(): Promise<GoalEngine> {
  const factory = chosen ?? builtIn;
  if (factory) return factory();
  throw new WheelhouseError(
    'unavailable',
    'No goal engine is bound. Import "wheelhouse", or call SetGoalEngineFactory.',
  );
}
