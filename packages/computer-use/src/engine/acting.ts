import { messageOf, unlessAborted, type ConfirmationAnswer } from '@wheelhouse/base';
import { dependsOnView, plainActions, type BrowserAction } from '../actions/browser-action.ts';
import { inPixels } from '../actions/coordinates.ts';
import type { ActionResult } from '../adapters/base-adapter.ts';
import { ControllerAdapter } from '../adapters/controller-adapter.ts';
import type { Decision } from '../controller/controller.ts';
import type { ToolCall, ToolCallRecord } from '../tools/custom-tools.ts';
import { Fault } from './faults.ts';
import type { Confirm } from './params.ts';
import type { StepRecord } from './results.ts';
import type { RunContext } from './run-context.ts';

/** Calls a decision's tools, then takes its actions until one fails or the page changes under the rest. */
export async function carryOut(run: RunContext, step: StepRecord, decision: Decision): Promise<void> {
  step.ActionsRequested = run.Redact(decision.actions);
  if (decision.flaw) step.Error = run.ErrorOf(new Fault('LLMParseError', decision.flaw));
  for (const call of decision.toolCalls) await callTool(run, step, call);
  let obstacle: string | undefined;
  let isNewView = false;
  for (const [index, action] of decision.actions.entries()) {
    if (isNewView && dependsOnView(action)) obstacle ??= 'Not run, because the page changed first. Look again.';
    // A key that the batch pressed would otherwise stay down through later steps.
    const result =
      obstacle && action.Type !== 'KeyUp'
        ? { Success: false, Error: obstacle }
        : await takeAction(run, step, inPixels(action, run.Browser.viewport));
    step.ActionResults.push({ ...result, Action: step.ActionsRequested[index] });
    if (!result.Success) obstacle ??= 'Not run, because an earlier action failed.';
    isNewView ||= result.NewView === true;
  }
}

export async function callTool(run: RunContext, step: StepRecord, call: ToolCall): Promise<ToolCallRecord> {
  const record = run.Redact(await run.Tools.ExecuteToolCall(call, run.Signal));
  run.Signal.throwIfAborted();
  step.ToolCalls.push(record);
  if (record.Success) run.Recorder.addToolCall(record, run.Browser.url);
  else step.Error ??= run.ErrorOf(new Fault('ToolExecutionError', `${record.ToolName} failed. ${record.Error}`));
  return record;
}

/** Takes one action, in pixels, and records it for a trace. */
export async function takeAction(run: RunContext, step: StepRecord, action: BrowserAction): Promise<ActionResult> {
  const began = performance.now();
  const results: ActionResult[] = [];
  for (const part of run.Browser.adapter instanceof ControllerAdapter ? [action] : plainActions(action)) {
    const result = await run.Recorder.record(run.Browser, part, () =>
      part.Type === 'RequestConfirmation'
        ? confirmation(run.Params.Confirm, run.Redact(part.Reason), run.Signal)
        : run.Browser.act(part),
    );
    results.push(result);
    if (result.Success) continue;
    step.Error ??= run.ErrorOf(new Fault(result.Category ?? 'ActionFailed', result.Error ?? 'The action failed.'));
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
): Promise<ActionResult> {
  const answer = await unlessAborted(signal, () => confirm?.(reason, signal)).catch(
    (error: unknown): ConfirmationAnswer => ({ Approved: false, Detail: `Asking failed: ${messageOf(error)}` }),
  );
  signal.throwIfAborted();
  const unexplained = { Approved: answer === true, Detail: confirm ? '' : 'There was nobody to ask.' };
  const { Approved, Detail } = answer && typeof answer === 'object' ? answer : unexplained;
  if (Approved) return { Success: true, Detail: 'Confirmation was approved. Go ahead.' };
  const Error = ['Confirmation was denied.', Detail, 'Do not take that step.'].filter(Boolean).join(' ');
  return { Success: false, Category: 'ConfirmationDenied', Error };
}
