import { z } from 'zod';
import type { RemoteBrowserControlStrategy } from '../providers/features.ts';
import { contextSchema } from '../secrets/secrets.ts';
import { hostsSchema, urlSchema } from '../session/options.ts';

export const goalTextSchema = z.string().trim().min(1).max(20_000);
const modelID = z.string().trim().min(1).max(200).optional();

/** What may be chosen for one goal, over any interface. */
export const goalSettingsSchema = z.strictObject({
  StartUrl: urlSchema.optional(),
  MaxSteps: z.int().min(1).max(1000).optional(),
  MaxExecutionTimeMs: z.int().min(1).max(86_400_000).optional(),
  PreferredStrategy: z.enum(['ComputerUse', 'NativeAI']).optional(),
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
});
export type GoalSettings = z.infer<typeof goalSettingsSchema>;

export type GoalStatus =
  'Completed' | 'Failed' | 'Impossible' | 'MaxStepsReached' | 'TimeBudgetExceeded' | 'Cancelled' | 'Error';

export interface GoalProgress {
  Step: number;
  /** At most 160 characters, fit to be spoken. */
  Message: string;
  Url?: string;
}

export interface TokenUsage {
  ModelCalls: number;
  InputTokens: number;
  /** The part of `InputTokens` that was read from the provider's cache. */
  CachedInputTokens: number;
  OutputTokens: number;
}

export interface RemoteBrowserGoalResult {
  Success: boolean;
  Strategy: RemoteBrowserControlStrategy;
  Status: GoalStatus;
  GoalID?: string;
  StepCount?: number;
  CurrentUrl?: string;
  /** Why it ended as it did. */
  Detail?: string;
  /** What the goal asked to be told. */
  Answer?: string;
  Usage?: TokenUsage;
  /** Of a completed goal, to pass as `Trace` next time. It holds labels, never secrets. */
  Trace?: Record<string, unknown>;
}

/** A goal as everyone in the session sees it. The result's fields are there once it has ended. */
export interface GoalState extends Partial<Omit<RemoteBrowserGoalResult, 'Status'>> {
  GoalID: string;
  Goal: string;
  Status: GoalStatus | 'Running' | 'Paused';
  StepCount: number;
  /** The message of its last step. */
  Progress?: string;
  /** It was started with a trace. */
  Replay?: boolean;
  /** A harness has been told to stop, and has not yet confirmed it. */
  Stopping?: boolean;
}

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
  /** Decides on risky steps. Without it they go to a facilitator. */
  Confirm?: (reason: string, signal: AbortSignal) => boolean | Promise<boolean>;
}
