import type { ComputerUseGoalRun, GoalOutcome } from '@wheelhouse/base';
import { LentSessionAdapter } from '../adapters/session-adapter.ts';
import { OnStagnationFrequency } from '../judging/frequencies.ts';
import { RunComputerUseParams } from './params.ts';
import type { ComputerUseResult, RunHistory } from './results.ts';

/** The outline tells the controller more than old pictures do, at a fraction of the cost. */
const SCREENSHOTS_SHOWN = 2;
/** People are waiting, and each action has already settled. */
const TARGET_WAIT_MS = 3000;

export function paramsOfGoal(goal: ComputerUseGoalRun): RunComputerUseParams {
  const { Goal, StartUrl, MaxSteps, MaxExecutionTimeMs, Signal, Trace, ReplayHeal, Resume } = goal;
  return new RunComputerUseParams({
    Goal,
    StartUrl,
    MaxSteps,
    MaxExecutionTimeMs,
    Signal,
    Trace,
    ReplayHeal,
    ControllerModel: goal.ControllerModelId,
    JudgeModel: goal.JudgeModelId,
    JudgeFrequency: new OnStagnationFrequency(),
    ScreenshotHistoryDepth: SCREENSHOTS_SHOWN,
    BrowserConfig: { ActionTimeoutMs: TARGET_WAIT_MS },
    BrowserAdapter: new LentSessionAdapter(goal.Browser),
    Resume: Resume && { History: Resume.History as RunHistory, Note: Resume.Note },
    OnProgress: (progress) => goal.OnProgress(progress),
    Confirm: (reason) => goal.Confirm(reason),
  });
}

export function outcomeOf(result: ComputerUseResult): GoalOutcome {
  const { Success, Status, TotalSteps, FinalUrl, Detail, Answer, Usage, Trace, History } = result;
  return { Success, Status, StepCount: TotalSteps, CurrentUrl: FinalUrl, Detail, Answer, Usage, Trace, History };
}
