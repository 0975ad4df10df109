import { isReadAction, maskData, messageOf, reportOf, unlessAborted, type ConfirmationAnswer } from '@wheelhouse/base';
import {
  ControllerAdapter,
  errorOfResult,
  resultOf,
  type ActionResult,
  type RunReport,
} from '../adapters/base-adapter.ts';
import { translateAction, type BrowserAction, type GoalAction } from '../adapters/spec-actions.ts';
import type { PageView } from '../browser/run-browser.ts';
import { RunError } from '../errors.ts';
import { MIN_STAGNATION, isDue, stagnationOf, type JudgeContext } from '../judging/judges.ts';
import type { RunEnd, JudgeVerdict, StepRecord } from '../results.ts';
import type { ToolCall, ToolCallRecord } from '../tools/custom-tools.ts';
import { settlesWithin } from '../waiting.ts';
import type { Confirm } from './params.ts';
import type { RunContext } from './run-context.ts';

/** What to do in one step. */
export interface Decision {
  reasoning: string;
  toolCalls: ToolCall[];
  /** As the controller gave them. */
  actions: BrowserAction[];
  /** Why the reply, or what followed `actions` in it, could not be read. */
  parseError?: string;
  claim?: 'done' | 'stuck';
  answer?: string;
  memory?: string;
  /** The run ends here, with no judge. */
  isFinal?: boolean;
}

const isKeyUp = (action: GoalAction) => action.Kind === 'key' && action.Hold === 'up';
const isReading = (action: GoalAction): boolean => action.Kind !== 'confirm' && isReadAction(action);

/** Whether it was aimed at the page that the controller saw, and so must not run on another. */
const dependsOnView = (action: GoalAction) =>
  !isReading(action) && !isKeyUp(action) && !['wait', 'navigate', 'back', 'forward', 'reload'].includes(action.Kind);

/** Calls a decision's tools, then takes its actions until one fails or the page changes under the rest. */
async function executeDecision(run: RunContext, step: StepRecord, decision: Decision): Promise<void> {
  step.ActionsRequested = run.Redact(decision.actions);
  if (decision.parseError) step.Error = run.errorOf(new RunError('LLMParseError', decision.parseError));
  for (const call of decision.toolCalls) await callTool(run, step, call);
  let obstacle: string | undefined;
  let isNewView = false;
  for (const [index, requested] of decision.actions.entries()) {
    const parts = translateAction(requested, run.browser.viewport, run.browser.adapter instanceof ControllerAdapter);
    if (isNewView && parts.some(dependsOnView)) obstacle ??= 'Not run, because the page changed first. Look again.';
    // A key that the batch pressed would otherwise stay down through later steps.
    const result =
      obstacle && !parts.every(isKeyUp) ? { Success: false, Error: obstacle } : await takeAction(run, step, parts);
    step.ActionResults.push({ ...result, Action: step.ActionsRequested[index] });
    if (!result.Success) obstacle ??= 'Not run, because an earlier action failed.';
    isNewView ||= result.NewView === true;
  }
  run.redactSteps();
}

export async function callTool(run: RunContext, step: StepRecord, call: ToolCall): Promise<ToolCallRecord> {
  const { Input, Output, ...made } = await run.Tools.ExecuteToolCall(call, run.Signal);
  const record = { ...run.Redact(made), ...(maskData({ Input, Output }, run.Redact) as { Input: unknown }) };
  run.Signal.throwIfAborted();
  step.ToolCalls.push(record);
  if (record.Success) run.recorder.addToolCall(record, run.browser.url);
  else step.Error ??= run.errorOf(new RunError('ToolExecutionError', `${record.ToolName} failed. ${record.Error}`));
  return record;
}

/** Takes the actions that one request comes to, and records them for a trace. */
export async function takeAction(run: RunContext, step: StepRecord, parts: GoalAction[]): Promise<ActionResult> {
  const began = performance.now();
  const results: ActionResult[] = [];
  for (const part of parts) {
    const report = await run.recorder.record(run.browser, part, () =>
      part.Kind === 'confirm'
        ? confirmation(run.Params.Confirm, run.Redact(part.Reason), run.Signal)
        : run.browser.act(part),
    );
    const result = resultOf(report, isReading(part), run.Redact);
    results.push(result);
    if (result.Success) continue;
    step.Error ??= run.errorOf(errorOfResult(result));
    break;
  }
  const NewView = results.some((result) => result.NewView);
  return { Success: true, ...results.at(-1), NewView, DurationMs: Math.round(performance.now() - began) };
}

/** Only a clear yes approves. */
export async function confirmation(
  confirm: Confirm | undefined,
  reason: string,
  signal: AbortSignal,
): Promise<RunReport> {
  const answer = await unlessAborted(signal, () => confirm?.(reason, signal)).catch(
    (error: unknown): ConfirmationAnswer => ({ Approved: false, Detail: `Asking failed: ${messageOf(error)}` }),
  );
  signal.throwIfAborted();
  const unexplained = { Approved: answer === true, Detail: confirm ? '' : 'There was nobody to ask.' };
  const { Approved, Detail } = answer && typeof answer === 'object' ? answer : unexplained;
  if (Approved) return reportOf(true, 'Confirmation was approved. Go ahead.');
  const denial = ['Confirmation was denied.', Detail, 'Do not take that step.'].filter(Boolean).join(' ');
  return { ...reportOf(false, denial), category: 'ConfirmationDenied' };
}

export type Controller = (stepNumber: number, view: PageView, signal: AbortSignal) => Promise<Decision>;

const MAX_EMPTY_STEPS = 3;
/** A verdict that comes at once, as from heuristics or the cache, is waited for: it may save the next call. */
const JUDGE_HEAD_START_MS = 100;

/** How the engine hears of a step. Neither throws. */
export interface StepListener {
  /** Its actions have been taken. */
  acted(step: StepRecord): void;
  /** It has its verdict, if it gets one. */
  completed(step: StepRecord): Promise<void>;
}

export interface LoopParts extends StepListener {
  controller: Controller;
  judge?: (situation: Omit<JudgeContext, 'AskModel'>) => Promise<JudgeVerdict>;
}

/** Look, decide, act, judge. A slow judge works while the controller decides, and no action is taken before it has. */
export class StepLoop {
  #emptySteps = 0;

  constructor(
    private readonly run: RunContext,
    private readonly parts: LoopParts,
  ) {}

  async execute(): Promise<RunEnd> {
    const { run, parts } = this;
    run.lastStepNumber = run.Steps.length + run.Params.MaxSteps;
    let view = run.view ?? (await run.look());
    let concluding: Promise<RunEnd | undefined> | undefined;
    while (run.Steps.length < run.lastStepNumber) {
      const began = performance.now();
      const outcome = await this.#decide(view, concluding);
      if ('Status' in outcome) return outcome;
      const step = run.beginStep(view, outcome.reasoning);
      const complete = () => {
        step.DurationMs = Math.round(performance.now() - began);
        return parts.completed(step);
      };
      view = await this.#act(step, outcome, view).catch(async (error: unknown) => {
        step.Error = run.errorOf(run.Signal.aborted ? run.Signal.reason : error);
        await complete();
        throw error;
      });
      const isEmpty = outcome.actions.length + outcome.toolCalls.length === 0;
      this.#emptySteps = isEmpty ? this.#emptySteps + 1 : 0;
      // Saying that nothing is left to do is a claim too.
      const decision = { ...outcome, claim: outcome.claim ?? (isEmpty && !outcome.parseError ? 'done' : undefined) };
      const judging = this.#judge(step, decision, view);
      concluding = judging.finally(complete);
      const overlaps =
        !decision.claim && !isEmpty && !(await settlesWithin(Promise.race([judging, concluding]), JUDGE_HEAD_START_MS));
      const ending = overlaps ? undefined : ((await concluding) ?? this.#afterEmptySteps(step, outcome));
      if (ending) return ending;
    }
    return (await concluding) ?? this.#outOfSteps(view);
  }

  async #decide(view: PageView, concluding: Promise<RunEnd | undefined> | undefined): Promise<Decision | RunEnd> {
    const { run, parts } = this;
    const abandon = new AbortController();
    const deciding = parts.controller(run.Steps.length + 1, view, AbortSignal.any([run.Signal, abandon.signal]));
    // It is awaited only if the last step's verdict leaves something to decide.
    deciding.catch(() => undefined);
    try {
      const outcome = (await concluding) ?? (await deciding);
      run.Signal.throwIfAborted();
      return outcome;
    } finally {
      abandon.abort();
    }
  }

  async #act(step: StepRecord, decision: Decision, before: PageView): Promise<PageView> {
    const { run, parts } = this;
    run.Memory = run.Redact(decision.memory ?? run.Memory);
    await executeDecision(run, step, decision);
    parts.acted(step);
    return decision.isFinal ? before : run.look();
  }

  async #judge(step: StepRecord, { claim, answer, isFinal }: Decision, view: PageView): Promise<RunEnd | undefined> {
    const { run } = this;
    const { judge } = this.parts;
    if (isFinal) return { Status: 'Completed', Detail: step.ControllerReasoning, Answer: answer };
    const { JudgeFrequency, Goal } = run.Params;
    const { count } = stagnationOf(run.Steps, view.Url, view.Screenshot);
    if (!judge || !(claim ?? isDue(JudgeFrequency, step.StepNumber, count))) return undefined;
    const earlier = run.LastVerdict;
    const verdict = await unlessAborted(run.Signal, () =>
      judge({
        Goal: run.Redact(Goal),
        StepNumber: step.StepNumber,
        StepHistory: [...run.Steps],
        CurrentUrl: view.Url,
        CurrentScreenshot: view.Screenshot,
        Outline: view.Outline,
        Claim: claim,
        Answer: run.Redact(answer),
        NeedsModel: claim !== undefined || JudgeFrequency.Type === 'OnStagnation',
      }),
    );
    step.JudgeVerdict = run.LastVerdict = verdict;
    if (verdict.Done) {
      const Answer = answer ?? verdict.Answer;
      const Trace = run.recorder.finish(run.Params, run.browser, view, verdict.Evidence, Answer !== undefined);
      return { Status: 'Completed', Detail: verdict.Reason, Answer, Trace: run.Redact(Trace) };
    }
    // One verdict that nobody asked for may have caught the page at a bad moment.
    if (verdict.Impossible && (claim ?? earlier?.Impossible)) return { Status: 'Impossible', Detail: verdict.Reason };
    return undefined;
  }

  #afterEmptySteps(step: StepRecord, { parseError, claim }: Decision): RunEnd | undefined {
    if (this.#emptySteps < MAX_EMPTY_STEPS) return undefined;
    const empty = `The controller gave no action in ${MAX_EMPTY_STEPS} consecutive steps.`;
    if (parseError) throw new RunError('LLMParseError', `${empty} ${parseError}`);
    if (!claim) throw new RunError('LLMError', `${empty} ${step.ControllerReasoning}`.trim());
    return { Status: 'Failed', Detail: `${empty} The goal is not reached. ${step.JudgeVerdict?.Reason ?? ''}`.trim() };
  }

  #outOfSteps({ Url, Screenshot }: PageView): RunEnd {
    const { Steps, Params } = this.run;
    return {
      Status: 'MaxStepsReached',
      Detail: `The goal was not reached within MaxSteps (${Params.MaxSteps}). Resume it, or allow more.`,
      FailureReason: stagnationOf(Steps, Url, Screenshot).count >= MIN_STAGNATION ? 'LoopDetected' : undefined,
    };
  }
}
