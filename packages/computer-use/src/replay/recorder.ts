import type { ActionTarget, PageElement } from '@wheelhouse/base';
import type { BrowserAction } from '../actions/browser-action.ts';
import type { ActionResult } from '../adapters/base-adapter.ts';
import type { GuardedBrowser, PageView } from '../browser/guarded-browser.ts';
import type { ToolCallRecord } from '../tools/custom-tools.ts';
import { isSame, targetOf } from './matching.ts';
import { instructionFor } from './step-descriptions.ts';
import { recordUnaimed } from './trace-actions.ts';
import {
  TRACE_VERSION,
  type ComputerUseTrace,
  type GoalPostcondition,
  type TraceAction,
  type TraceStep,
  type TraceTarget,
} from './trace.ts';
import { normalizeUrl } from './url-patterns.ts';
import { withVariables } from './variables.ts';

/** A press anywhere on these does the same. */
const CONTROLS = /^(button|link|checkbox|radio|switch|tab|option|menuitem\w*|textbox|searchbox|combobox|treeitem)$/;
const ONLY_LABELS = /^(\{\{[^{}]*\}\})*$/;

/** A trace in the making. */
export interface Recording {
  StartUrl?: string;
  Steps: TraceStep[];
  /** What was typed into sensitive fields as it is, by the name of the variable that will stand for it. */
  Sensitive?: Record<string, string>;
}

/** Notes each action in terms that outlast the page. It gives up on a run that it could not describe in full. */
export class Recorder {
  recording: Recording | undefined = { Steps: [] };
  /** What the last action that changed the page brought up. */
  #news = '';

  startAt(url: string): void {
    if (this.recording && url !== 'about:blank') this.recording.StartUrl ??= url;
  }

  addToolCall({ ToolName, Input, Output }: ToolCallRecord, url: string): void {
    this.#add({ Method: 'tool', ToolName, Input, Output }, url, url);
  }

  async record(
    browser: GuardedBrowser,
    action: BrowserAction,
    act: () => Promise<ActionResult>,
  ): Promise<ActionResult> {
    if (!browser.session) this.recording = undefined;
    if (!this.recording) return act();
    const before = browser.url;
    const described = await this.#describe(browser, action);
    const result = await act().catch((error: unknown) => {
      // How much of it was done is not known.
      this.recording = undefined;
      throw error;
    });
    // A form that was filled in part keeps those parts.
    const isPartial = !result.Success && action.Type === 'Fill';
    if (!result.Success && !isPartial) return result;
    if (result.Success && described.includes(undefined)) this.recording = undefined;
    const actions = described.filter((part) => part !== undefined);
    for (const part of actions) this.#add(part, before, part === actions.at(-1) ? browser.url : before, isPartial);
    if (actions.some(({ Method }) => Method !== 'scroll' && Method !== 'wait')) this.#news = '';
    if (actions.length > 0) this.#news += `\n${result.Detail}`;
    return result;
  }

  finish(
    { Goal, VariableValues }: { Goal: string; VariableValues: Record<string, string> },
    browser: GuardedBrowser,
    view: PageView,
    evidence: string | undefined,
    needsAnswer: boolean,
  ): ComputerUseTrace | undefined {
    if (!this.recording || !browser.session) return undefined;
    const { StartUrl, Steps, Sensitive } = this.recording;
    const Name = signOfSuccess(view.Outline, evidence, this.#news);
    const GoalPostconditions: GoalPostcondition[] = [{ Kind: 'url', UrlPattern: normalizeUrl(view.Url) }];
    if (Name) GoalPostconditions.push({ Kind: 'visible', Target: { Name } });
    const head = { Version: TRACE_VERSION, Goal, StartUrl, RecordedAt: new Date().toISOString() } as const;
    const body = {
      Viewport: browser.viewport,
      Variables: [],
      NeedsAnswer: needsAnswer || undefined,
      Steps,
      GoalPostconditions,
    };
    const trace = withVariables({ ...head, ...body }, { ...Sensitive, ...VariableValues });
    return JSON.parse(JSON.stringify(trace)) as ComputerUseTrace;
  }

  #add(Action: TraceAction, before: string, after: string, mayFail = false): void {
    const [from, to] = [normalizeUrl(before), normalizeUrl(after)];
    this.recording?.Steps.push({
      Instruction: instructionFor(Action),
      Action,
      Precondition: Action.Method === 'navigate' ? undefined : { UrlPattern: from },
      Postcondition: to === from ? undefined : { UrlPattern: to },
      MayFail: mayFail || undefined,
    });
  }

  /** `undefined` stands for a part whose element could not be told. */
  async #describe(browser: GuardedBrowser, action: BrowserAction): Promise<(TraceAction | undefined)[]> {
    const find = (query: ActionTarget & { Focused?: boolean }, typed?: string | string[]) =>
      this.#target(browser, query, typed);
    switch (action.Type) {
      case 'Click': {
        const [Target, { Button, ClickCount, Modifiers }] = [await find(action), action];
        return [Target && { Method: 'click', Target, Button, ClickCount, Modifiers }];
      }
      case 'Hover': {
        const Target = await find(action);
        return [Target && { Method: 'hover', Target }];
      }
      case 'Type': {
        const Target = await find({ Ref: action.Ref, Selector: action.Selector, Focused: true }, action.Text);
        return [Target && { Method: 'type', Target, Text: action.Text }];
      }
      case 'Fill':
        return Promise.all(
          action.Fields.map(async ({ Ref, Selector, Label, Value }): Promise<TraceAction | undefined> => {
            const labelled = (Ref ?? Selector) ? undefined : await labelledField(browser, Label);
            const Target = await find({ Ref: Ref ?? labelled?.Ref, Selector }, Value);
            return Target && { Method: 'fill', Target, Value };
          }),
        );
      case 'Drag': {
        const Target = await find({ Ref: action.StartRef, X: action.StartX, Y: action.StartY });
        const To = await find({ Ref: action.EndRef, X: action.EndX, Y: action.EndY });
        return [Target && To && { Method: 'drag', Target, To }];
      }
      case 'Scroll': {
        const { Ref, Selector, X, Y, DeltaX, DeltaY } = action;
        const At = X === undefined || Y === undefined ? undefined : { X, Y };
        return [{ Method: 'scroll', Target: await find({ Ref, Selector }), At, DeltaX, DeltaY }];
      }
      case 'Wait':
        // The next step waits for its own element.
        return (action.Ref ?? action.Selector)
          ? []
          : [{ Method: 'wait', DurationMs: action.DurationMs, Text: action.Text }];
      default:
        return recordUnaimed(action);
    }
  }

  async #target(
    browser: GuardedBrowser,
    query: ActionTarget & { Focused?: boolean },
    typed?: string | string[],
  ): Promise<TraceTarget | undefined> {
    const { Ref, Selector, Text, X, Y, Focused } = query;
    const isNamed = Boolean(Ref ?? Selector ?? Text);
    if (!isNamed && X === undefined && !Focused) return undefined;
    const [element, other] = await browser.elements({ Ref, Selector, Text, X, Y, Focused });
    if (!element || other) return undefined;
    if (element.Sensitive && typeof typed === 'string' && !ONLY_LABELS.test(typed)) this.#keepOut(typed);
    const target = targetOf(element);
    if (element.Name && element.Selector.includes(':nth-of-type')) {
      const twins = (await browser.elements({ Text: element.Name })).filter((twin) => isSame(target, twin));
      if (twins.length > 1) target.Repeated = true;
    }
    if (isNamed || X === undefined || Y === undefined || CONTROLS.test(element.Role)) return target;
    return { ...target, Offset: { X: Math.round(X - element.Box.X), Y: Math.round(Y - element.Box.Y) } };
  }

  #keepOut(value: string): void {
    if (!this.recording) return;
    const known = Object.values((this.recording.Sensitive ??= {}));
    if (!known.includes(value)) this.recording.Sensitive[`secret${known.length + 1}`] = value;
  }
}

async function labelledField(browser: GuardedBrowser, label = ''): Promise<PageElement | undefined> {
  const [field, other] = (await browser.elements({})).filter((element) => isSame({ Name: label }, element));
  return other ? undefined : field;
}

/** The judge's words if the page shows them, or else the first lasting line that the last action brought up. */
function signOfSuccess(outline: string, evidence: string | undefined, news: string): string | undefined {
  const linesOf = (text: string) =>
    [...text.matchAll(/^[+~ ]*(?:(?:heading|status|alert) )?("(?:[^"\\]|\\.)*")/gm)].map(
      ([, quoted = '""']) => JSON.parse(quoted) as string,
    );
  const shown = linesOf(outline);
  if (evidence && shown.some((line) => line.includes(evidence))) return evidence;
  return linesOf(news).find((line) => shown.includes(line) && /^[^\d…]{4,80}$/.test(line));
}
