import {
  describeControl,
  isAlike,
  isReadAction,
  looseName,
  type ActionTarget,
  type FillField,
  type OutlineLine,
  type PageElement,
} from '@wheelhouse/base';
import { succeeded, type RunReport } from '../adapters/base-adapter.ts';
import type { GoalAction } from '../adapters/spec-actions.ts';
import type { ElementQuery, PageView, RunBrowser } from '../browser/run-browser.ts';
import type { ToolCallRecord } from '../tools/custom-tools.ts';
import { normalizeUrl } from './addresses.ts';
import { Answers, textsOf } from './answers.ts';
import { withoutFalseStarts } from './attempts.ts';
import { withoutDerived } from './derived.ts';
import { typedBy, type DraftStep } from './draft.ts';
import { withPlaceholders } from './generated.ts';
import { targetOf } from './matching.ts';
import { markRunTimes } from './run-times.ts';
import {
  TRACE_VERSION,
  aimsByText,
  instructionFor,
  toTraceAction,
  type ComputerUseTrace,
  type GoalPostcondition,
  type TraceAction,
  type TraceTarget,
} from './trace.ts';
import { withVariables } from './variables.ts';

/** For these roles it does not matter where the click lands, so no offset is recorded. */
const CONTROLS = /^(button|link|checkbox|radio|switch|tab|option|menuitem\w*|textbox|searchbox|combobox|treeitem)$/;

/** A trace that is still being recorded. */
export interface DraftTrace {
  StartUrl?: string;
  Steps: DraftStep[];
  /** What was typed into sensitive fields as it is, by the name of the variable that will stand for it. */
  Sensitive?: Record<string, string>;
}

/** Records each action as a trace step. If one cannot be recorded, the run gives no trace. */
export class TraceRecorder {
  draft: DraftTrace | undefined = { Steps: [] };
  readonly answers = new Answers();
  /** The outline lines that appeared after the last action that changed the page. */
  #newLines: OutlineLine[] = [];
  /** The address of each target that is a link. */
  readonly #links = new WeakMap<TraceTarget, string>();

  /** For a run's history, which must not hold what was typed into sensitive fields. */
  get resumable(): DraftTrace | undefined {
    return this.draft?.Sensitive ? undefined : this.draft;
  }

  startAt(url: string): void {
    if (this.draft && url !== 'about:blank') this.draft.StartUrl ??= url;
  }

  addToolCall({ ToolName, Input, Output }: ToolCallRecord, url: string): void {
    this.#add({ Method: 'tool', ToolName, Input, Output }, url, url);
  }

  /** A replay goes no further than this. */
  stop(Reason: string, url: string): void {
    this.#add({ Method: 'stop', Reason }, url, url);
  }

  async record(browser: RunBrowser, action: GoalAction, act: () => Promise<RunReport>): Promise<RunReport> {
    if (!browser.session) this.draft = undefined;
    if (!this.draft) return act();
    const before = browser.url;
    const described = await this.#describe(browser, action);
    const result = await act().catch((error: unknown) => {
      // How much of it was done is not known.
      this.draft = undefined;
      throw error;
    });
    // A form that was filled in part keeps those parts.
    const isPartial = !succeeded(result) && action.Kind === 'fill';
    if (!succeeded(result) && !isPartial) return result;
    if (succeeded(result) && described.includes(undefined)) this.draft = undefined;
    const actions = described.filter((part) => part !== undefined);
    // A value may prove sensitive only once it is whole, by its checksum.
    for (const typed of actions.flatMap((part) =>
      part.Method === 'type' ? part.Text : part.Method === 'fill' ? part.Value : [],
    )) {
      const masked = browser.session?.Redact(typed) ?? typed;
      if (masked !== typed && !browser.labels.some((label) => masked.includes(label))) this.#markSensitive(typed);
    }
    // A replay has to ask wherever the recording did.
    if (result.asked)
      this.#add(toTraceAction({ Kind: 'confirm', Reason: `Press ${describeControl(result.asked)}?` }), before, before);
    for (const part of actions) {
      const step = this.#add(part, before, part === actions.at(-1) ? browser.url : before, isPartial);
      step.Observed = { ...this.answers.to(step, result), Href: part.Target && this.#links.get(part.Target) };
    }
    if (actions.some(({ Method }) => Method !== 'scroll' && Method !== 'wait')) this.#newLines = [];
    if (actions.length > 0) this.#newLines.push(...(result.view?.lines ?? []));
    return result;
  }

  finish(
    { Goal, VariableValues }: { Goal: string; VariableValues: Record<string, string> },
    browser: RunBrowser,
    view: PageView,
    evidence: string | undefined,
    needsAnswer: boolean,
  ): ComputerUseTrace | undefined {
    if (!this.draft || !browser.session) return undefined;
    const { StartUrl, Steps, Sensitive } = this.draft;
    const Name = successText(view.Lines, evidence, this.#newLines);
    const GoalPostconditions: GoalPostcondition[] = [{ Kind: 'url', UrlPattern: normalizeUrl(view.Url) }];
    if (Name) GoalPostconditions.push({ Kind: 'visible', Target: { Name } });
    const head = { Version: TRACE_VERSION, Goal, StartUrl, RecordedAt: new Date().toISOString() } as const;
    const body = { Viewport: browser.viewport, Variables: [], NeedsAnswer: needsAnswer || undefined };
    const stop = Steps.findIndex(({ Action }) => Action.Method === 'stop');
    const run = {
      ...head,
      ...body,
      Steps: withoutFalseStarts(stop < 0 ? Steps : Steps.slice(0, stop + 1)),
      GoalPostconditions,
    };
    const learnt = withPlaceholders(withoutDerived(run, VariableValues)).trace;
    // A replay never gets past a stop, so it has no outcome to check.
    if (learnt.Steps.at(-1)?.Action.Method === 'stop') learnt.GoalPostconditions = [];
    const kept = learnt.Steps.map(({ Observed: _observed, ...step }) => ({ ...step, Instruction: '' }));
    const trace = withVariables({ ...learnt, Steps: kept }, { ...Sensitive, ...VariableValues });
    // Written last, so that no variable is looked for in our own words.
    for (const step of trace.Steps) step.Instruction = instructionFor(step.Action);
    return JSON.parse(JSON.stringify(trace)) as ComputerUseTrace;
  }

  #add(Action: TraceAction, before: string, after: string, mayFail = false): DraftStep {
    const [from, to] = [normalizeUrl(before), normalizeUrl(after)];
    const step = {
      Instruction: instructionFor(Action),
      Action,
      Precondition: Action.Method === 'navigate' ? undefined : { UrlPattern: from },
      Postcondition: to === from ? undefined : { UrlPattern: to },
      MayFail: mayFail || undefined,
    };
    this.draft?.Steps.push(step);
    return step;
  }

  /** `undefined` stands for a part whose element could not be told. */
  async #describe(browser: RunBrowser, action: GoalAction): Promise<(TraceAction | undefined)[]> {
    if (action.Kind === 'confirm') return [toTraceAction(action)];
    // The next step waits for its own element.
    if (isReadAction(action) || (action.Kind === 'wait' && (action.Ref ?? action.Selector))) return [];
    if (action.Kind === 'fill') {
      return Promise.all(
        action.Fields.map(async (field) => {
          const labelled = (field.Ref ?? field.Selector) ? undefined : await labelledField(browser, field.Label);
          const target = await this.#target(browser, labelled ? { Ref: labelled.Ref } : field, field.Value);
          return target && toTraceAction({ Kind: 'fill', Fields: [field] }, target);
        }),
      );
    }
    if (action.Kind === 'drag') {
      const [from, to] = [await this.#target(browser, action.From), await this.#target(browser, action.To)];
      return [from && to && toTraceAction(action, from, to)];
    }
    const { Ref, Selector, Text, X, Y } = action as ActionTarget;
    const types = action.Kind === 'type';
    const query =
      action.Kind === 'scroll'
        ? { Ref, Selector }
        : { Ref, Selector, X, Y, ...(aimsByText(action) && { Text }), ...(types && { Focused: true }) };
    const target = await this.#target(browser, query, types ? Text : undefined);
    const needsTarget = action.Kind !== 'scroll' && Object.values(query).some((value) => value !== undefined);
    return [needsTarget && !target ? undefined : toTraceAction(action, target)];
  }

  async #target(
    browser: RunBrowser,
    query: ElementQuery,
    typed?: FillField['Value'],
  ): Promise<TraceTarget | undefined> {
    const { Ref, Selector, Text, X, Y, Focused } = query;
    const isNamed = Boolean(Ref ?? Selector ?? Text);
    if (!isNamed && X === undefined && !Focused) return undefined;
    const [element, other] = await browser.elements({ Ref, Selector, Text, X, Y, Focused });
    if (!element || other) return undefined;
    if (element.Sensitive && typeof typed === 'string' && !isLabelled(browser, typed)) this.#markSensitive(typed);
    if (element.Blank && !Focused && X !== undefined && Y !== undefined)
      return { Blank: true, Offset: { X, Y }, Row: element.Around ? undefined : element.Row };
    const entered = this.draft?.Steps.flatMap(({ Action }) => typedBy(Action)) ?? [];
    const target = markRunTimes(await targetOf(browser, element), entered);
    if (element.Href) this.#links.set(target, element.Href);
    if (isNamed || X === undefined || Y === undefined || CONTROLS.test(element.Role)) return target;
    return Object.assign(target, { Offset: { X: Math.round(X - element.Box.X), Y: Math.round(Y - element.Box.Y) } });
  }

  #markSensitive(value: string): void {
    if (!this.draft) return;
    const known = Object.values((this.draft.Sensitive ??= {}));
    if (!known.includes(value)) this.draft.Sensitive[`secret${known.length + 1}`] = value;
  }
}

/** Whether it is made of labels that a later run's `Context` can fill in again. */
const isLabelled = ({ labels }: RunBrowser, typed: string) =>
  [...typed.matchAll(/\{\{\s*([^{}]*?)\s*\}\}|[^]/g)].every(
    ([, label]) => label && labels.some((known) => looseName(known) === looseName(`{{${label}}}`)),
  );

async function labelledField(browser: RunBrowser, label = ''): Promise<PageElement | undefined> {
  const [field, other] = (await browser.elements({})).filter((element) => isAlike({ Name: label }, element));
  return other ? undefined : field;
}

/** Text for a replay to check: the judge's evidence if the page shows it, or else the first new line without digits. */
function successText(outline: OutlineLine[], evidence: string | undefined, news: OutlineLine[]): string | undefined {
  const shown = textsOf(outline);
  if (evidence && shown.some((line) => line.includes(evidence))) return evidence;
  return textsOf(news).find((line) => shown.includes(line) && /^[^\d…]{4,80}$/.test(line));
}
