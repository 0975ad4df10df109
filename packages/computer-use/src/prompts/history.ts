import type { ActionResult } from '../adapters/base-adapter.ts';
import type { PromptRequest } from '../models/model-client.ts';
import { clip, section, type Variables } from '../models/templates.ts';
import type { StepRecord } from '../results.ts';
import type { RunContext } from '../run/run-context.ts';

const MAX_STEPS_TOLD = 40;
/** In characters: the last step is told in full, and older ones briefly. */
const LAST = { action: 20_000, tool: 20_000 };
const OLDER = { action: 300, tool: 2000 };

export interface StepPromptRequest extends PromptRequest {
  Goal: string;
  StepNumber: number;
  CurrentUrl: string;
}

/** Sends a prompt, and gives the model's text. */
export type Execute<Request> = (request: Request) => Promise<string>;

/** The variables that both prompts have. */
export function templateVariables(run: RunContext, stepNumber: number, url: string): Variables {
  const labels = run.Browser.labels.join(', ');
  const tools = run.Tools.GetToolDefinitions();
  return {
    goal: run.Redact(run.Params.Goal),
    stepNumber,
    maxSteps: run.LastStepNumber,
    url,
    judgeFeedback: run.LastVerdict?.Feedback ?? '',
    credentials: section('Labels that may be typed', labels),
    tools: section('Tools', tools.map((tool) => run.Redact(JSON.stringify(tool))).join('\n')),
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

export const describeResult = ({ Success, Detail, Summary, Brief, Error }: ActionResult, inFull: boolean): string =>
  Success ? (inFull ? Brief : Summary) || 'Done.' : `FAILED. ${Error ?? Detail}`;
