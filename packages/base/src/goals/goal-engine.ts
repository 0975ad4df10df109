import type { RemoteBrowserAction } from '../actions/actions.ts';
import type { Viewport } from '../browser/shapes.ts';
import type { CallOptions, ConfirmationAnswer } from '../control/floor.ts';
import { WheelhouseError } from '../errors.ts';
import type { ActionReport, RemoteBrowserActionResult } from '../results/report.ts';
import type { GoalOwner, GoalProgress, GoalSettings, RemoteBrowserGoalResult } from './goal.ts';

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
  Act(action: RemoteBrowserAction, options?: CallOptions): Promise<ActionReport>;
}

type EngineSettings =
  'StartUrl' | 'MaxSteps' | 'MaxExecutionTimeMs' | 'ControllerModelId' | 'JudgeModelId' | 'Trace' | 'ReplayHeal';

/** One stretch of work on a goal. */
export interface ComputerUseGoalRun extends Pick<GoalSettings, EngineSettings>, GoalOwner {
  Goal: string;
  Browser: GoalBrowser;
  /** Its reason says why. Once it aborts, the engine cancels its model request and takes no further action. */
  Signal: AbortSignal;
  /** `History` is what the stopped run returned, and `Note` what has happened since. */
  Resume?: { History: unknown; Note?: string };
  OnProgress(progress: GoalProgress): void;
  Confirm(reason: string): Promise<ConfirmationAnswer>;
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
