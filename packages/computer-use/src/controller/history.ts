import { isReading } from '../actions/browser-action.ts';
import type { ActionResult } from '../adapters/base-adapter.ts';
import type { StepRecord } from '../engine/results.ts';
import type { RunContext } from '../engine/run-context.ts';
import { clip, section, type Variables } from '../prompts/templates.ts';

const MAX_STEPS_TOLD = 40;
/** In characters: the last step is told in full, and older ones briefly. */
const LAST = { action: 20_000, tool: 20_000 };
const OLDER = { action: 300, tool: 2000 };

/** The variables that both prompts have. */
export function templateVariables(run: RunContext, stepNumber: number, url: string): Variables {
  const labels = run.Browser.labels.join(', ');
  const tools = run.Tools.GetToolDefinitions();
  return {
    goal: run.Params.Goal,
    stepNumber,
    maxSteps: run.LastStepNumber,
    url,
    judgeFeedback: run.LastVerdict?.Feedback ?? '',
    credentials: section('Labels that may be typed', labels),
    tools: section('Tools', tools.map((tool) => JSON.stringify(tool)).join('\n')),
  };
}

export function historyOf(steps: readonly StepRecord[]): string {
  const told = steps.slice(-MAX_STEPS_TOLD).map((step, index, { length }) => describeStep(step, index === length - 1));
  return [...(steps.length > MAX_STEPS_TOLD ? ['(Earlier steps are left out.)'] : []), ...told].join('\n');
}

function describeStep(step: StepRecord, isLast: boolean): string {
  const most = isLast ? LAST : OLDER;
  const calls = step.ToolCalls.map(({ ToolName, Input, Output, Error }) => {
    const outcome = Error === undefined ? (JSON.stringify(Output) ?? 'nothing') : `FAILED. ${Error}`;
    return `- ${ToolName}(${clip(JSON.stringify(Input) ?? '', 500)}) -> ${clip(outcome, most.tool)}`;
  });
  const actions = step.ActionResults.map(
    (result) => `- ${clip(JSON.stringify(result.Action), 600)} -> ${clip(describeResult(result, isLast), most.action)}`,
  );
  const unread = step.Error?.Category === 'LLMParseError' ? [`- FAILED. ${step.Error.Message}`] : [];
  return [`Step ${step.StepNumber}: ${clip(step.ControllerReasoning, 600)}`, ...calls, ...actions, ...unread].join(
    '\n',
  );
}

export function describeResult({ Success, Action, Detail = '', Error }: ActionResult, inFull: boolean): string {
  if (!Success) return `FAILED. ${Error ?? Detail}`;
  if (Action && isReading(Action) && inFull) return Detail;
  // A whole outline would repeat the one that follows.
  return Detail.split(inFull ? '\nPage: ' : '\n', 1)[0] || 'Done.';
}
