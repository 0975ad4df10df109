import { isDeepStrictEqual } from 'node:util';
import {
  countOf,
  messageOf,
  unlessAborted,
  withoutCounts,
  type ActionTarget,
  type PageElement,
} from '@wheelhouse/base';
import { errorOfResult } from '../adapters/base-adapter.ts';
import { toBrowserAction, type GoalAction } from '../adapters/spec-actions.ts';
import { RunError } from '../errors.ts';
import type { ReplayReport, ReplayStepResult, RunEnd, StepRecord } from '../results.ts';
import { callTool, takeAction } from '../run/decision.ts';
import type { RunContext } from '../run/run-context.ts';
import type { StepListener } from '../run/step-loop.ts';
import { GeneratedIds } from '../traces/addresses.ts';
import { textsOf } from '../traces/answers.ts';
import { withPlaceholders, withUuidsRestored } from '../traces/generated.ts';
import { findRecorded, isVisible, isWhereRecorded, targetOf } from '../traces/matching.ts';
import {
  describeTarget,
  fromTraceAction,
  instructionFor,
  parseTrace,
  type ComputerUseTrace,
  type GoalPostcondition,
  type TraceInput,
  type TraceStep,
  type TraceTarget,
} from '../traces/trace.ts';
import { withValues, withVariables } from '../traces/variables.ts';
import { pause } from '../waiting.ts';
import type { HealAnswer, HealRequest } from './healer.ts';

const POLL_MS = 50;
const MIN_CONFIDENCE = 0.6;

/** A step that could not be taken as it was recorded. */
export interface Divergence {
  StepIndex: number;
  Step: TraceStep;
  /** Only a `target` can be healed. With `flow`, the site has gone another way. */
  Kind: 'target' | 'flow';
  Detail: string;
  /** The built-in healing. */
  Heal(): Promise<boolean>;
}

interface ReplayParts extends StepListener {
  healStep(divergence: Divergence): Promise<boolean>;
  healTarget(request: HealRequest): Promise<HealAnswer>;
}

type Slot = 'Target' | 'To';
/** The one failure that can be healed: the step's element is not where it was recorded. */
class MissingTarget extends RunError {}

function targetsOf({ Action }: TraceStep): [Slot, TraceTarget][] {
  const first: [Slot, TraceTarget][] = Action.Target ? [['Target', Action.Target]] : [];
  return Action.Method === 'drag' ? [...first, ['To', Action.To]] : first;
}

/** Follows a trace: wait for each step's element, act on it, and check where that led. It never guesses. */
export class Replayer {
  readonly #trace: ComputerUseTrace;
  /** With this run's values and origin. */
  readonly #filled: ComputerUseTrace;
  readonly #ids = new GeneratedIds();
  /** For version 1, which does not mark generated ids: what those that may be generated were when it was recorded. */
  readonly #recordedIds: ReadonlyMap<string, string>;
  readonly #report: ReplayReport = { Tier: 'replay', Steps: [], Healed: 0, Diverged: 0, AllStepsSucceeded: false };

  constructor(
    private readonly run: RunContext,
    private readonly given: TraceInput,
    private readonly parts: ReplayParts,
  ) {
    this.#trace = parseTrace(given);
    const [from, to] = [this.#trace.StartUrl, run.Params.StartUrl].map((url) => URL.parse(url ?? '')?.origin);
    // What an author asks for by hand is meant as it is written.
    const { trace, recorded } =
      this.#trace.Version === 1 && this.#trace.RecordedAt
        ? withPlaceholders(withUuidsRestored(this.#trace))
        : { trace: this.#trace, recorded: new Map<string, string>() };
    this.#recordedIds = recorded;
    this.#filled = withValues(trace, run.Params.VariableValues, from && to ? { from, to } : undefined);
  }

  get startUrl(): string | undefined {
    return this.#filled.StartUrl;
  }

  get needsAnswer(): boolean {
    return this.#trace.NeedsAnswer === true;
  }

  /** Why a run should not begin with this trace. */
  whyUnusable(): string | undefined {
    const plain = (goal: string) => goal.trim().replace(/\s+/g, ' ').toLowerCase();
    const { Goal, Resume } = this.run.Params;
    if (Resume?.History) return 'A resumed run does not replay its trace.';
    const isSameGoal = plain(this.#filled.Goal ?? Goal) === plain(Goal);
    return this.missingValues ?? (isSameGoal ? undefined : 'The trace is of another goal, so it is not replayed.');
  }

  get missingValues(): string | undefined {
    const missing = this.#trace.Variables.filter((name) => !Object.hasOwn(this.run.Params.VariableValues, name));
    if (missing.length === 0) return undefined;
    return `The trace needs values for: ${missing.join(', ')}. Give them in VariableValues, or with --var.`;
  }

  async execute(): Promise<RunEnd> {
    const { run } = this;
    if (!run.browser.session)
      throw new RunError(
        'InvalidInput',
        "A replay finds elements by role and name, which takes Wheelhouse's own browser. Leave the adapter out.",
      );
    const report = (run.Replay = this.#report);
    await run.look();
    for (const [index, step] of this.#filled.Steps.entries()) {
      const miss = await this.#follow(this.#ids.fill(step), index);
      if (miss?.category === 'ConfirmationDenied')
        return this.#failure(`The replay stopped at step ${index + 1}.`, miss);
      if (miss)
        return this.#failure(`The replay diverged at step ${index + 1} (${report.Steps[index]?.Instruction}).`, miss);
    }
    report.AllStepsSucceeded = true;
    const unmet = await this.#unmet(this.#filled.GoalPostconditions);
    await run.look();
    if (unmet) return this.#failure('Every step was replayed, but the goal was not reached.', unmet);
    const healed = report.Healed > 0 ? `, ${report.Healed} of them healed` : '';
    const unanswered = this.needsAnswer ? ' Reading the answer takes a model.' : '';
    return {
      Status: 'Completed',
      Detail: `Replayed ${countOf(report.Steps.length, 'recorded step')}${healed}.${unanswered}`,
      Trace: this.#trace,
    };
  }

  #failure(summary: string, failure: RunError): RunEnd {
    const FailureReason = failure.category === 'ConfirmationDenied' ? 'Denied' : undefined;
    return {
      Status: 'Failed',
      Detail: `${summary} ${failure.message}`,
      Error: this.run.errorOf(failure),
      FailureReason,
    };
  }

  /** Returns why the step diverged, if it did. */
  async #follow(step: TraceStep, StepIndex: number): Promise<RunError | undefined> {
    const { run, parts } = this;
    const began = performance.now();
    const Instruction = run.Redact(this.#trace.Steps[StepIndex]?.Instruction || instructionFor(step.Action));
    const record = run.beginStep(run.view ?? (await run.look()), `Replay: ${Instruction}`);
    record.Replayed = true;
    let miss = await this.#attempt(step, record);
    let Outcome: ReplayStepResult['Outcome'] = miss ? 'diverged' : 'hit';
    if (
      miss &&
      run.Params.ReplayHeal !== 'off' &&
      miss.category !== 'ConfirmationDenied' &&
      step.Action.Method !== 'stop'
    ) {
      const failure = miss;
      const kind = failure instanceof MissingTarget ? 'target' : 'flow';
      const Heal = async () => kind === 'target' && !(miss = await this.#heal(step, StepIndex, record, failure));
      const divergence = { StepIndex, Step: step, Kind: kind, Detail: failure.message, Heal } as const;
      if (await unlessAborted(run.Signal, () => parts.healStep(divergence))) [miss, Outcome] = [undefined, 'healed'];
    }
    record.Error = miss && run.errorOf(miss);
    const Detail = record.Error?.Message ?? record.ActionResults[0]?.Summary ?? '';
    if (miss && record.ActionResults.length === 0) record.ControllerReasoning += ` (diverged: ${Detail})`;
    this.#report.Steps.push({ StepIndex, Instruction, Outcome, Detail });
    if (Outcome === 'healed')
      Object.assign(this.#report, { Tier: 'replay-with-heal', Healed: this.#report.Healed + 1 });
    if (miss) this.#report.Diverged++;
    parts.acted(record);
    await run.look();
    record.DurationMs = Math.round(performance.now() - began);
    await parts.completed(record);
    return miss;
  }

  async #attempt(step: TraceStep, record: StepRecord): Promise<RunError | undefined> {
    const UrlPattern = step.Precondition?.UrlPattern;
    const elsewhere = UrlPattern && (await this.#unmet([{ Kind: 'url', UrlPattern }]));
    if (elsewhere) return elsewhere;
    const elements: PageElement[] = [];
    for (const [, target] of this.#targetsOf(step)) {
      const found = await this.#eventually(() => this.#find(target));
      if (!found || !(await isWhereRecorded(this.run.browser, target, found)))
        return new MissingTarget('ElementNotFound', `The page has no ${describeTarget(target)} where it was recorded.`);
      elements.push(found);
    }
    return this.#perform(step, record, elements);
  }

  /** As the page is read: with this run's ids, and labels in place of secrets. */
  #targetsOf(step: TraceStep): [Slot, TraceTarget][] {
    return this.run.Redact(targetsOf(this.#ids.fill(step)));
  }

  async #find(target: TraceTarget): Promise<PageElement | undefined> {
    const { browser } = this.run;
    if (!target.Blank) return findRecorded(browser, target);
    const [there] = await browser.elements({ ...target.Offset });
    // A list may listen for clicks on its rows, so the spot must be in the recorded row, or in none.
    const Row = there?.Around ? undefined : there?.Row;
    return there?.Blank && withoutCounts(Row) === withoutCounts(target.Row) ? there : undefined;
  }

  /** What the step after a confirmation would press, so that the question can show it. */
  async #nextAction(): Promise<GoalAction | undefined> {
    const step = this.#filled.Steps[this.#report.Steps.length + 1];
    const Action = step && this.#ids.fill(step).Action;
    if (Action?.Method !== 'click' && Action?.Method !== 'keypress') return undefined;
    const target = step && this.#targetsOf(step)[0]?.[1];
    const aim = target && (await this.#aim(target, await this.#eventually(() => this.#find(target))));
    return target && !aim ? undefined : fromTraceAction(Action, aim);
  }

  /** A trace without a confirmation is its author's word, but not for an element that a healer has chosen. */
  async #perform(
    step: TraceStep,
    record: StepRecord,
    elements: PageElement[],
    isAsRecorded = true,
  ): Promise<RunError | undefined> {
    const { run } = this;
    const { Action, Postcondition: after = {} } = this.#ids.fill(step);
    if (Action.Method === 'stop') return new RunError('ActionFailed', 'The trace goes no further.');
    if (Action.Method === 'tool') {
      const call = await callTool(run, record, { toolName: Action.ToolName, arguments: Action.Input });
      if (!call.Success) return new RunError('ToolExecutionError', call.Error ?? '');
      const isSame = isDeepStrictEqual(JSON.parse(JSON.stringify(call.Output ?? null)), Action.Output ?? null);
      if (isSame) return undefined;
      return new RunError('ActionFailed', `${Action.ToolName} gave another result, on which later steps may depend.`);
    }
    const aims = await Promise.all(targetsOf(step).map(([, target], index) => this.#aim(target, elements[index])));
    if (aims.includes(undefined))
      return new RunError('ElementNotFound', 'The recorded point no longer lies on its element.');
    const href = elements[0]?.Href;
    if (href && after.UrlPattern) this.#ids.keepIfLinked(after.UrlPattern, href, this.#recordedIds);
    const before = run.browser.url;
    const standing = textsOf(run.view?.Lines ?? []);
    const action = fromTraceAction(Action, ...aims);
    const requested = run.Redact(toBrowserAction(action));
    record.ActionsRequested.push(requested);
    const isVouched = isAsRecorded && !this.#trace.Steps.some((other) => other.Action.Method === 'confirm');
    const next = action.Kind === 'confirm' ? await this.#nextAction() : undefined;
    const downloads = run.browser.downloads.size;
    const result = await takeAction(run, record, [action], {
      Action: requested,
      next,
      replay: isVouched ? 'vouched' : 'checked',
    });
    if (result.Category === 'ConfirmationDenied') return new RunError(result.Category, result.Summary ?? '');
    if (!result.Success && !step.MayFail) return errorOfResult(result); // When the step was recorded, its PDF was only saved, so the trace goes on from the page that gave it.
    if (!after.UrlPattern && run.browser.downloads.size > downloads && run.browser.url !== before) {
      const back = await run.browser.act({ Kind: 'back' });
      if (!back.success) await run.browser.act({ Kind: 'tabs', Action: 'close' });
    }

    const unmet = await this.#unmet(
      [
        ...(after.UrlPattern ? [{ Kind: 'url', UrlPattern: after.UrlPattern } as const] : []),
        ...(after.ExpectVisible ? [{ Kind: 'visible', Target: after.ExpectVisible } as const] : []),
      ],
      before,
    );
    return unmet ?? (after.Announces ? this.#unannounced(after.Announces, standing) : undefined);
  }

  async #unannounced(words: string, standing: string[]): Promise<RunError | undefined> {
    const news = async () => textsOf((await this.run.look()).Lines).filter((line) => !standing.includes(line));
    if (await this.#eventually(async () => this.#ids.hears(this.run.Redact(words), await news()))) return undefined;
    return new RunError('ElementNotFound', `The step was taken, but the page does not say "${words}".`);
  }

  async #aim({ Offset, Blank }: TraceTarget, element: PageElement | undefined): Promise<ActionTarget | undefined> {
    if (Blank) return Offset;
    if (!element || !Offset) return element && { Ref: element.Ref };
    const point = { X: Math.round(element.Box.X + Offset.X), Y: Math.round(element.Box.Y + Offset.Y) };
    const [there] = await this.run.browser.elements(point);
    return there?.Ref === element.Ref ? point : undefined;
  }

  async #heal(step: TraceStep, index: number, record: StepRecord, failure: RunError): Promise<RunError | undefined> {
    const elements: PageElement[] = [];
    const changes: [Slot, TraceTarget][] = [];
    let isAsRecorded = true;
    for (const [slot, target] of this.#targetsOf(step)) {
      const same = await this.#find(target);
      isAsRecorded &&= same !== undefined;
      const found = same ?? (await this.#askHealer(target, step));
      if (typeof found === 'string') return new RunError('ElementNotFound', `${failure.message} ${found}`.trim());
      elements.push(found);
      const recorded = targetsOf(this.#trace.Steps[index] ?? step).find(([other]) => other === slot)?.[1];
      const { Offset } = target;
      changes.push([
        slot,
        same ? { ...recorded, Selector: same.Selector } : { ...(await this.#describe(found)), Offset },
      ]);
    }
    const miss = await this.#perform(step, record, elements, isAsRecorded);
    if (miss) return miss;
    // In the result's trace, and in the caller's own object.
    for (const { Steps } of [this.#trace, this.given as Partial<ComputerUseTrace>]) {
      const action = Steps?.[index]?.Action;
      if (action) for (const [slot, target] of changes) Reflect.set(action, slot, JSON.parse(JSON.stringify(target)));
    }
    return undefined;
  }

  /** An element with another name or in another row is the recorded one only if a model or a subclass says so. */
  async #askHealer(recorded: TraceTarget, { Instruction }: TraceStep): Promise<PageElement | string> {
    const { browser, Params, Signal, Redact } = this.run;
    const doubt = 'Nothing else is certain to be the same.';
    if (Params.ReplayHeal === 'deterministic' || recorded.Blank) return doubt;
    const controls = await browser.elements({});
    const elements = controls.map((control, Index) => ({ ...control, Index }));
    const request = Redact({ instruction: Instruction, goal: this.#filled.Goal ?? Params.Goal, elements, recorded });
    try {
      const answer = await unlessAborted(Signal, () => this.parts.healTarget(request));
      return (answer.confidence >= MIN_CONFIDENCE && controls[answer.index ?? -1]) || doubt;
    } catch (error) {
      Signal.throwIfAborted();
      return `${doubt} ${messageOf(error)}`;
    }
  }

  /** A target for the element, in the trace's own version and with its variables. */
  async #describe(element: PageElement): Promise<TraceTarget> {
    const { Role, Name, Selector, Context } = element;
    const full = await targetOf(this.run.browser, element);
    const found = this.#trace.Version === 1 ? { Role, Name, Selector, Context, Repeated: full.Repeated } : full;
    const values = Object.entries(this.run.Params.VariableValues).filter(([name]) =>
      this.#trace.Variables.includes(name),
    );
    const { Variables: _used, ...target } = withVariables(found, Object.fromEntries(values));
    return target;
  }

  async #unmet(conditions: GoalPostcondition[], before?: string): Promise<RunError | undefined> {
    const { browser } = this.run;
    // The page is read with labels in place of what was typed into sensitive fields.
    for (const given of this.run.Redact(conditions)) {
      const condition = this.#ids.fill(given);
      if (condition.Kind === 'url') {
        if (await this.#eventually(() => this.#ids.matches(condition.UrlPattern, browser.url, before))) continue;
        return new RunError('ActionFailed', `The address is ${browser.url}, not ${condition.UrlPattern}`);
      }
      const wanted = condition.Kind === 'visible';
      if (await this.#eventually(async () => (await isVisible(browser, condition.Target)) === wanted)) continue;
      const verb = wanted ? 'does not show' : 'still shows';
      return new RunError('ElementNotFound', `The page ${verb} ${describeTarget(condition.Target)}.`);
    }
    return undefined;
  }

  async #eventually<T>(probe: () => T | Promise<T>): Promise<T> {
    const deadline = performance.now() + this.run.Params.BrowserConfig.ActionTimeoutMs;
    for (;;) {
      const began = performance.now();
      const answer = await probe();
      if (answer || began >= deadline) return answer;
      await pause(Math.max(POLL_MS, performance.now() - began), this.run.Signal);
    }
  }
}
