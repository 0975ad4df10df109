import {
  Secrets,
  WheelhouseError,
  domainsOfStartUrl,
  maskData,
  pageOf,
  quote,
  unlessAborted,
  type OutlineLine,
  type TokenUsage,
} from '@wheelhouse/base';
import { errorOfResult, resultOf, type BaseBrowserAdapter } from '../adapters/base-adapter.ts';
import { CdpBrowserAdapter } from '../adapters/session-adapter.ts';
import { bindingsOf } from '../auth/auth.ts';
import { describeFound, lookAhead } from '../browser/look-ahead.ts';
import { RunBrowser, statementsOf, type NavigationGuard, type PageView } from '../browser/run-browser.ts';
import { RunError, type ComputerUseError } from '../errors.ts';
import type { ComputerUseResult, Interruption, JudgeVerdict, ReplayReport, RunEnd, StepRecord } from '../results.ts';
import { ToolProvider } from '../tools/custom-tools.ts';
import { TraceRecorder } from '../traces/recorder.ts';
import { pause } from '../waiting.ts';
import type { RunComputerUseParams } from './params.ts';

const MAX_LINES_REMEMBERED = 20_000;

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
  /** The steps that paid, cancelled or deleted, from the moment that their input was sent. */
  readonly Committed: string[] = [];
  readonly interruptions: Interruption[] = [];
  /** Each line of text that an outline has shown, with the address of its page. */
  readonly seen = new Map<string, string>();
  previousView: PageView | undefined;
  /** The number of the step at which `MaxSteps` runs out. */
  lastStepNumber = 0;
  view: PageView | undefined;
  LastVerdict: JudgeVerdict | undefined;
  Replay: ReplayReport | undefined;
  readonly #began = performance.now();
  #browser: RunBrowser | undefined;
  #searchedPage: string | undefined;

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
    const { History, Note, Answer } = this.Params.Resume ?? {};
    if (!History) return;
    this.Steps.push(...History.Steps);
    this.Committed.push(...(History.Committed ?? []));
    this.interruptions.push(
      ...(History.Interruptions ?? []),
      ...(Note ? [{ AfterStep: this.Steps.length, Note }] : []),
    );
    const last = this.Steps.at(-1);
    if (Answer && last?.Asked) this.Steps.splice(-1, 1, { ...last, Asked: { ...last.Asked, Answer } });
    else if (Answer)
      this.interruptions.push({ AfterStep: this.Steps.length, Note: `The user said: ${quote(Answer, 4000)}` });
    Object.assign(this.Usage, History.Usage);
    this.Memory = History.Memory;
    // What a person did in between is in no recording.
    this.recorder.draft = (Note ?? Answer) ? undefined : structuredClone(History.Recording);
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
    if (this.Params.Approvals !== 'never' && !this.#browser.session)
      throw new WheelhouseError(
        'bad-input',
        "Approvals are enforced in Wheelhouse's own browser. Leave the adapter out, or set Approvals to never.",
      );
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
      if (step.Asked) step.Asked = Redact(step.Asked);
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
    const view = await this.browser.look();
    [this.previousView, this.view] = [this.view, view];
    this.#remember(view.Lines, view.Url);
    this.recorder.answers.look(view.Lines);
    const depth = Math.max(this.Params.ScreenshotHistoryDepth, 1);
    if (view.Screenshot) this.ScreenshotHistory = [...this.ScreenshotHistory, view.Screenshot].slice(-depth);
    return view;
  }

  /** For the controller, once on each page. */
  async lookAhead(view: PageView): Promise<void> {
    if (pageOf(view.Url) === this.#searchedPage) return;
    this.#searchedPage = pageOf(view.Url);
    const lines = await lookAhead(this.browser, view, this.Redact(this.Params.Goal));
    view.Further = lines.map(describeFound);
    this.#remember(lines, view.Url);
  }

  #remember(lines: OutlineLine[], url: string): void {
    for (const text of statementsOf(lines)) if (this.seen.size < MAX_LINES_REMEMBERED) this.seen.set(text, url);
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
    const Committed = this.Committed.length > 0 ? this.Redact([...this.Committed]) : undefined;
    const carriedOut = Committed && !Success ? ` Already carried out: ${Committed.join('; ')}.` : '';
    const withoutPictures = Steps.map((step) => ({ ...step, Screenshot: '' }));
    return {
      ...ending,
      ...this.Redact({ Detail: ending.Detail + carriedOut, Answer: ending.Answer, Question: ending.Question }),
      Committed,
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
          : {
              Steps: withoutPictures,
              Usage: { ...Usage },
              Memory,
              Recording: this.recorder.resumable,
              Committed,
              Interruptions: this.Redact(this.interruptions),
            },
    };
  }
}
