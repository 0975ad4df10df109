import {
  messageOf,
  unlessAborted,
  type ComputerUseGoalRun,
  type GoalEngine,
  type GoalOutcome,
  type GoalProgress,
  type GoalSettings,
} from '@wheelhouse/base';
import type { BaseBrowserAdapter } from '../adapters/base-adapter.ts';
import { CdpBrowserAdapter, LentSessionAdapter } from '../adapters/session-adapter.ts';
import type { AuthHandler } from '../auth/auth.ts';
import { NavigationGuard } from '../browser/run-browser.ts';
import { RunError } from '../errors.ts';
import {
  HybridJudge,
  LLMJudge,
  OnStagnationFrequency,
  type BaseJudge,
  type JudgeVerdictCache,
} from '../judging/judges.ts';
import { askModel, chooseModel } from '../models/model-client.ts';
import { truncate } from '../models/templates.ts';
import { jsonController, type ControllerPromptRequest } from '../prompts/controller.ts';
import { askJudgeModel, type JudgePromptRequest } from '../prompts/judge.ts';
import { askHealerModel, type HealAnswer, type HealRequest } from '../replay/healer.ts';
import { Replayer, type Divergence } from '../replay/replayer.ts';
import type { ComputerUseResult, RunEnd, StepRecord } from '../results.ts';
import { RunComputerUseParams, freezeParams, type RunOptions } from '../run/params.ts';
import { progressOf } from '../run/progress.ts';
import { RunContext } from '../run/run-context.ts';
import { StepLoop, type LoopParts, type StepListener } from '../run/step-loop.ts';
import { ToolProvider } from '../tools/custom-tools.ts';
import { parseTrace, type TraceInput } from '../traces/trace.ts';
import { settlesWithin } from '../waiting.ts';

const MAX_PROGRESS_LENGTH = 160;
const CLOSING_TIMEOUT_MS = 15_000;

/** Checks what it can before a browser is launched, and returns the work. */
type Plan = (run: RunContext) => () => Promise<RunEnd>;

class OutOfTime extends RunError {}

/** Reaches a goal in a browser by looking, asking a model what to do, and judging the outcome. One run at a time. */
export class ComputerUseEngine implements GoalEngine {
  /** Called for each step once its actions have been taken, and again if the judge rejects its `Unchecked`. */
  OnProgress?: (progress: GoalProgress) => void;
  protected authHandler: AuthHandler | undefined;
  protected browserAdapter: BaseBrowserAdapter | undefined;
  protected navigationGuard = new NavigationGuard();
  protected toolProvider = new ToolProvider();
  /** Used unless the parameters name another. */
  protected judge: BaseJudge = new HybridJudge();
  #lent: BaseBrowserAdapter | undefined;
  #cache: JudgeVerdictCache | undefined;
  #stop = new AbortController();
  #running: RunContext | undefined;

  /** Whether the run has been stopped, by `Stop`, its signal or its time budget. */
  get IsStopped(): boolean {
    return this.#stop.signal.aborted;
  }

  /** Whether `Stop` has been called. Setting it calls `Stop`. */
  protected get cancelled(): boolean {
    return this.IsStopped && !(this.#stop.signal.reason instanceof OutOfTime);
  }

  protected set cancelled(isCancelled: boolean) {
    if (isCancelled) this.Stop();
  }

  /** Lends the engine a browser that is open already. It neither launches nor closes it. */
  SetBrowserAdapter(adapter: BaseBrowserAdapter | undefined): void {
    this.#lent = adapter;
  }

  SetJudgeCache(cache: JudgeVerdictCache | undefined): void {
    this.#cache = cache;
  }

  /** Cancels the model request in flight. No action follows, and the run resolves as `Cancelled`. */
  Stop(): void {
    this.#stop.abort(new RunError('Cancelled', 'The run was stopped.'));
  }

  /** Never throws. */
  Run(params: RunOptions): Promise<ComputerUseResult> {
    return this.#execute(params, (run) => {
      const replayer = run.Params.Trace && this.#replayerOf(run, run.Params.Trace);
      const unusable = replayer?.whyUnusable();
      const obstacle = this.#missingModel(run.Params);
      if (unusable) void this.#callHook('log', () => this.log(unusable));
      if (obstacle && (unusable ?? !replayer)) throw new RunError('LLMError', `${unusable ?? ''} ${obstacle}`.trim());
      return async () => {
        const replayed = unusable ? undefined : await replayer?.execute();
        if (replayed?.Status === 'Completed' && (obstacle ?? !replayer?.needsAnswer)) return replayed;
        if (replayed && obstacle) return { ...replayed, Detail: `${replayed.Detail} ${obstacle}` };
        if (replayed?.Error?.Category === 'ConfirmationDenied') return replayed;
        if (run.Replay) run.Replay.Tier = 'llm';
        return new StepLoop(run, this.createLoopParts(run)).execute();
      };
    });
  }

  /** Follows a trace with no model. A step that cannot be satisfied or healed ends it as `Failed`. Never throws. */
  Replay(trace: TraceInput, params: RunOptions = {}): Promise<ComputerUseResult> {
    return this.#execute({ ...params, Goal: params.Goal || 'Replay the trace.' }, (run) => {
      const replayer = this.#replayerOf(run, trace);
      if (replayer.missingValues) throw new RunError('InvalidInput', replayer.missingValues);
      return () => replayer.execute();
    });
  }

  async RunGoal(goal: ComputerUseGoalRun): Promise<GoalOutcome> {
    const result = await this.Run(paramsOfGoal(goal));
    const {
      Success,
      Status,
      TotalSteps: StepCount,
      FinalUrl: CurrentUrl,
      Detail,
      Answer,
      Usage,
      Trace,
      History,
    } = result;
    const { FailureReason, Question, Committed } = result;
    return {
      Success,
      Status,
      StepCount,
      CurrentUrl,
      Detail,
      Answer,
      FailureReason,
      Question,
      Committed,
      Usage,
      Trace,
      History,
    };
  }

  WhyNotReady({ Trace, ControllerModelId, JudgeModelId }: GoalSettings): string | undefined {
    if (!Trace) return this.#missingModel({ ControllerModel: ControllerModelId, JudgeModel: JudgeModelId });
    return failureOf(() => parseTrace(Trace));
  }

  /** Override it to route the controller's prompt elsewhere. It returns the model's text. */
  protected executeControllerPrompt(request: ControllerPromptRequest): Promise<string> {
    return askModel(request, this.#run.Usage);
  }

  protected executeJudgePrompt(request: JudgePromptRequest): Promise<string> {
    return askModel(request, this.#run.Usage);
  }

  /** Finds a diverged step's element anew, acts on it, checks the outcome and rewrites the step. */
  protected healReplayStep(divergence: Divergence, _context: RunContext): Promise<boolean> {
    return divergence.Heal();
  }

  /** Chooses among elements when role and name do not. It asks a model only if `ReplayHeal` is set to `llm`. */
  protected async healTargetViaLLM(request: HealRequest): Promise<HealAnswer> {
    return this.#run.Params.ReplayHeal === 'llm' ? askHealerModel(this.#run, request) : { confidence: 0 };
  }

  protected onStepComplete(_step: StepRecord, _context: RunContext): Promise<void> | void {}

  /** Called for every outcome, while the browser is still open. */
  protected onRunComplete(_result: ComputerUseResult, _context: RunContext): Promise<void> | void {}

  /** Silent unless overridden. */
  protected log(_message: string): void {}

  protected logError(_message: string, _error?: unknown): void {}

  /** What decides and what judges. */
  protected createLoopParts(run: RunContext): LoopParts {
    const execute = (request: JudgePromptRequest) => this.executeJudgePrompt(request);
    return {
      ...this.#listener(run),
      controller: jsonController(
        run,
        (request) => this.executeControllerPrompt(request),
        this.constructor === ComputerUseEngine,
      ),
      judge: (situation) =>
        (run.Params.Judge ?? this.judge).Evaluate({
          ...situation,
          AskModel: () => askJudgeModel(run, situation, execute, this.#cache),
        }),
    };
  }

  get #run(): RunContext {
    if (!this.#running) throw new RunError('InvalidInput', 'No run is in progress.');
    return this.#running;
  }

  async #execute(given: RunOptions, plan: Plan): Promise<ComputerUseResult> {
    const stop = new AbortController();
    const run = new RunContext(new RunComputerUseParams(given ?? {}), stop.signal);
    if (this.#running) {
      const busy = new RunError(
        'InvalidInput',
        'This engine is running already. Use one engine for each concurrent run.',
      );
      return run.resultOf(endFor(run, busy));
    }
    [this.#running, this.#stop, this.toolProvider] = [run, stop, run.Tools];
    const undo: (() => unknown)[] = [];
    const ending = await this.#work(run, plan, undo).catch((error: unknown) => endFor(run, error));
    const result = run.resultOf(ending);
    await this.#callHook('log', () => {
      if (result.Error) this.logError(result.Error.Message, result.Error.OriginalError);
      this.log(`The run ended as ${result.Status}. ${result.Detail}`);
    });
    await this.#callHook('onRunComplete', () => this.onRunComplete(result, run));
    for (const step of undo) await settlesWithin(this.#callHook('Closing the browser', step), CLOSING_TIMEOUT_MS);
    this.#running = undefined;
    return result;
  }

  async #work(run: RunContext, plan: Plan, undo: (() => unknown)[]): Promise<RunEnd> {
    run.Params = freezeParams(run.Params);
    run.restoreHistory();
    undo.push(this.#watchLimits(run.Params));
    run.Signal.throwIfAborted();
    const work = plan(run);
    const { BrowserAdapter, BrowserConfig, AllowedDomains, BlockedDomains, Tools } = run.Params;
    this.navigationGuard = new NavigationGuard(AllowedDomains, BlockedDomains);
    await run.Tools.RegisterTools(Tools);
    const adapter = (this.browserAdapter = BrowserAdapter ?? this.#lent ?? defaultAdapter(run.Params));
    if (adapter !== this.#lent) {
      const launching = adapter.Launch(BrowserConfig);
      undo.push(() => Promise.allSettled([launching]).then(() => adapter.Close()));
      await unlessAborted(run.Signal, () => launching);
    }
    await run.attach(adapter, this.navigationGuard);
    this.authHandler = run.browser.auth;
    undo.unshift(() => run.browser.release());
    await run.openStart();
    return work();
  }

  /** Returns the function that stops watching. */
  #watchLimits({ Signal, MaxExecutionTimeMs }: Readonly<RunComputerUseParams>): () => void {
    const stop = this.#stop;
    const cancel = () => this.Stop();
    const expire = () => stop.abort(new OutOfTime('Cancelled', `The time budget of ${MaxExecutionTimeMs} ms ran out.`));
    const timer = MaxExecutionTimeMs === undefined ? undefined : setTimeout(expire, MaxExecutionTimeMs);
    if (Signal?.aborted) cancel();
    Signal?.addEventListener('abort', cancel);
    return () => {
      clearTimeout(timer);
      Signal?.removeEventListener('abort', cancel);
    };
  }

  #replayerOf(run: RunContext, trace: TraceInput): Replayer {
    const replayer = new Replayer(run, trace, {
      ...this.#listener(run),
      healStep: (divergence) => this.healReplayStep(divergence, run),
      healTarget: (request) => this.healTargetViaLLM(request),
    });
    run.Params = Object.freeze({ ...run.Params, StartUrl: run.Params.StartUrl ?? replayer.startUrl });
    return replayer;
  }

  #listener(run: RunContext): StepListener {
    let hasStated = false;
    const tell = (Step: number, said: string | undefined, Unchecked?: string) => {
      hasStated = Boolean(Unchecked);
      const Message = truncate(said || 'Working on it.', MAX_PROGRESS_LENGTH);
      const progress = { Step, Message, Url: run.CurrentUrl, ...(Unchecked && { Unchecked }) };
      void this.#callHook('log', () => this.log(`Step ${Step}: ${Message}`));
      void this.#callHook('OnProgress', () => this.OnProgress?.(progress));
      void this.#callHook('OnProgress', () => run.Params.OnProgress?.(progress));
    };
    return {
      acted: (step, unchecked) => tell(step.StepNumber, progressOf(step), unchecked),
      rejected({ StepNumber, JudgeVerdict }) {
        if (hasStated) tell(StepNumber, `The check did not bear that out. ${JudgeVerdict?.Reason ?? ''}`.trim());
      },
      completed: async (step) => {
        const hook = this.#callHook('onStepComplete', () => this.onStepComplete(step, run));
        await unlessAborted(run.Signal, () => hook).catch(() => undefined);
      },
    };
  }

  /** A caller's hook that fails does not fail the run. */
  async #callHook(what: string, work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      // `logError` may throw too.
      failureOf(() => this.logError(`${what} failed.`, error));
    }
  }

  /** A subclass that answers a prompt itself needs no model for it. */
  #missingModel({ ControllerModel, JudgeModel, Judge = this.judge }: RunOptions): string | undefined {
    const base = ComputerUseEngine.prototype;
    const judgeAsks = Judge instanceof HybridJudge || Judge instanceof LLMJudge;
    return failureOf(() => {
      if (this.executeControllerPrompt === base.executeControllerPrompt) chooseModel(ControllerModel);
      if (judgeAsks && this.executeJudgePrompt === base.executeJudgePrompt) chooseModel(JudgeModel ?? ControllerModel);
    });
  }
}

function failureOf(check: () => unknown): string | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function endFor(run: RunContext, thrown: unknown): RunEnd {
  const cause: unknown = run.Signal.aborted ? run.Signal.reason : thrown;
  const Error = run.errorOf(cause);
  const Status = cause instanceof OutOfTime ? 'TimeBudgetExceeded' : run.Signal.aborted ? 'Cancelled' : 'Error';
  return { Status, Detail: Error.Message, Error };
}

/** The outline tells the controller more than old pictures do, at a fraction of the cost. */
const MAX_SCREENSHOTS_SHOWN = 2;
/** People are waiting, and each action has already settled. */
const TARGET_WAIT_MS = 3000;

function paramsOfGoal(goal: ComputerUseGoalRun): RunOptions {
  const { Browser, ControllerModelId, JudgeModelId, ...shared } = goal;
  return {
    ...shared,
    OnProgress: (progress) => goal.OnProgress(progress),
    Confirm: (reason) => goal.Confirm(reason),
    Ask: (question) => goal.Ask(question),
    Approvals: Browser.Approvals,
    ControllerModel: ControllerModelId,
    JudgeModel: JudgeModelId,
    JudgeFrequency: new OnStagnationFrequency(),
    ScreenshotHistoryDepth: MAX_SCREENSHOTS_SHOWN,
    EarlierScreenshots: 'needed',
    BrowserConfig: { ActionTimeoutMs: TARGET_WAIT_MS },
    BrowserAdapter: new LentSessionAdapter(Browser),
    Resume: goal.Resume as RunOptions['Resume'],
  };
}

function defaultAdapter(params: Readonly<RunComputerUseParams>): CdpBrowserAdapter {
  const { StartUrl, AllowedDomains, BlockedDomains, StrictNetwork, PrivateHosts, AllowPrivate, UploadDir } = params;
  return new CdpBrowserAdapter({
    StartUrl,
    AllowedDomains,
    BlockedDomains,
    StrictNetwork,
    PrivateHosts,
    AllowPrivate,
    UploadDir,
  });
}
