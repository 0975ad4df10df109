import {
  END_TOLD_APART,
  MAX_WAIT_MS,
  TIMED_OUT,
  describeGoalEnd,
  describeRunningGoal,
  fromActionResult,
  isGoalOver,
  reportOf,
  within,
  type ActionReport,
  type GoalSettings,
  type GoalState,
  type GoalWaiting,
  type IRemoteBrowserSession,
  type SessionServices,
  type ToolCallOptions,
  type ToolReply,
} from '@wheelhouse/base';
import { GoalQuestions } from './goal-questions.ts';

/** `toldProgress` says that the reply has made a note of the goal's last step needless. */
export type GoalReport = ActionReport & Pick<ToolReply, 'endedGoalID'> & { toldProgress?: boolean };

/** The calls of one channel that wait for a goal. Any of them may give up first, and leave it to `browser_Wait`. */
export class GoalCalls {
  readonly #questions = new GoalQuestions();

  /** `takeUntoldEnd` gives the goal whose end the caller has yet to hear of, once. */
  constructor(private readonly takeUntoldEnd: () => GoalState | undefined) {}

  async achieve(
    { Goals }: SessionServices,
    goal: string | undefined,
    settings: GoalSettings,
    { Signal, WaitForGoal }: ToolCallOptions,
  ): Promise<GoalReport> {
    const callbacks = WaitForGoal && { ...progressOf(WaitForGoal), ...this.#questions.callbacksFor(WaitForGoal) };
    const started = await Goals.Start(goal, { ...settings, Signal, ...callbacks });
    if (!WaitForGoal)
      return reportOf(true, 'Working on the goal. Its progress and result will follow; browser_StopGoal stops it.');
    const ending = Goals.Result(started.GoalID);
    const result = await this.#questions.during(WaitForGoal, () => patiently(ending, WaitForGoal));
    const state = Goals.Get(started.GoalID) ?? { ...started, ...result };
    return isGoalOver(state) ? endOf(state) : stillRunning(state);
  }

  async doTask(
    session: IRemoteBrowserSession,
    intent: string,
    { Signal, WaitForGoal = {} }: ToolCallOptions,
  ): Promise<GoalReport> {
    const earlier = session.Goals?.Get();
    const task = session.InvokeNativeAIControl(intent, { Signal, ...progressOf(WaitForGoal) });
    await patiently(task, WaitForGoal);
    const latest = session.Goals?.Get();
    const own = latest?.GoalID === earlier?.GoalID ? undefined : latest;
    if (own && !isGoalOver(own)) return stillRunning(own);
    return { ...fromActionResult(await task), endedGoalID: own?.GoalID };
  }

  /** Undefined if there is no goal to wait for. It takes no turn, so the goal is not held up. */
  async collect(
    session: SessionServices,
    ms: number | undefined,
    { Signal, WaitForGoal }: ToolCallOptions,
  ): Promise<GoalReport | undefined> {
    const { Goals } = session;
    const untoldEnd = () => {
      Signal?.throwIfAborted();
      const ended = this.takeUntoldEnd();
      return ended && endOf(Goals.Get(ended.GoalID) ?? ended);
    };
    const goal = Goals.Get();
    const untold = untoldEnd();
    if (untold || !goal || isGoalOver(goal)) return untold;

    const unsubscribe = session.Subscribe((event) => {
      if (event.Type === 'goal' && event.Change === 'progress' && event.Goal.Progress)
        WaitForGoal?.OnProgress?.({ Step: event.Goal.StepCount, Message: event.Goal.Progress });
    });
    const ending = within(Goals.Result(goal.GoalID), ms ?? (WaitForGoal?.Until ? Infinity : MAX_WAIT_MS), Signal);
    await this.#questions.during(WaitForGoal, () => patiently(ending, WaitForGoal)).finally(unsubscribe);
    const state = Goals.Get(goal.GoalID);
    if (state && !isGoalOver(state)) return stillRunning(state);
    return untoldEnd() ?? reportOf(true, END_TOLD_APART);
  }
}

export function endOf(goal: GoalState, success = goal.Success === true): GoalReport {
  const [outcome, ...remarks] = describeGoalEnd(goal);
  return { ...reportOf(success, outcome, { remarks }), endedGoalID: goal.GoalID };
}

function stillRunning(goal: GoalState): GoalReport {
  const [outcome, ...remarks] = describeRunningGoal(goal);
  return { ...reportOf(true, outcome, { remarks }), toldProgress: true };
}

/** The work's result, or undefined once the caller will wait no longer. */
async function patiently<T>(work: Promise<T>, { Until }: GoalWaiting = {}): Promise<T | undefined> {
  const outcome = await within(work, Infinity, Until).catch((error: unknown) => {
    if (!Until?.aborted) throw error;
    return undefined;
  });
  return outcome === TIMED_OUT ? undefined : outcome;
}

/** A caller that has stopped waiting hears no more steps. */
const progressOf = ({ OnProgress, Until }: GoalWaiting): Pick<GoalWaiting, 'OnProgress'> => ({
  OnProgress: OnProgress && ((progress) => (Until?.aborted ? undefined : OnProgress(progress))),
});
