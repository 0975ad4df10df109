import {
  Secrets,
  WheelhouseError,
  domainsOfStartUrl,
  maskData,
  unlessAborted,
  type TokenUsage,
} from '@wheelhouse/base';
import { errorOfResult, resultOf, type BaseBrowserAdapter } from '../adapters/base-adapter.ts';
import { CdpBrowserAdapter } from '../adapters/session-adapter.ts';
import { bindingsOf } from '../auth/auth.ts';
import { RunError, type ComputerUseError } from '../errors.ts';
import type { ComputerUseResult, RunEnd, JudgeVerdict, ReplayReport, StepRecord } from '../results.ts';
import { ToolProvider } from '../tools/custom-tools.ts';
import { TraceRecorder } from '../traces/recorder.ts';
import { pause } from '../waiting.ts';
import type { RunComputerUseParams } from './params.ts';
import { RunBrowser, type NavigationGuard, type PageView } from '../browser/run-browser.ts';

/** Everything about one run so far. */
export class RunContext {
  readonly Steps: StepRecord[] = [];
  readonly Usage: TokenUsage = { ModelCalls: 0, InputTokens: 0, CachedInputTokens: 0, OutputTokens: 0 };
  readonly Tools = new ToolProvider();
  readonly recorder = new TraceRecorder();
  /** The last `ScreenshotHistoryDepth` screenshots, oldest first. */
  ScreenshotHistory: string[] = [];
  /** The controller's own notes. */
  Memory = '';
  /** The number of the step at which `MaxSteps` runs out. */
  lastStepNumber = 0;
  view: PageView | undefined;
  LastVerdict: JudgeVerdict | undefined;
  Replay: ReplayReport | undefined;
  readonly #began = performance.now();
  #browser: RunBrowser | undefined;

  constructor(
    public Params: Readonly<RunComputerUseParams>,
    readonly Signal: AbortSignal,
  ) {}

  get browser(): RunBrowser {
    if (!this.#browser) throw new RunError('BrowserCrash', 'The browser has not been opened.');
    return this.#browser;
  }

  get CurrentUrl(): string | undefined {
    try {
      return this.#browser?.url;
    } catch {
      // A browser that has gone cannot say.
      return this.view?.Url;
    }
  }

  restoreHistory(): void {
    const { History, Note } = this.Params.Resume ?? {};
    if (!History) return;
    this.Steps.push(...History.Steps);
    Object.assign(this.Usage, History.Usage);
    this.Memory = History.Memory;
    // What a person did in between is in no recording.
    this.recorder.draft = Note ? undefined : structuredClone(History.Recording);
  }

  /** Takes a browser that has been launched, and gives it the run's secrets and credentials. */
  async attach(adapter: BaseBrowserAdapter, guard: NavigationGuard): Promise<void> {
    const { Auth, Context = {}, StartUrl, ContextDomains = domainsOfStartUrl(StartUrl) } = this.Params;
    const secrets = adapter instanceof CdpBrowserAdapter ? adapter.Secrets : new Secrets();
    if (adapter instanceof CdpBrowserAdapter && Auth) await adapter.AddAuth(bindingsOf(Auth));
    if (Object.keys(Context).length > 0 && ContextDomains.length === 0)
      throw new WheelhouseError('bad-input', 'Context needs StartUrl or ContextDomains, to say where it may be typed.');
    secrets.Add(Context, ContextDomains);
    this.#browser = new RunBrowser(adapter, guard, secrets, this.Params, this.Signal);
  }

  /** Signs in, and opens the start address. A resumed run stays on the page that its browser has open. */
  async openStart(): Promise<void> {
    const { StartUrl, Resume } = this.Params;
    if (Resume?.History && this.browser.url !== 'about:blank') return;
    await unlessAborted(this.Signal, () => this.browser.auth.ApplyGlobalCallback(StartUrl));
    const opened = StartUrl
      ? resultOf(await this.browser.act({ Kind: 'navigate', Url: StartUrl }), false, this.Redact)
      : undefined;
    if (opened?.Success === false) throw errorOfResult(opened, 'NavigationTimeout');
    this.recorder.startAt(StartUrl ? this.Redact(StartUrl) : this.browser.url);
  }

  readonly Redact = <T>(value: T): T => (this.#browser ? this.#browser.redactor.Redact(value) : value);

  /** What the controller wrote may have become a secret since, by being typed into a sensitive field. */
  redactSteps(): void {
    const { Redact } = this;
    this.Memory = Redact(this.Memory);
    for (const step of this.Steps) {
      step.ControllerReasoning = Redact(step.ControllerReasoning);
      step.ActionsRequested = Redact(step.ActionsRequested);
      for (const result of step.ActionResults) result.Action = Redact(result.Action);
      for (const call of step.ToolCalls)
        Object.assign(call, maskData({ Input: call.Input, Output: call.Output }, Redact));
    }
  }

  errorOf(error: unknown): ComputerUseError {
    const isBadInput = error instanceof WheelhouseError && ['bad-input', 'too-large'].includes(error.Code);
    const { category, message, cause } = RunError.from(error, isBadInput ? 'InvalidInput' : 'BrowserCrash');
    const Message = this.Redact(message);
    // An error that quotes a secret cannot be redacted, so it is left out.
    const OriginalError = cause instanceof Error && Message === message ? cause : undefined;
    return { Message, Category: category, Step: this.Steps.at(-1)?.StepNumber, OriginalError };
  }

  async look(): Promise<PageView> {
    await pause(this.Params.ScreenshotDelayMs, this.Signal);
    const view = (this.view = await this.browser.look());
    this.recorder.answers.look(view.Lines);
    const depth = Math.max(this.Params.ScreenshotHistoryDepth, 1);
    if (view.Screenshot) this.ScreenshotHistory = [...this.ScreenshotHistory, view.Screenshot].slice(-depth);
    return view;
  }

  beginStep({ Screenshot, Url }: PageView, reasoning: string): StepRecord {
    const step: StepRecord = {
      StepNumber: this.Steps.length + 1,
      Screenshot,
      Url,
      ControllerReasoning: this.Redact(reasoning),
      ActionsRequested: [],
      ActionResults: [],
      ToolCalls: [],
      DurationMs: 0,
    };
    this.Steps.push(step);
    return step;
  }

  resultOf(ending: RunEnd): ComputerUseResult {
    this.redactSteps();
    const { Steps, Usage, Memory } = this;
    const Success = ending.Status === 'Completed';
    const withoutPictures = Steps.map((step) => ({ ...step, Screenshot: '' }));
    return {
      ...ending,
      ...this.Redact({ Detail: ending.Detail, Answer: ending.Answer }),
      Success,
      Steps,
      TotalSteps: Steps.length,
      TotalDurationMs: Math.round(performance.now() - this.#began),
      FinalScreenshot: this.view?.Screenshot || undefined,
      FinalUrl: this.CurrentUrl,
      FinalJudgeVerdict: this.LastVerdict,
      Usage,
      Replay: this.Replay,
      History:
        Success || (Steps.length === 0 && !this.view)
          ? undefined
          : { Steps: withoutPictures, Usage: { ...Usage }, Memory, Recording: this.recorder.resumable },
    };
  }
}
