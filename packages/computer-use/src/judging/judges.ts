import type { StepRecord } from '../engine/results.ts';
import { WORRYING, stagnationOf } from './stagnation.ts';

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

/** The run as it stands after a step's actions. */
export interface JudgeContext {
  Goal: string;
  StepNumber: number;
  StepHistory: readonly StepRecord[];
  CurrentUrl: string;
  CurrentScreenshot: string;
  Outline: string;
  /** What the controller says of its work, if it has asked for a verdict. */
  Claim?: 'done' | 'stuck';
  Answer?: string;
  /** The run cannot end, or get unstuck, on heuristics alone. */
  NeedsModel: boolean;
  /** Asks the judge model, through the verdict cache and `executeJudgePrompt`. */
  AskModel(): Promise<JudgeVerdict>;
}

export abstract class BaseJudge {
  abstract Evaluate(context: JudgeContext): Promise<JudgeVerdict>;
}

/** Costs nothing. It notices a run that is getting nowhere, and otherwise takes the controller at its word. */
export class HeuristicJudge extends BaseJudge {
  Evaluate(context: JudgeContext): Promise<JudgeVerdict> {
    const Done = context.Claim === 'done' && !context.StepHistory.at(-1)?.Error;
    const Reason = Done ? 'The controller says so. No model has checked it.' : 'Nothing suggests a problem.';
    const inconclusive = { Done, Confidence: 0, Reason, Feedback: '' };
    return Promise.resolve(Done ? inconclusive : (troubleIn(context) ?? inconclusive));
  }
}

export class LLMJudge extends BaseJudge {
  Evaluate(context: JudgeContext): Promise<JudgeVerdict> {
    return context.AskModel();
  }
}

/** Heuristics first, and the model when they find nothing or cannot decide what is asked. */
export class HybridJudge extends BaseJudge {
  Evaluate(context: JudgeContext): Promise<JudgeVerdict> {
    const trouble = context.NeedsModel ? undefined : troubleIn(context);
    return trouble ? Promise.resolve(trouble) : context.AskModel();
  }
}

function troubleIn({ StepHistory, CurrentUrl, CurrentScreenshot }: JudgeContext): JudgeVerdict | undefined {
  const { kind, count } = stagnationOf(StepHistory, CurrentUrl, CurrentScreenshot);
  if (count < WORRYING) return undefined;
  const [Reason, advice] = {
    stuck: [`The run is stuck: the last ${count} screenshots are identical.`, 'Try another element or another way.'],
    loop: ['The run is in a navigation loop between the same pages.', 'Take another route.'],
    errors: [`The last ${count} steps have ended in errors.`, 'Read the errors, and change the approach.'],
  }[kind] as [string, string];
  return { Done: false, Confidence: 0.8, Reason, Feedback: `${Reason} ${advice}` };
}
