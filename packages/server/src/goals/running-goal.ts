import { randomUUID } from 'node:crypto';
import {
  isGoalOver,
  messageOf,
  type ConfirmationAnswer,
  type GoalBrowser,
  type GoalEngine,
  type GoalOptions,
  type GoalOutcome,
  type GoalOwner,
  type GoalProgress,
  type GoalSettings,
  type GoalState,
  type IRemoteBrowserDriverSession,
  type RemoteBrowserControlStrategy,
  type RemoteBrowserGoalResult,
  type SessionEventBody,
} from '@wheelhouse/base';
import type { SessionCore } from '../session/session-core.ts';
import { dispatchRemoteBrowserGoal, type GoalTarget } from './dispatch.ts';

/** An engine that ignores its signal is not waited for longer. Its browser is fenced off all the same. */
const UNWIND_MS = 45_000;
const MAX_MESSAGE_LENGTH = 160;

export type GatedBrowser = Omit<GoalBrowser, 'Viewport'>;
export type NativeHarness = IRemoteBrowserDriverSession['InvokeNativeAIControl'];

interface GoalPlan {
  core: SessionCore;
  browser: GatedBrowser;
  harness: NativeHarness;
  engine: GoalEngine | undefined;
  strategy: RemoteBrowserControlStrategy;
  text: string;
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
  state: GoalState;
  trace: GoalState['Trace'];
  readonly #plan: Omit<GoalPlan, 'earlier'>;
  readonly #stop = new AbortController();
  #start: () => void = () => undefined;
  #history: unknown;
  /** The number of the last event before its work last stopped. */
  #stoppedAt: number;

  constructor({ earlier, ...plan }: GoalPlan) {
    this.#plan = plan;
    this.settings = plan.settings;
    this.#history = earlier && earlier.#history;
    this.#stoppedAt = earlier ? earlier.#stoppedAt : plan.core.events.Sequence;
    const Goal = plan.core.secrets.Redact(plan.text);
    this.state = {
      GoalID: this.id,
      Goal,
      Status: 'Running',
      Strategy: plan.strategy,
      StepCount: earlier?.state.StepCount ?? 0,
      ...(plan.settings.Trace && !earlier && { Replay: true }),
    };
    this.result = new Promise<void>((resolve) => (this.#start = resolve)).then(() => this.#run());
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
    const { core, browser, strategy, caller } = this.#plan;
    const stop = this.#stop.signal;
    const unlink = [
      whenAborted(caller.Signal, () => this.stop('It was cancelled by its caller.')),
      whenAborted(core.arbiter.lifetime, () => this.stop(messageOf(core.arbiter.lifetime.reason))),
    ];
    let outcome = await this.#stretch();
    while (outcome.takenOver && this.settings.OnTakeover === 'resume' && !stop.aborted) {
      this.#tell('paused', { Status: 'Paused' });
      await this.#agentMayAct();
      if (!stop.aborted) this.#tell('resumed', { Status: 'Running' });
      outcome = { ...outcome, ...(await this.#stretch()) };
    }
    for (const undo of unlink) undo();
    const { takenOver: _takenOver, Trace, ...rest } = core.secrets.Redact(outcome);
    const StepCount = rest.StepCount ?? this.state.StepCount;
    const result = { ...rest, GoalID: this.id, Strategy: strategy, StepCount, CurrentUrl: browser.GetCurrentUrl() };
    this.trace = Trace;
    this.#tell('ended', result);
    return { ...result, Trace };
  }

  /** Works until the goal ends, is stopped, or loses the wheel. */
  async #stretch(): Promise<Omit<GoalOutcome, 'History'> & { takenOver: boolean }> {
    const { core, strategy } = this.#plan;
    const permission = core.arbiter.agentSignal();
    const stretch = new AbortController();
    const Signal = stretch.signal;
    const unlink = [this.#stop.signal, permission].map((source) =>
      whenAborted(source, () => stretch.abort(source.reason)),
    );
    const options = {
      ...this.#settingsNow(),
      PreferredStrategy: strategy,
      Signal,
      OnProgress: this.#progressUntil(Signal),
    };
    const outcome = Signal.aborted
      ? CANCELLED
      : await unlessStuck(
          dispatchRemoteBrowserGoal(
            this.#target(Signal),
            core.provider.SupportedFeaturesObject,
            this.state.Goal,
            options,
          ),
          Signal,
        ).catch((error: unknown): GoalOutcome => ({ Success: false, Status: 'Error', Detail: messageOf(error) }));
    const interrupted = Signal.aborted && !outcome.Success;
    const Detail = [
      messageOf(Signal.reason),
      ...(strategy === 'NativeAI' && outcome.Detail ? [outcome.Detail] : []),
    ].join(' ');
    for (const undo of unlink) undo();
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
    const { browser, harness, engine, caller } = this.#plan;
    return {
      SecretLabels: browser.SecretLabels,
      InvokeNativeAIControl: async (intent, options) => {
        // A harness that runs at its vendor goes on for a moment, and a person taking over must know.
        const unlink = whenAborted(Signal, () => this.#tell('progress', { Stopping: true, Progress: 'Stopping' }));
        try {
          return await harness(intent, { Holder: 'Agent', Signal }, options);
        } finally {
          unlink();
          this.state = { ...this.state, Stopping: undefined };
        }
      },
      RunComputerUseGoal: async (Goal) => {
        if (!engine) throw new Error('The goal has no engine.');
        const { History, ...outcome } = await engine.RunGoal({
          ...this.#settingsNow(),
          ...caller.owner,
          Goal,
          Browser: this.#lend(Signal),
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

  #lend(Signal: AbortSignal): GoalBrowser {
    const { core, browser } = this.#plan;
    Signal.addEventListener('abort', () => (this.#stoppedAt = core.events.Sequence));
    return {
      get Viewport() {
        return core.viewport;
      },
      get SecretLabels() {
        return browser.SecretLabels;
      },
      Redact: (value) => browser.Redact(value),
      GetCurrentUrl: () => browser.GetCurrentUrl(),
      CaptureScreenshot: () => browser.CaptureScreenshot(),
      async ExecuteAction(action, options) {
        if (Signal.aborted) return { Success: false, Detail: messageOf(Signal.reason) };
        return browser.ExecuteAction(action, {
          Signal: options?.Signal ? AbortSignal.any([Signal, options.Signal]) : Signal,
        });
      },
    };
  }

  #notesSinceStop(): string | undefined {
    const since = this.#plan.core.events.After(this.#stoppedAt) ?? this.#plan.core.events.kept;
    return since.flatMap((event) => (event.Type === 'control' && event.Note) || []).join('\n') || undefined;
  }

  #progressUntil(signal: AbortSignal): (progress: GoalProgress) => void {
    const { core, caller } = this.#plan;
    return (given) => {
      if (signal.aborted) return;
      const { Step, Message, Url } = core.secrets.Redact(given);
      const progress = { Step, Message: Message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed(), Url };
      this.#tell('progress', { StepCount: Step, Progress: progress.Message });
      Promise.resolve(progress).then(caller.OnProgress).catch(core.onError);
    };
  }

  #confirm(reason: string, signal: AbortSignal): Promise<ConfirmationAnswer> {
    const { core, caller } = this.#plan;
    const question = { Reason: core.secrets.Redact(reason), GoalID: this.id };
    if (caller.Confirm || core.attendance.hasFacilitator)
      return core.confirmations.ask(question, signal, caller.Confirm);
    return core.confirmations.deny(
      question,
      'There was nobody to ask: no facilitator is connected, and the goal has no Confirm callback.',
    );
  }

  async #agentMayAct(): Promise<void> {
    const { arbiter, events } = this.#plan.core;
    while (arbiter.agentSignal().aborted && !this.#stop.signal.aborted) {
      const undo: (() => void)[] = [];
      await new Promise<void>((wake) =>
        undo.push(
          events.Subscribe(() => wake()),
          whenAborted(this.#stop.signal, wake),
        ),
      );
      for (const unlink of undo) unlink();
    }
  }

  #tell(Change: Extract<SessionEventBody, { Type: 'goal' }>['Change'], news?: Partial<GoalState>): void {
    this.state = { ...this.state, ...news };
    this.#plan.core.events.Publish({ Type: 'goal', Change, Goal: this.state });
  }
}

const CANCELLED: GoalOutcome = { Success: false, Status: 'Cancelled' };

/** Runs `react` at once if the signal has aborted already. Returns the function that stops listening. */
function whenAborted(signal: AbortSignal | undefined, react: () => void): () => void {
  if (signal?.aborted) react();
  signal?.addEventListener('abort', react);
  return () => signal?.removeEventListener('abort', react);
}

function unlessStuck(work: Promise<GoalOutcome>, signal: AbortSignal): Promise<GoalOutcome> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const unlink = whenAborted(signal, () => (timer = setTimeout(resolve, UNWIND_MS, CANCELLED)));
    void work.then(resolve, reject).finally(() => {
      unlink();
      clearTimeout(timer);
    });
  });
}
