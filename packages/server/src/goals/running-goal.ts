import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  TIMED_OUT,
  childController,
  inWordsOf,
  isGoalOver,
  messageOf,
  outlookSince,
  resolveControlStrategy,
  within,
  type GoalEngine,
  type GoalOptions,
  type GoalOutcome,
  type GoalOwner,
  type GoalProgress,
  type GoalSettings,
  type GoalState,
  type IRemoteBrowserSession,
  type NativeTaskOptions,
  type RemoteBrowserControlStrategy,
  type RemoteBrowserFeatures,
  type RemoteBrowserGoalResult,
  type SessionEventBody,
} from '@wheelhouse/base';
import { AgentBrowser } from '../session/agent-browser.ts';
import type { Origin } from '../session/privacy.ts';
import type { Session } from '../session/session.ts';

type Harness = Pick<IRemoteBrowserSession, 'InvokeNativeAIControl' | 'SecretLabels'>;

const holdsSecrets = (labels: string[] | undefined, { Context }: GoalOptions) =>
  Object.keys(Context ?? {}).length + (labels?.length ?? 0) > 0;

/** Secrets, traces and approvals need our own loop, which they get unless a native harness was demanded. */
export function strategyFor(
  { SecretLabels, Approvals = 'never' }: Pick<IRemoteBrowserSession, 'SecretLabels' | 'Approvals'>,
  features: RemoteBrowserFeatures,
  options: GoalOptions,
) {
  const needsOurLoop = Approvals !== 'never' || holdsSecrets(SecretLabels, options) || options.Trace !== undefined;
  return resolveControlStrategy(features, options.PreferredStrategy ?? (needsOurLoop ? 'ComputerUse' : undefined));
}

/** Gives a goal to the ComputerUse loop or to the provider's own harness. */
export async function dispatchRemoteBrowserGoal(
  session: Harness & Pick<IRemoteBrowserSession, 'RunComputerUseGoal' | 'Approvals'>,
  features: RemoteBrowserFeatures,
  goal: string,
  options: GoalOptions = {},
): Promise<RemoteBrowserGoalResult> {
  const Strategy = strategyFor(session, features, options);
  const outcome = await (Strategy === 'ComputerUse'
    ? session.RunComputerUseGoal(goal, options)
    : runOnHarness(session, goal, options));
  return { ...outcome, Strategy };
}

async function runOnHarness(harness: Harness, goal: string, options: GoalOptions): Promise<GoalOutcome> {
  if (holdsSecrets(harness.SecretLabels, options)) {
    const Detail =
      "A provider's own AI would see the values in Context. Use the ComputerUse strategy (browser_AchieveGoal).";
    return { Success: false, Status: 'Error', Detail };
  }
  const { StartUrl, MaxSteps, OnProgress, Signal } = options;
  const task = { StartUrl, MaxSteps, OnProgress, Signal };
  const { Success, CurrentUrl, Detail } = await harness.InvokeNativeAIControl(goal, task);
  return { Success, Status: Success ? 'Completed' : Signal?.aborted ? 'Cancelled' : 'Error', CurrentUrl, Detail };
}

/** How long an engine that ignores its signal is waited for. It can no longer act in the browser either way. */
const STOP_TIMEOUT_MS = 45_000;
const MAX_MESSAGE_LENGTH = 160;
/** People read why a goal was stopped, as well as models. */
export const CALLED_OFF = 'It was called off by whoever asked for it.';

interface GoalPlan {
  session: Session;
  /** Undefined for a goal that goes to the provider's own harness. */
  engine: GoalEngine | undefined;
  text: string;
  /** Who wrote the text, and when. */
  origin: Origin;
  settings: GoalSettings;
  caller: Pick<GoalOptions, 'OnProgress' | 'Signal' | 'Confirm' | 'Ask' | 'AgentRelays'> & { owner: GoalOwner };
  /** To the question with which the resumed goal ended. */
  answer?: string;
}

/** One goal, from its start to its result, through any number of takeovers. */
export class RunningGoal {
  readonly id = randomUUID();
  readonly result: Promise<RemoteBrowserGoalResult>;
  /** Its text is as it was written. */
  state: GoalState;
  trace: GoalState['Trace'];
  readonly #stop: AbortController;
  #history: unknown;
  #answer: string | undefined;
  /** The number of the last event before its work last stopped. */
  #stoppedAt: number;

  /** `earlier` is the unfinished goal that this one resumes. */
  constructor(
    readonly plan: GoalPlan,
    earlier: RunningGoal | undefined,
  ) {
    this.#stop = childController(plan.session.arbiter.lifetime);
    this.#history = earlier && earlier.#history;
    this.#answer = this.#maskAnswer(plan.answer);
    this.#stoppedAt = earlier ? earlier.#stoppedAt : plan.session.events.sequence;
    this.state = {
      GoalID: this.id,
      Goal: plan.text,
      Status: 'Running',
      Strategy: this.#strategy,
      StepCount: earlier?.state.StepCount ?? 0,
      ...(plan.settings.Trace && !earlier && { Replay: true }),
      ...(earlier && { Resumed: true }),
    };
    // Deferred, so that its start is announced first.
    this.result = Promise.resolve().then(() => this.#run());
  }

  /** As a model may read it. */
  get text(): string {
    return this.#mask(this.state.Goal);
  }

  get isOver(): boolean {
    return isGoalOver(this.state);
  }

  stop(reason: string): void {
    this.#stop.abort(new Error(reason));
  }

  get #strategy(): RemoteBrowserControlStrategy {
    return this.plan.engine ? 'ComputerUse' : 'NativeAI';
  }

  async #run(): Promise<RemoteBrowserGoalResult> {
    const { session, caller } = this.plan;
    const stop = this.#stop.signal;
    const cancel = () => this.stop(CALLED_OFF);
    if (caller.Signal?.aborted) cancel();
    caller.Signal?.addEventListener('abort', cancel, { signal: stop });
    let outcome = await this.#runSegment();
    while (outcome.takenOver && this.plan.settings.OnTakeover === 'resume' && !stop.aborted) {
      this.publish('paused', { Status: 'Paused', Unchecked: undefined, Question: undefined });
      await this.#agentMayAct();
      if (!stop.aborted) this.publish('resumed', { Status: 'Running' });
      outcome = { ...outcome, ...(await this.#runSegment()) };
    }
    const isTakenOver = outcome.takenOver && !stop.aborted;
    this.stop('The goal has ended.');
    const { takenOver: _takenOver, Trace, ...rest } = this.#mask(outcome);
    const StepCount = rest.StepCount ?? this.state.StepCount;
    const result = { ...rest, GoalID: this.id, Strategy: this.#strategy, StepCount, CurrentUrl: session.url };
    this.trace = Trace;
    this.publish('ended', {
      Unchecked: undefined,
      Question: undefined,
      ...result,
      ...(isTakenOver && { TakenOver: true }),
    });
    return { ...result, Trace };
  }

  /** Runs until the goal ends, is stopped, or a person takes over. */
  async #runSegment(): Promise<Omit<GoalOutcome, 'History'> & { takenOver: boolean }> {
    const { session, engine } = this.plan;
    const permission = session.arbiter.agentSignal();
    const segment = childController(this.#stop.signal, permission);
    const Signal = segment.signal;
    const work = () => (engine ? this.#runEngine(engine, Signal) : this.#runHarness(Signal));
    const outcome = Signal.aborted ? CANCELLED : await unlessStuck(work(), Signal).catch(failure);
    const interrupted = Signal.aborted && !outcome.Success;
    const Detail = messageOf(Signal.reason) + (!engine && outcome.Detail ? ` ${outcome.Detail}` : '');
    segment.abort(new Error('The goal has ended.'));
    return interrupted
      ? {
          ...outcome,
          ...CANCELLED,
          Detail,
          FailureReason: undefined,
          Question: undefined,
          takenOver: permission.aborted,
        }
      : { ...outcome, takenOver: false };
  }

  /** A goal that has taken a step does not open `StartUrl` or replay its trace again. */
  #settingsNow(): GoalSettings {
    const hasBegun = this.#history !== undefined || this.state.StepCount > 0;
    return hasBegun ? { ...this.plan.settings, StartUrl: undefined, Trace: undefined } : this.plan.settings;
  }

  async #runEngine(engine: GoalEngine, Signal: AbortSignal): Promise<GoalOutcome> {
    const { session, caller, origin } = this.plan;
    Signal.addEventListener('abort', () => (this.#stoppedAt = session.events.sequence));
    const Browser = new AgentBrowser(session, { Signal, GoalID: this.id, Confirm: caller.Confirm }, origin.At);
    const since = { Note: this.#notesSinceStop(), Answer: this.#answer };
    this.#answer = undefined;
    const { History, ...outcome } = await engine.RunGoal({
      ...this.#settingsNow(),
      ...caller.owner,
      Goal: this.text,
      Browser,
      Signal,
      Resume: this.#history === undefined ? undefined : { History: this.#history, ...since },
      OnProgress: this.#progressUntil(Signal),
      Confirm: (reason) =>
        Browser.Confirm(reason).catch((error: unknown) => ({ Approved: false, Detail: messageOf(error) })),
      Ask: (question) => this.#ask(question, Signal),
    });
    this.#history = History ?? this.#history;
    return outcome;
  }

  #runHarness(Signal: AbortSignal): Promise<GoalOutcome> {
    const { session } = this.plan;
    // A harness that runs at its vendor goes on for a moment, and a person taking over must know.
    const announce = () => this.publish('progress', { Stopping: true, Progress: 'Stopping' });
    const InvokeNativeAIControl = async (intent: string, options?: NativeTaskOptions) => {
      const { browser, lost } = await session.supervisor.current();
      const turn = { Holder: 'Agent', Signal: AbortSignal.any([Signal, lost]) } as const;
      return session.asAgent(() => browser.InvokeNativeAIControl(intent, turn, options));
    };
    const options = { ...this.#settingsNow(), Signal, OnProgress: this.#progressUntil(Signal) };
    Signal.addEventListener('abort', announce);
    return runOnHarness({ SecretLabels: session.secrets.Labels, InvokeNativeAIControl }, this.text, options).finally(
      () => {
        Signal.removeEventListener('abort', announce);
        this.state = { ...this.state, Stopping: undefined };
      },
    );
  }

  #mask<T>(value: T): T {
    return this.plan.session.secrets.Redact(value, inWordsOf(this.plan.origin.At ?? Infinity));
  }

  /** A secret in an answer reaches the model as its label. */
  #maskAnswer(text: string | undefined): string | undefined {
    return this.plan.session.secrets.Redact(text, inWordsOf(Date.now()));
  }

  #notesSinceStop(): string | undefined {
    const { events, privacy } = this.plan.session;
    const since = events.kept
      .filter(({ Sequence }) => Sequence > this.#stoppedAt)
      .map((event) => privacy.eventFor('agent', event));
    return since.flatMap((event) => (event.Type === 'control' && event.Note) || []).join('\n') || undefined;
  }

  #progressUntil(signal: AbortSignal): (progress: GoalProgress) => void {
    const { session, caller } = this.plan;
    return (given) => {
      if (signal.aborted) return;
      const { Step, Message, Url, Unchecked } = this.#mask(given);
      const before = this.state;
      this.publish('progress', { StepCount: Step, Progress: Message, Unchecked });
      const progress = {
        Step,
        Message: Message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed(),
        Url,
        ...outlookSince(before, this.state),
      };
      Promise.resolve(progress).then(caller.OnProgress).catch(session.plan.onError);
    };
  }

  async #ask(written: string, signal: AbortSignal): Promise<string | undefined> {
    const { session, caller } = this.plan;
    const isSomeoneToAsk = caller.Ask ?? (caller.AgentRelays || session.approvals.isSomeoneToAsk);
    if (signal.aborted || !isSomeoneToAsk) return undefined;
    const Question = this.#mask(written);
    this.publish('paused', { Status: 'Paused', Unchecked: undefined, Question });
    const question = { Reason: Question, NeedsAnswer: true, GoalID: this.id };
    const { text } = await session.confirmations.ask(question, signal, caller.Ask);
    if (!signal.aborted) this.publish('resumed', { Status: 'Running', Question: undefined });
    return this.#maskAnswer(text);
  }

  async #agentMayAct(): Promise<void> {
    const { arbiter, events } = this.plan.session;
    while (arbiter.agentSignal().aborted && !this.#stop.signal.aborted) {
      const change = childController(this.#stop.signal);
      const unsubscribe = events.subscribe(() => change.abort());
      await once(change.signal, 'abort').finally(unsubscribe);
    }
  }

  publish(Change: Extract<SessionEventBody, { Type: 'goal' }>['Change'], news?: Partial<GoalState>): void {
    this.state = withNews(this.state, news);
    const { session, origin } = this.plan;
    session.goal = { ...origin, state: this.state };
    session.events.publish({ Type: 'goal', Change, Goal: this.state, author: origin.author, writtenAt: origin.At });
  }
}

/** Only `Completed` confirms an unchecked outcome. One that goes any other way has to be taken back. */
function withNews(before: GoalState, news: Partial<GoalState> | undefined): GoalState {
  const state = { ...before, ...news };
  if (state.Status === 'Completed') return { ...state, Unconfirmed: undefined };
  return state.Unchecked === before.Unchecked ? state : { ...state, Unconfirmed: before.Unchecked };
}

const CANCELLED: GoalOutcome = { Success: false, Status: 'Cancelled' };

const failure = (error: unknown): GoalOutcome => ({ Success: false, Status: 'Error', Detail: messageOf(error) });

async function unlessStuck(work: Promise<GoalOutcome>, signal: AbortSignal): Promise<GoalOutcome> {
  const outcome = await within(work, Infinity, signal).catch(() => within(work, STOP_TIMEOUT_MS));
  return outcome === TIMED_OUT ? CANCELLED : outcome;
}
