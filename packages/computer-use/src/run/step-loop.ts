import { unlessAborted } from '@wheelhouse/base';
import type { PageView } from '../browser/run-browser.ts';
import { Fault } from '../faults.ts';
import { isDue } from '../judging/frequencies.ts';
import { WORRYING, stagnationOf, type JudgeContext } from '../judging/judges.ts';
import type { Ending, JudgeVerdict, StepRecord } from '../results.ts';
import { settlesWithin } from '../waiting.ts';
import { carryOut, type Decision } from './acting.ts';
import type { RunContext } from './run-context.ts';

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

  async toTheEnd(): Promise<Ending> {
    const { run, parts } = this;
    run.LastStepNumber = run.Steps.length + run.Params.MaxSteps;
    let view = run.View ?? (await run.Look());
    let concluding: Promise<Ending | undefined> | undefined;
    while (run.Steps.length < run.LastStepNumber) {
      const began = performance.now();
      const outcome = await this.#decide(view, concluding);
      if ('Status' in outcome) return outcome;
      const step = run.BeginStep(view, outcome.reasoning);
      const complete = () => {
        step.DurationMs = Math.round(performance.now() - began);
        return parts.completed(step);
      };
      view = await this.#act(step, outcome, view).catch(async (error: unknown) => {
        step.Error = run.ErrorOf(run.Signal.aborted ? run.Signal.reason : error);
        await complete();
        throw error;
      });
      const isEmpty = outcome.actions.length + outcome.toolCalls.length === 0;
      this.#emptySteps = isEmpty ? this.#emptySteps + 1 : 0;
      // Saying that nothing is left to do is a claim too.
      const decision = { ...outcome, claim: outcome.claim ?? (isEmpty && !outcome.flaw ? 'done' : undefined) };
      const judging = this.#judge(step, decision, view);
      concluding = judging.finally(complete);
      const overlaps =
        !decision.claim && !isEmpty && !(await settlesWithin(Promise.race([judging, concluding]), JUDGE_HEAD_START_MS));
      const ending = overlaps ? undefined : ((await concluding) ?? this.#afterEmptySteps(step, outcome));
      if (ending) return ending;
    }
    return (await concluding) ?? this.#outOfSteps(view);
  }

  async #decide(view: PageView, concluding: Promise<Ending | undefined> | undefined): Promise<Decision | Ending> {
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
    await carryOut(run, step, decision);
    parts.acted(step);
    return decision.isFinal ? before : run.Look();
  }

  async #judge(step: StepRecord, { claim, answer, isFinal }: Decision, view: PageView): Promise<Ending | undefined> {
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
      const Trace = run.Recorder.finish(run.Params, run.Browser, view, verdict.Evidence, Answer !== undefined);
      return { Status: 'Completed', Detail: verdict.Reason, Answer, Trace: run.Redact(Trace) };
    }
    // One verdict that nobody asked for may have caught the page at a bad moment.
    if (verdict.Impossible && (claim ?? earlier?.Impossible)) return { Status: 'Impossible', Detail: verdict.Reason };
    return undefined;
  }

  #afterEmptySteps(step: StepRecord, { flaw, claim }: Decision): Ending | undefined {
    if (this.#emptySteps < MAX_EMPTY_STEPS) return undefined;
    const empty = `The controller gave no action in ${MAX_EMPTY_STEPS} consecutive steps.`;
    if (flaw) throw new Fault('LLMParseError', `${empty} ${flaw}`);
    if (!claim) throw new Fault('LLMError', `${empty} ${step.ControllerReasoning}`.trim());
    return { Status: 'Failed', Detail: `${empty} The goal is not reached. ${step.JudgeVerdict?.Reason ?? ''}`.trim() };
  }

  #outOfSteps({ Url, Screenshot }: PageView): Ending {
    const { Steps, Params } = this.run;
    return {
      Status: 'MaxStepsReached',
      Detail: `The goal was not reached within MaxSteps (${Params.MaxSteps}). Resume it, or allow more.`,
      FailureReason: stagnationOf(Steps, Url, Screenshot).count >= WORRYING ? 'LoopDetected' : undefined,
    };
  }
}
