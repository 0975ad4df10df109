import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  TIMED_OUT,
  childController,
  inWordsOf,
  isGoalOver,
  messageOf,
  within,
  type ConfirmationAnswer,
  type GoalEngine,
  type GoalOptions,
  type GoalOutcome,
  type GoalOwner,
  type GoalProgress,
  type GoalSettings,
  type GoalState,
  type RemoteBrowserControlStrategy,
  type RemoteBrowserGoalResult,
  type SessionEventBody,
} from '@wheelhouse/base';
import { AgentBrowser } from '../session/agent-browser.ts';
import type { Origin } from '../session/privacy.ts';
import type { Session } from '../session/session.ts';
import { dispatchRemoteBrowserGoal, type GoalTarget } from './dispatch.ts';

/** An engine that ignores its signal is not waited for longer. Its browser is fenced off all the same. */
const UNWIND_MS = 45_000;
const MAX_MESSAGE_LENGTH = 160;

interface GoalPlan {
  session: Session;
  engine: GoalEngine | undefined;
  strategy: RemoteBrowserControlStrategy;
  text: string;
  /** Who wrote the text, and when. */
  origin: Origin;
  settings: GoalSettings;
  caller: Pick<GoalOptions, 'OnProgress' | 'Signal' | 'Confirm'> & { owner: GoalOwner };
  /** The unfinished goal that this one goes on from. */
  earlier: RunningGoal | undefined;
}

/** One goal, from its start to its result, through any number of takeovers. */
export class RunningGoal {
  readonly id = randomUUID();
  readonly settings: GoalSettings;
  readonly result: Promise<RemoteBrowserGoalResult>;
  /** Its text is as it was written. */
  state: GoalState;
  readonly origin: Origin;
  trace: GoalState['Trace'];
  readonly #plan: Omit<GoalPlan, 'earlier'>;
  readonly #stop: AbortController;
  #start: () => void = () => undefined;
  #history: unknown;
  /** The number of the last event before its work last stopped. */
  #stoppedAt: number;

  constructor({ earlier, ...plan }: GoalPlan) {
    this.#plan = plan;
    this.#stop = childController(plan.session.arbiter.lifetime);
    this.settings = plan.settings;
    this.#history = earlier && earlier.#history;
    this.#stoppedAt = earlier ? earlier.#stoppedAt : plan.session.events.sequence;
    this.origin = plan.origin;
    this.state = {
      GoalID: this.id,
      Goal: plan.text,
      Status: 'Running',
      Strategy: plan.strategy,
      StepCount: earlier?.state.StepCount ?? 0,
      ...(plan.settings.Trace && !earlier && { Replay: true }),
    };
    this.result = new Promise<void>((resolve) => (this.#start = resolve)).then(() => this.#run());
  }

  /** As a model may read it. */
  get text(): string {
    return this.#mask(this.state.Goal);
  }

  get isOver(): boolean {
    return isGoalOver(this.state);
  }

  start(): void {
    this.#tell('started');
    this.#start();
  }

  stop(reason: string): void {
    this.#stop.abort(new Error(reason));
  }

  async #run(): Promise<RemoteBrowserGoalResult> {
    const { session, strategy, caller } = this.#plan;
    const stop = this.#stop.signal;
    const cancel = () => this.stop('It was cancelled by its caller.');
    if (caller.Signal?.aborted) cancel();
    caller.Signal?.addEventListener('abort', cancel, { signal: stop });
    let outcome = await this.#stretch();
    while (outcome.takenOver && this.settings.OnTakeover === 'resume' && !stop.aborted) {
      this.#tell('paused', { Status: 'Paused' });
      await this.#agentMayAct();
      if (!stop.aborted) this.#tell('resumed', { Status: 'Running' });
      outcome = { ...outcome, ...(await this.#stretch()) };
    }
    this.stop('The goal has ended.');
    const { takenOver: _takenOver, Trace, ...rest } = this.#mask(outcome);
    const StepCount = rest.StepCount ?? this.state.StepCount;
    const result = { ...rest, GoalID: this.id, Strategy: strategy, StepCount, CurrentUrl: session.url };
    this.trace = Trace;
    this.#tell('ended', result);
    return { ...result, Trace };
  }

  /** Works until the goal ends, is stopped, or loses the wheel. */
  async #stretch(): Promise<Omit<GoalOutcome, 'History'> & { takenOver: boolean }> {
    const { session, strategy } = this.#plan;
    const permission = session.arbiter.agentSignal();
    const stretch = childController(this.#stop.signal, permission);
    const Signal = stretch.signal;
    const options = {
      ...this.#settingsNow(),
      PreferredStrategy: strategy,
      Signal,
      OnProgress: this.#progressUntil(Signal),
    };
    const work = () =>
      dispatchRemoteBrowserGoal(this.#target(Signal), session.plan.context.Features, this.text, options);
    const outcome = Signal.aborted
      ? CANCELLED
      : await unlessStuck(work(), Signal).catch((error: unknown): GoalOutcome => ({
          Success: false,
          Status: 'Error',
          Detail: messageOf(error),
        }));
    const interrupted = Signal.aborted && !outcome.Success;
    const Detail = [
      messageOf(Signal.reason),
      ...(strategy === 'NativeAI' && outcome.Detail ? [outcome.Detail] : []),
    ].join(' ');
    stretch.abort(new Error('The goal has ended.'));
    return interrupted
      ? { ...outcome, ...CANCELLED, Detail, takenOver: permission.aborted }
      : { ...outcome, takenOver: false };
  }

  /** A goal that has got somewhere does not begin again. */
  #settingsNow(): GoalSettings {
    const hasBegun = this.#history !== undefined || this.state.StepCount > 0;
    return hasBegun ? { ...this.settings, StartUrl: undefined, Trace: undefined } : this.settings;
  }

  #target(Signal: AbortSignal): GoalTarget {
    const { session, engine, caller } = this.#plan;
    return {
      SecretLabels: session.secrets.Labels,
      InvokeNativeAIControl: async (intent, options) => {
        // A harness that runs at its vendor goes on for a moment, and a person taking over must know.
        const announce = () => this.#tell('progress', { Stopping: true, Progress: 'Stopping' });
        Signal.addEventListener('abort', announce);
        try {
          const { browser, lost } = await session.supervisor.current();
          const turn = { Holder: 'Agent', Signal: AbortSignal.any([Signal, lost]) } as const;
          return await session.asAgent(() => browser.InvokeNativeAIControl(intent, turn, options));
        } finally {
          Signal.removeEventListener('abort', announce);
          this.state = { ...this.state, Stopping: undefined };
        }
      },
      RunComputerUseGoal: async (Goal) => {
        if (!engine) throw new Error('The goal has no engine.');
        Signal.addEventListener('abort', () => (this.#stoppedAt = session.events.sequence));
        const { History, ...outcome } = await engine.RunGoal({
          ...this.#settingsNow(),
          ...caller.owner,
          Goal,
          Browser: new AgentBrowser(session, Signal, this.origin.At),
          Signal,
          Resume: this.#history === undefined ? undefined : { History: this.#history, Note: this.#notesSinceStop() },
          OnProgress: this.#progressUntil(Signal),
          Confirm: (reason) => this.#confirm(reason, Signal),
        });
        this.#history = History ?? this.#history;
        return { ...outcome, Strategy: 'ComputerUse' };
      },
    };
  }

  #mask<T>(value: T): T {
    return this.#plan.session.secrets.Redact(value, inWordsOf(this.origin.At ?? Infinity));
  }

  #notesSinceStop(): string | undefined {
    const { events, privacy } = this.#plan.session;
    const since = events.kept
      .filter(({ Sequence }) => Sequence > this.#stoppedAt)
      .map((event) => privacy.eventFor('agent', event));
    return since.flatMap((event) => (event.Type === 'control' && event.Note) || []).join('\n') || undefined;
  }

  #progressUntil(signal: AbortSignal): (progress: GoalProgress) => void {
    const { session, caller } = this.#plan;
    return (given) => {
      if (signal.aborted) return;
      const { Step, Message, Url } = this.#mask(given);
      const progress = { Step, Message: Message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed(), Url };
      this.#tell('progress', { StepCount: Step, Progress: Message });
      Promise.resolve(progress).then(caller.OnProgress).catch(session.plan.onError);
    };
  }

  #confirm(reason: string, signal: AbortSignal): Promise<ConfirmationAnswer> {
    const { session, caller } = this.#plan;
    const question = { Reason: this.#mask(reason), GoalID: this.id };
    if (caller.Confirm || session.attendance.hasFacilitator)
      return session.confirmations.ask(question, signal, caller.Confirm);
    return session.confirmations.deny(
      question,
      'There was nobody to ask: no facilitator is connected, and the goal has no Confirm callback.',
    );
  }

  async #agentMayAct(): Promise<void> {
    const { arbiter, events } = this.#plan.session;
    while (arbiter.agentSignal().aborted && !this.#stop.signal.aborted) {
      const change = childController(this.#stop.signal);
      const unsubscribe = events.subscribe(() => change.abort());
      await once(change.signal, 'abort').finally(unsubscribe);
    }
  }

  #tell(Change: Extract<SessionEventBody, { Type: 'goal' }>['Change'], news?: Partial<GoalState>): void {
    this.state = { ...this.state, ...news };
    this.#plan.session.goal = { ...this.origin, state: this.state };
    this.#plan.session.events.publish({
      Type: 'goal',
      Change,
      Goal: this.state,
      author: this.origin.author,
      writtenAt: this.origin.At,
    });
  }
}

const CANCELLED: GoalOutcome = { Success: false, Status: 'Cancelled' };

async function unlessStuck(work: Promise<GoalOutcome>, signal: AbortSignal): Promise<GoalOutcome> {
  const outcome = await within(work, Infinity, signal).catch(() => within(work, UNWIND_MS));
  return outcome === TIMED_OUT ? CANCELLED : outcome;
}
