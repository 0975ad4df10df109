import {
  describeControl,
  isReadAction,
  maskData,
  needsApproval,
  type OutlineLine,
  type PageControl,
} from '@wheelhouse/base';
import {
  ControllerAdapter,
  errorOfResult,
  resultOf,
  type ActionResult,
  type RunReport,
} from '../adapters/base-adapter.ts';
import { translateAction, type BrowserAction, type GoalAction } from '../adapters/spec-actions.ts';
import type { GateOptions, PageView } from '../browser/run-browser.ts';
import { RunError } from '../errors.ts';
import type { StepRecord } from '../results.ts';
import type { ToolCall, ToolCallRecord } from '../tools/custom-tools.ts';
import { textsOf } from '../traces/answers.ts';
import { RunContext } from './run-context.ts';

/** What to do in one step. */
export interface Decision {
  reasoning: string;
  toolCalls: ToolCall[];
  /** As the controller gave them. */
  actions: BrowserAction[];
  /** Why the reply, or what followed `actions` in it, could not be read. */
  parseError?: string;
  /** The goal is reached, or will be once the actions have run. */
  claimsDone?: boolean;
  /** Why the goal cannot be reached. */
  giveUp?: string;
  /** For the goal's user. */
  question?: string;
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

const MAX_GLIMPSES = 10;

/**
 * Calls a decision's tools, then takes its actions until one fails or the page changes under the rest. Returns the
 * lines that they brought up.
 */
export async function executeDecision(run: RunContext, step: StepRecord, decision: Decision): Promise<OutlineLine[]> {
  step.ActionsRequested = run.Redact(decision.actions);
  if (decision.parseError) step.Error = run.errorOf(new RunError('LLMParseError', decision.parseError));
  for (const call of decision.toolCalls) await callTool(run, step, call);
  const translate = (action: BrowserAction) =>
    translateAction(action, run.browser.viewport, run.browser.adapter instanceof ControllerAdapter);
  const news: OutlineLine[] = [];
  let obstacle: string | undefined;
  let isNewView = false;
  for (const [index, requested] of decision.actions.entries()) {
    const parts = translate(requested);
    const Action = step.ActionsRequested[index];
    if (isNewView && parts.some(dependsOnView)) obstacle ??= 'Not run, because the page changed first. Look again.';
    // A key that the batch pressed would otherwise stay down through later steps.
    if (obstacle && !parts.every(isKeyUp)) {
      step.ActionResults.push({ Success: false, Error: obstacle, Action });
      continue;
    }
    const following = requested.Type === 'RequestConfirmation' ? decision.actions.slice(index + 1) : [];
    const next = following.flatMap(translate).find(({ Kind }) => Kind === 'click' || Kind === 'key');
    const result = await takeAction(run, step, parts, { Action, next, onLines: (lines) => news.push(...lines) });
    if (!result.Success) obstacle ??= 'Not run, because an earlier action failed.';
    isNewView ||= result.NewView === true;
  }
  run.redactSteps();
  return news;
}

/** Keeps what came up and went again, or came up out of view. The next outline has the rest. */
export function noteGlimpses(step: StepRecord, news: OutlineLine[], now: PageView): void {
  const shown = new Set(textsOf(now.Lines));
  const missed = [...new Set(textsOf(news))].filter((text) => !shown.has(text));
  if (missed.length > 0) step.Glimpsed = missed.slice(-MAX_GLIMPSES);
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

/** What the history says of an action during which the run stopped, by how far it had got. */
const UNFINISHED = {
  begun: 'The run stopped during it, so it may or may not have been done. Check the page before you repeat it.',
  asking: 'The run stopped while a person was being asked, so it was not done.',
  sent: 'It WAS carried out, and the run stopped before its outcome was known. Do not repeat it: check the page.',
};

export interface ActionSetting {
  /** As the history shows it. */
  Action: BrowserAction | undefined;
  /** What a request for confirmation is likely to be about. */
  next?: GoalAction;
  /** It comes from a trace. One whose author saw no need for confirmation is `vouched` for. */
  replay?: 'checked' | 'vouched';
  onLines?: (lines: OutlineLine[]) => void;
}

/** Takes the actions that one request comes to, and records them for a trace. It is in the history from its start. */
export async function takeAction(
  run: RunContext,
  step: StepRecord,
  parts: GoalAction[],
  { Action, next, replay, onLines }: ActionSetting,
): Promise<ActionResult> {
  const began = performance.now();
  const pending = { Success: false, Unfinished: true, Error: UNFINISHED.begun, Action };
  const place = step.ActionResults.push(pending) - 1;
  const AsksApproval = needsApproval(run.Params.Approvals, { AsksApproval: replay !== 'vouched' });
  const take = async (part: GoalAction): Promise<RunReport> => {
    if (part.Kind === 'confirm') {
      pending.Error = UNFINISHED.asking;
      const Next = next?.Kind === 'confirm' ? undefined : next;
      return run.browser.confirm(run.Redact(part.Reason), { AsksApproval, Next, Recorded: replay !== undefined });
    }
    let asked: PageControl | undefined;
    const OnGate: GateOptions['OnGate'] = (stage, control) => {
      pending.Error = UNFINISHED[stage];
      if (stage === 'asking') asked = control;
      else run.Committed.push(describeControl(control));
    };
    const report = await run.browser.act(part, { AsksApproval, OnGate });
    return { ...report, asked };
  };
  const results: ActionResult[] = [];
  for (const part of parts) {
    const report = await run.recorder.record(run.browser, part, () => take(part));
    if (report.view?.kind === 'changes') onLines?.(report.view.lines.filter(({ change }) => change));
    // A plain look adds nothing to the next outline.
    const isNews = isReading(part) && (part.Kind !== 'inspect' || Boolean(part.Find ?? part.Cursor));
    const result = resultOf(report, isNews, run.Redact);
    results.push(result);
    if (result.Success) continue;
    step.Error ??= run.errorOf(errorOfResult(result));
    break;
  }
  const NewView = results.some((result) => result.NewView);
  const DurationMs = Math.round(performance.now() - began);
  return (step.ActionResults[place] = { Success: true, ...results.at(-1), NewView, DurationMs, Action });
}
