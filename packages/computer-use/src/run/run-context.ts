import { maskData, type Secrets, type TokenUsage } from '@wheelhouse/base';
import type { PageView, RunBrowser } from '../browser/run-browser.ts';
import { Fault, describeError, type ComputerUseError } from '../faults.ts';
import type { ComputerUseResult, Ending, JudgeVerdict, ReplayReport, StepRecord } from '../results.ts';
import type { ToolProvider } from '../tools/custom-tools.ts';
import { Recorder } from '../traces/recorder.ts';
import { pause } from '../waiting.ts';
import type { RunComputerUseParams } from './params.ts';

/** Everything about one run so far. */
export class RunContext {
  readonly Steps: StepRecord[] = [];
  readonly Usage: TokenUsage = { ModelCalls: 0, InputTokens: 0, CachedInputTokens: 0, OutputTokens: 0 };
  readonly Recorder = new Recorder();
  /** The last `ScreenshotHistoryDepth` screenshots, oldest first. */
  ScreenshotHistory: string[] = [];
  /** The controller's own notes. */
  Memory = '';
  /** The number of the step at which `MaxSteps` runs out. */
  LastStepNumber = 0;
  View: PageView | undefined;
  LastVerdict: JudgeVerdict | undefined;
  Replay: ReplayReport | undefined;
  readonly #began = performance.now();
  #browser: RunBrowser | undefined;
  #redact: <T>(value: T) => T = (value) => value;

  constructor(
    public Params: Readonly<RunComputerUseParams>,
    readonly Signal: AbortSignal,
    readonly Tools: ToolProvider,
  ) {}

  get Browser(): RunBrowser {
    if (!this.#browser) throw new Fault('BrowserCrash', 'The browser has not been opened.');
    return this.#browser;
  }

  get CurrentUrl(): string | undefined {
    try {
      return this.#browser?.url;
    } catch {
      // A browser that has gone cannot say.
      return this.View?.Url;
    }
  }

  TakeUpHistory(): void {
    const { History, Note } = this.Params.Resume ?? {};
    if (!History) return;
    this.Steps.push(...History.Steps);
    Object.assign(this.Usage, History.Usage);
    this.Memory = History.Memory;
    // What a person did in between is in no recording.
    this.Recorder.recording = Note ? undefined : structuredClone(History.Recording);
  }

  Attach(browser: RunBrowser, secrets: Secrets): void {
    const { session } = browser;
    this.#browser = browser;
    this.#redact = (value) => (session ?? secrets).Redact(value);
  }

  readonly Redact = <T>(value: T): T => this.#redact(value);

  /** What the controller wrote may have become a secret since, by being typed into a sensitive field. */
  RedactSteps(): void {
    const { Redact } = this;
    this.Memory = Redact(this.Memory);
    for (const step of this.Steps) {
      Object.assign(
        step,
        Redact({ ControllerReasoning: step.ControllerReasoning, ActionsRequested: step.ActionsRequested }),
      );
      for (const result of step.ActionResults) result.Action = Redact(result.Action);
      for (const call of step.ToolCalls)
        Object.assign(call, maskData({ Input: call.Input, Output: call.Output }, Redact));
    }
  }

  ErrorOf(error: unknown, step = this.Steps.at(-1)?.StepNumber): ComputerUseError {
    return describeError(error, this.Redact, step);
  }

  async Look(): Promise<PageView> {
    await pause(this.Params.ScreenshotDelayMs, this.Signal);
    const view = (this.View = await this.Browser.look());
    const depth = Math.max(this.Params.ScreenshotHistoryDepth, 1);
    if (view.Screenshot) this.ScreenshotHistory = [...this.ScreenshotHistory, view.Screenshot].slice(-depth);
    return view;
  }

  BeginStep({ Screenshot, Url }: PageView, reasoning: string): StepRecord {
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

  ResultOf(ending: Ending): ComputerUseResult {
    this.RedactSteps();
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
      FinalScreenshot: this.View?.Screenshot || undefined,
      FinalUrl: this.CurrentUrl,
      FinalJudgeVerdict: this.LastVerdict,
      Usage,
      Replay: this.Replay,
      History:
        Success || (Steps.length === 0 && !this.View)
          ? undefined
          : { Steps: withoutPictures, Usage: { ...Usage }, Memory, Recording: this.Recorder.resumable },
    };
  }
}
