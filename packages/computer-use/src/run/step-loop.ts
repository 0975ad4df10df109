import { answerTextSchema, ignore, quote, unlessAborted } from '@wheelhouse/base';
import type { PageView } from '../browser/run-browser.ts';
import { RunError } from '../errors.ts';
import { MIN_STAGNATION, isDue, stagnationOf, type JudgeContext } from '../judging/judges.ts';
import type { JudgeVerdict, RunEnd, StepRecord } from '../results.ts';
import { settlesWithin } from '../waiting.ts';
import { executeDecision, noteGlimpses, type Decision } from './decision.ts';
import { isInDoubt, isTurnedDown, newsBetween, outcomeIn } from './outcome.ts';
import { RunContext } from './run-context.ts';

export type Controller = (stepNumber: number, view: PageView, signal: AbortSignal) => Promise<Decision>;

const MAX_EMPTY_STEPS = 3;
const NO_ACTION = `The controller gave no action in ${MAX_EMPTY_STEPS} consecutive steps.`;
/** A verdict that comes at once, as from heuristics or the cache, is waited for: it may save the next call. */
const JUDGE_HEAD_START_MS = 100;

/** How the engine hears of a step. Neither throws. */
export interface StepListener {
  /** Its actions have been taken. `unchecked` is the outcome as it seems, if the judge is about to check it. */
  acted(step: StepRecord, unchecked?: string): void;
  /** The judge has not borne that outcome out. */
  rejected(step: StepRecord): void;
  /** It has its verdict, if it gets one. */
  completed(step: StepRecord): Promise<void>;
}

export interface LoopParts extends StepListener {
  controller: Controller;
  judge?: (situation: Omit<JudgeContext, 'AskModel'>) => Promise<JudgeVerdict>;
}

/** Where a step's actions have left the run. */
interface Acted {
  view: PageView;
  claimsDone: boolean;
  /** The claim may well be rejected, so the controller does not wait for the judge. */
  isInDoubt: boolean;
}

/** Look, decide, act, judge. A slow judge works while the controller decides, and no action is taken before it has. */
export class StepLoop {
  #emptySteps = 0;
  /** The page before the last step that had actions. */
  #actedOn: PageView | undefined;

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
      const acted = await this.#act(step, outcome, view).catch(async (error: unknown) => {
        step.Error = run.errorOf(run.Signal.aborted ? run.Signal.reason : error);
        await complete();
        throw error;
      });
      if ('Status' in acted) return complete().then(() => acted);
      view = acted.view;
      const judging = this.#judge(step, acted, outcome.answer);
      concluding = judging.finally(complete);
      const mayOverlap = acted.isInDoubt || (!acted.claimsDone && this.#emptySteps === 0);
      const overlaps = mayOverlap && !(await settlesWithin(Promise.race([judging, concluding]), JUDGE_HEAD_START_MS));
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

  async #act(step: StepRecord, decision: Decision, before: PageView): Promise<Acted | RunEnd> {
    const { run, parts } = this;
    const { actions, toolCalls, question, parseError, answer } = decision;
    run.Memory = run.Redact(decision.memory ?? run.Memory);
    const shown = await executeDecision(run, step, decision);
    const isEmpty = actions.length + toolCalls.length === 0 && !question;
    this.#emptySteps = isEmpty ? this.#emptySteps + 1 : 0;
    if (actions.length > 0) this.#actedOn = before;
    const hasFailed = step.Error !== undefined || step.ActionResults.some(({ Success }) => !Success);
    const ending = this.#endWithoutJudge(step, decision);
    // Saying that nothing is left to do is a claim too.
    const claims = !ending && !question && !hasFailed && (decision.claimsDone === true || (isEmpty && !parseError));
    const needsLook = claims && !answer;
    if (!needsLook) parts.acted(step, claims ? run.Redact(answer) : undefined);
    if (ending) return actions.length > 0 ? run.look().then(() => ending) : ending;
    const unanswered = question && !hasFailed && (await this.#ask(step, question));
    if (unanswered) return unanswered;

    const view = await run.look();
    noteGlimpses(step, shown, view);
    const news = newsBetween(this.#actedOn ?? view, view);
    const isEarly = claims && actions.length > 0 && !answer;
    const claimsDone = claims && !(isEarly && isTurnedDown(before, view));
    if (needsLook)
      parts.acted(step, claimsDone ? (outcomeIn(news) ?? (step.ControllerReasoning || undefined)) : undefined);
    return { view, claimsDone, isInDoubt: isEarly && isInDoubt(news, view) };
  }

  /** No verdict could change these. A run with no judge, whose model ends it, goes on after a denial. */
  #endWithoutJudge(step: StepRecord, { isFinal, answer, giveUp, parseError }: Decision): RunEnd | undefined {
    if (parseError && this.#emptySteps >= MAX_EMPTY_STEPS)
      throw new RunError('LLMParseError', `${NO_ACTION} ${parseError}`);
    if (isFinal) return { Status: 'Completed', Detail: step.ControllerReasoning, Answer: answer };
    const denial = step.ActionResults.find(({ Category }) => Category === 'ConfirmationDenied');
    if (denial && this.parts.judge)
      return { Status: 'Impossible', FailureReason: 'Denied', Detail: denial.Summary ?? '' };
    return giveUp ? { Status: 'Impossible', FailureReason: 'NotPossible', Detail: giveUp } : undefined;
  }

  /** Returns the run's end, if nobody answers. */
  async #ask(step: StepRecord, written: string): Promise<RunEnd | undefined> {
    const { run } = this;
    const Question = run.Redact(written);
    step.Asked = { Question };
    run.recorder.stop('What follows depends on an answer from the user.', run.browser.url);
    const said = await unlessAborted(run.Signal, () => run.Params.Ask?.(Question, run.Signal)).catch(ignore);
    run.Signal.throwIfAborted();
    const Answer = answerTextSchema.safeParse(said).data;
    if (!Answer)
      return {
        Status: 'Failed',
        FailureReason: 'MissingFact',
        Question,
        Detail: `Nobody answered its question, ${quote(Question, 600)}.`,
      };
    step.Asked = { Question, Answer: run.Redact(Answer) };
    return undefined;
  }

  async #judge(step: StepRecord, { view, claimsDone }: Acted, said: string | undefined): Promise<RunEnd | undefined> {
    const { run } = this;
    const { judge } = this.parts;
    const { JudgeFrequency, Goal } = run.Params;
    const { count } = stagnationOf(run.Steps, view.Url, view.Screenshot);
    const wasUnreadable = this.#emptySteps > 0 && step.Error?.Category === 'LLMParseError';
    if (!judge || wasUnreadable || !(claimsDone || isDue(JudgeFrequency, step.StepNumber, count))) return undefined;
    const answer = step.Error ? undefined : said;
    const earlier = run.LastVerdict;
    const verdict = await unlessAborted(run.Signal, () =>
      judge({
        Goal: run.Redact(Goal),
        StepNumber: step.StepNumber,
        StepHistory: [...run.Steps],
        CurrentUrl: view.Url,
        CurrentScreenshot: view.Screenshot,
        Outline: view.Outline,
        Claim: claimsDone ? 'done' : undefined,
        Answer: run.Redact(answer),
        NeedsModel: claimsDone || JudgeFrequency.Type === 'OnStagnation',
      }),
    );
    step.JudgeVerdict = run.LastVerdict = verdict;
    if (verdict.Done) {
      const Answer = answer ?? verdict.Answer;
      const Trace = run.recorder.finish(run.Params, run.browser, view, verdict.Evidence, Answer !== undefined);
      return { Status: 'Completed', Detail: verdict.Reason, Answer, Trace: run.Redact(Trace) };
    }
    // One verdict that nobody asked for may have caught the page at a bad moment.
    if (verdict.Impossible && (claimsDone || earlier?.Impossible))
      return { Status: 'Impossible', FailureReason: 'NotPossible', Detail: verdict.Reason };
    if (claimsDone) this.parts.rejected(step);
    return undefined;
  }

  #afterEmptySteps(step: StepRecord, { claimsDone }: Decision): RunEnd | undefined {
    if (this.#emptySteps < MAX_EMPTY_STEPS) return undefined;
    if (!claimsDone) throw new RunError('LLMError', `${NO_ACTION} ${step.ControllerReasoning}`.trim());
    return {
      Status: 'Failed',
      Detail: `${NO_ACTION} The goal is not reached. ${step.JudgeVerdict?.Reason ?? ''}`.trim(),
    };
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
