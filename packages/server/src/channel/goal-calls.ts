import {
  END_TOLD_APART,
  MAX_WAIT_MS,
  WheelhouseError,
  describeGoalEnd,
  describeRunningGoal,
  fromActionResult,
  isGoalOver,
  needsApproval,
  progressSince,
  reportOf,
  within,
  type ActionReport,
  type GoalState,
  type GoalWaiting,
  type IRemoteBrowserSession,
  type SessionServices,
  type ToolArguments,
  type ToolCallOptions,
  type ToolReply,
} from '@wheelhouse/base';
import { CALLED_OFF } from '../goals/running-goal.ts';
import { CallQuestions } from './call-questions.ts';
import { patiently } from './patiently.ts';

/** `toldProgress` says that the reply has made a note of the goal's last step needless. */
export type GoalReport = ActionReport & Pick<ToolReply, 'endedGoalID'> & { toldProgress?: boolean };

/** The calls of one channel that wait for a goal. Any of them may give up first, and leave it to `browser_Wait`. */
export class GoalCalls {
  readonly #questions = new CallQuestions();
  /** The goal as it was when its caller last showed, or was told, that it has a question. */
  #asking: GoalState | undefined;
  /** The last goal that was begun with an `Ask` callback. */
  #askableGoalID: string | undefined;

  /** `takeUntoldEnd` gives the goal whose end the caller has yet to hear of, once. `choseHarness` is the host's choice. */
  constructor(
    private readonly takeUntoldEnd: () => GoalState | undefined,
    private readonly choseHarness: boolean,
  ) {}

  async achieve(
    session: SessionServices,
    { goal, startUrl, resume, answer }: ToolArguments<'browser_AchieveGoal'>,
    options: ToolCallOptions,
  ): Promise<GoalReport> {
    const { Goals } = session;
    const { Signal, Confirm, WaitForGoal } = options;
    if (!goal && !resume && !answer)
      throw new WheelhouseError('bad-input', 'Give the goal in words, or resume to go on with the last.');
    const last = Goals.Get();
    if (answer && last && !Signal?.aborted && Goals.Answer(answer)) return this.#answered(session, last, options);
    if (answer && !(last && isGoalOver(last) && (last.Question || resume))) {
      throw new WheelhouseError(
        'refused',
        'No goal is waiting for an answer, so nothing was done. An answer cannot approve a step: only a person can.',
      );
    }
    const usesHarness = this.choseHarness && session.SecretLabels.length === 0;
    const settings = {
      StartUrl: startUrl || undefined,
      Resume: resume,
      Answer: answer || undefined,
      ...(usesHarness && { PreferredStrategy: 'NativeAI' as const }),
    };
    const waiter = WaitForGoal && { Confirm, ...WaitForGoal };
    const callbacks = waiter
      ? { ...progressOf(waiter), ...this.#questions.callbacksFor(waiter) }
      : { Confirm, AgentRelays: true };
    const started = await Goals.Start(goal, { ...settings, OnTakeover: 'resume', Signal, ...callbacks });
    if (!waiter) return reportOf(true, `Working on the goal. ${WILL_FOLLOW}`);
    if (waiter.Ask) this.#askableGoalID = started.GoalID;
    const ending = Goals.Result(started.GoalID);
    const result = await this.#questions.during(waiter, () => patiently(ending, waiter));
    return this.#reportOn(Goals.Get(started.GoalID) ?? { ...started, ...result });
  }

  /** The call that answers a goal takes it over, as if it had begun it. */
  async #answered(session: SessionServices, goal: GoalState, options: ToolCallOptions): Promise<GoalReport> {
    const { Goals } = session;
    const { Signal, WaitForGoal } = options;
    const stop = () => void Goals.Stop(goal.GoalID, CALLED_OFF);
    Signal?.addEventListener('abort', stop);
    const ending = Goals.Result(goal.GoalID).finally(() => Signal?.removeEventListener('abort', stop));
    this.#asking = goal;
    if (!WaitForGoal) return reportOf(true, `The goal has the answer, and goes on. ${WILL_FOLLOW}`);
    await this.#follow(session, goal, ending, WaitForGoal);
    return this.#reportOn(Goals.Get(goal.GoalID) ?? goal);
  }

  async doTask(
    session: IRemoteBrowserSession,
    intent: string,
    { Signal, AsksApproval, WaitForGoal = {} }: ToolCallOptions,
  ): Promise<GoalReport> {
    if (!this.choseHarness && needsApproval(session.Approvals, { AsksApproval })) {
      throw new WheelhouseError(
        'refused',
        "The provider's own AI cannot ask for approval, which this session requires. Use browser_AchieveGoal.",
      );
    }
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

    const ending = within(Goals.Result(goal.GoalID), ms ?? (WaitForGoal?.Until ? Infinity : MAX_WAIT_MS), Signal);
    await this.#follow(session, goal, ending, WaitForGoal);
    const state = Goals.Get(goal.GoalID);
    if (state && !isGoalOver(state)) return this.#reportOn(state);
    return untoldEnd() ?? reportOf(true, END_TOLD_APART);
  }

  /** Waits for a goal that another call began. A new question ends the wait, unless a callback is asked it. */
  async #follow(
    session: SessionServices,
    goal: GoalState,
    ending: Promise<unknown>,
    waiter: GoalWaiting = {},
  ): Promise<void> {
    const asked = new AbortController();
    const isAskedByCallback = waiter.Ask && this.#askableGoalID === goal.GoalID;
    const hearQuestion = () => isAskedByCallback || asked.abort();
    let known = goal;
    const unsubscribe = session.Subscribe((event) => {
      if (event.Type !== 'goal' || event.Change === 'ended') return;
      const progress = progressSince(known, event.Goal);
      known = event.Goal;
      if (progress) waiter.OnProgress?.(progress);
      if (known.Question) hearQuestion();
    });
    const isKnown = this.#asking?.GoalID === goal.GoalID && this.#asking.Question === goal.Question;
    if (goal.Question && !isKnown) hearQuestion();
    const waiting = patiently(ending, { Until: asked.signal });
    await this.#questions.during(waiter, () => patiently(waiting, waiter)).finally(unsubscribe);
  }

  #reportOn(goal: GoalState): GoalReport {
    if (isGoalOver(goal)) return endOf(goal);
    this.#asking = goal;
    return stillRunning(goal);
  }
}

const WILL_FOLLOW = 'Its progress and result will follow; browser_StopGoal stops it.';

export function endOf(goal: GoalState, success = goal.Success === true): GoalReport {
  const [outcome, ...remarks] = describeGoalEnd(goal);
  return { ...reportOf(success, outcome, { remarks }), endedGoalID: goal.GoalID };
}

function stillRunning(goal: GoalState): GoalReport {
  const [outcome, ...remarks] = describeRunningGoal(goal);
  return { ...reportOf(true, outcome, { remarks }), toldProgress: true };
}

/** A caller that has stopped waiting hears no more steps. */
const progressOf = ({ OnProgress, Until }: GoalWaiting): Pick<GoalWaiting, 'OnProgress'> => ({
  OnProgress: OnProgress && ((progress) => (Until?.aborted ? undefined : OnProgress(progress))),
});
