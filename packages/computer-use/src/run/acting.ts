/** What to do in one step. */
export interface Decision {
  reasoning: string;
  toolCalls: ToolCall[];
  /** As the controller gave them. */
  actions: BrowserAction[];
  /** Why the reply, or what followed `actions` in it, could not be read. */
  flaw?: string;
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

import { isReadAction, maskData, messageOf, reportOf, unlessAborted, type ConfirmationAnswer } from '@wheelhouse/base';
import { faultOfResult, resultOf, type ActionResult, type RunReport } from '../adapters/base-adapter.ts';
import { ControllerAdapter } from '../adapters/controller-adapter.ts';
import { translateAction, type BrowserAction, type GoalAction } from '../adapters/spec-actions.ts';
import { Fault } from '../faults.ts';
import type { StepRecord } from '../results.ts';
import type { ToolCall, ToolCallRecord } from '../tools/custom-tools.ts';
import type { Confirm } from './params.ts';
import type { RunContext } from './run-context.ts';

/** Calls a decision's tools, then takes its actions until one fails or the page changes under the rest. */
export async function carryOut(run: RunContext, step: StepRecord, decision: Decision): Promise<void> {
  step.ActionsRequested = run.Redact(decision.actions);
  if (decision.flaw) step.Error = run.ErrorOf(new Fault('LLMParseError', decision.flaw));
  for (const call of decision.toolCalls) await callTool(run, step, call);
  let obstacle: string | undefined;
  let isNewView = false;
  for (const [index, requested] of decision.actions.entries()) {
    const parts = translateAction(requested, run.Browser.viewport, run.Browser.adapter instanceof ControllerAdapter);
    if (isNewView && parts.some(dependsOnView)) obstacle ??= 'Not run, because the page changed first. Look again.';
    // A key that the batch pressed would otherwise stay down through later steps.
    const result =
      obstacle && !parts.every(isKeyUp) ? { Success: false, Error: obstacle } : await takeAction(run, step, parts);
    step.ActionResults.push({ ...result, Action: step.ActionsRequested[index] });
    if (!result.Success) obstacle ??= 'Not run, because an earlier action failed.';
    isNewView ||= result.NewView === true;
  }
  run.RedactSteps();
}

export async function callTool(run: RunContext, step: StepRecord, call: ToolCall): Promise<ToolCallRecord> {
  const { Input, Output, ...made } = await run.Tools.ExecuteToolCall(call, run.Signal);
  const record = { ...run.Redact(made), ...(maskData({ Input, Output }, run.Redact) as { Input: unknown }) };
  run.Signal.throwIfAborted();
  step.ToolCalls.push(record);
  if (record.Success) run.Recorder.addToolCall(record, run.Browser.url);
  else step.Error ??= run.ErrorOf(new Fault('ToolExecutionError', `${record.ToolName} failed. ${record.Error}`));
  return record;
}

/** Takes the actions that one request comes to, and records them for a trace. */
export async function takeAction(run: RunContext, step: StepRecord, parts: GoalAction[]): Promise<ActionResult> {
  const began = performance.now();
  const results: ActionResult[] = [];
  for (const part of parts) {
    const report = await run.Recorder.record(run.Browser, part, () =>
      part.Kind === 'confirm'
        ? confirmation(run.Params.Confirm, run.Redact(part.Reason), run.Signal)
        : run.Browser.act(part),
    );
    const result = resultOf(report, isReading(part), run.Redact);
    results.push(result);
    if (result.Success) continue;
    step.Error ??= run.ErrorOf(faultOfResult(result));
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
