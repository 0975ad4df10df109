import {
  ActionError,
  WheelhouseError,
  createGoalEngine,
  goalSettingsSchema,
  goalTextSchema,
  messageOf,
  parseInput,
  type GoalOptions,
  type RemoteBrowserControlStrategy,
  type RemoteBrowserGoalResult,
  type SessionGoals,
} from '@wheelhouse/base';
import type { Audience } from '../session/privacy.ts';
import type { Session } from '../session/session.ts';
import { RunningGoal, strategyFor } from './running-goal.ts';

const MAX_GOALS_KEPT = 20;
const NOT_SET_UP = 'Goals are not set up on this server. Whoever runs it must give it an AI model.';

/** A session's goals: the one that runs, and the last few, which can be read and resumed. */
export class Goals {
  /** Oldest first. */
  readonly #goals: RunningGoal[] = [];

  constructor(private readonly session: Session) {}

  /** For one caller, who is shown the goals that they gave as they wrote them. */
  as(caller: Audience): SessionGoals {
    const shown = (goal: RunningGoal) => this.session.privacy.goalFor(caller, goal.state, goal.plan.origin);
    return {
      Start: async (text, options = {}) => shown(await this.#begin(text, options, caller)),
      Achieve: (text, options = {}) => this.#achieve(text, options, caller),
      Get: (goalID) => {
        const goal = this.#find(goalID);
        return goal && { ...shown(goal), Trace: goal.trace };
      },
      Result: async (goalID) => {
        const goal = this.#find(goalID);
        if (!goal)
          throw new WheelhouseError('not-found', `There is no such goal. The last ${MAX_GOALS_KEPT} are kept.`);
        return goal.result;
      },
      Answer: (text) => {
        const { confirmations } = this.session;
        const asked = confirmations.open.find(({ NeedsAnswer }) => NeedsAnswer);
        if (asked) confirmations.answer(asked.ConfirmationID, text, caller === 'agent' ? 'The agent' : 'The host');
        return asked !== undefined;
      },
      Stop: async (goalID, reason = 'It was stopped.') => {
        const goal = this.#find(goalID);
        if (!goal || (goalID === undefined && goal.isOver)) return undefined;
        goal.stop(reason);
        await goal.result;
        return shown(goal);
      },
    };
  }

  async #achieve(goal: string | undefined, options: GoalOptions, author: Audience): Promise<RemoteBrowserGoalResult> {
    try {
      const { result } = await this.#begin(goal, options, author);
      return await result;
    } catch (error) {
      const { secrets, url } = this.session;
      return {
        Success: false,
        Strategy: this.#strategyFor(options),
        Status: 'Error',
        StepCount: 0,
        CurrentUrl: url,
        Detail: secrets.Redact(messageOf(error)),
      };
    }
  }

  #find(goalID: string | undefined): RunningGoal | undefined {
    return this.#goals.findLast(({ id }) => (goalID ?? id) === id);
  }

  async #begin(written: string | undefined, options: GoalOptions, author: Audience): Promise<RunningGoal> {
    const { session } = this;
    const { OnProgress, Signal, Confirm, Ask, AgentRelays, ...rest } = options;
    const { contextUser, ContextUser = contextUser, AgentRunID, AgentRunStepID, ...data } = rest;
    const { Context, ContextDomains, Resume, ResumeGoalID, Answer, ...chosen } = parseInput(
      goalSettingsSchema,
      data,
      'goal options',
    );
    const earlier = Resume || ResumeGoalID || Answer ? this.#toResume(ResumeGoalID) : undefined;
    // Whoever chose a harness, which cannot ask for approval, did not choose it for the agent's new words.
    const dropsHarness = author === 'agent' && written?.trim() && session.approvals.setting.mode === 'always';
    const settings = { ...earlier?.plan.settings, ...(dropsHarness && { PreferredStrategy: undefined }), ...chosen };
    const text = parseInput(goalTextSchema, written?.trim() || earlier?.state.Goal, 'goal');
    const strategy = this.#strategyFor({ ...settings, Context });
    const engine = strategy === 'ComputerUse' ? await createGoalEngine() : undefined;
    const obstacle = engine?.WhyNotReady?.(settings);
    const harness =
      session.plan.context.Features.NativeAIControl && !settings.PreferredStrategy && !settings.Trace
        ? " Or set PreferredStrategy to NativeAI, for the provider's own harness, which asks for no approvals."
        : '';
    if (obstacle) throw new WheelhouseError('unavailable', obstacle + harness, { forPeople: NOT_SET_UP });

    this.#requireWheel();
    const refusal = !engine && session.approvals.whyOnlyReading;
    if (refusal) throw refusal;
    this.#requireNoneRunning();
    session.secrets.addContext({ Context, ContextDomains, StartUrl: chosen.StartUrl });
    const owner = { ContextUser, AgentRunID, AgentRunStepID };
    const caller = { OnProgress, Signal, Confirm, Ask, AgentRelays, owner };
    const origin = written?.trim() || !earlier ? { author, At: Date.now() } : earlier.plan.origin;
    const goal = new RunningGoal({ session, engine, text, origin, settings, caller, answer: Answer }, earlier);
    if (this.#goals.push(goal) > MAX_GOALS_KEPT) this.#goals.shift();
    goal.publish('started');
    return goal;
  }

  #strategyFor(options: GoalOptions): RemoteBrowserControlStrategy {
    const { secrets, plan, approvals } = this.session;
    return strategyFor(
      { SecretLabels: secrets.Labels, Approvals: approvals.setting.mode },
      plan.context.Features,
      options,
    );
  }

  #toResume(goalID: string | undefined): RunningGoal {
    this.#requireNoneRunning();
    const goal = this.#find(goalID);
    if (goal && goal.state.Status !== 'Completed') return goal;
    throw new WheelhouseError('refused', 'There is no unfinished goal to resume. Give the goal anew, without resume.', {
      forPeople: 'That goal can no longer be resumed. Start it anew.',
    });
  }

  #requireWheel(): void {
    const { arbiter } = this.session;
    arbiter.lifetime.throwIfAborted();
    const permission = arbiter.agentSignal();
    if (!permission.aborted) return;
    const forPeople = arbiter.floor.PrivateTo
      ? 'The page is private. The agent can start once it is shown again.'
      : 'The agent needs the wheel for that. Give it back first.';
    throw new ActionError('refused', (permission.reason as ActionError).outcome, [], { forPeople });
  }

  #requireNoneRunning(): void {
    const last = this.#goals.at(-1);
    if (!last || last.isOver) return;
    const goal = JSON.stringify(last.text.slice(0, 120));
    throw new WheelhouseError('refused', `The goal ${goal} is still running. Wait for its result, or stop it first.`, {
      forPeople: 'Another goal is still running. Wait for it, or stop it first.',
    });
  }
}
