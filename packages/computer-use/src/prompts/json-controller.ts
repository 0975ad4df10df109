import { actions, describeTool, messageOf, unlessAborted, type ActionKind } from '@wheelhouse/base';
import { z } from 'zod';
import { parseBrowserAction, plainKinds, typeOf } from '../adapters/spec-actions.ts';
import { Fault } from '../faults.ts';
import { parseArguments } from '../models/conversation.ts';
import { readJsonReply } from '../models/json-reply.ts';
import { promptOf } from '../models/model-client.ts';
import { clip, render, renderCustom, section, template } from '../models/templates.ts';
import type { Decision } from '../run/acting.ts';
import type { PageView } from '../browser/run-browser.ts';
import type { RunContext } from '../run/run-context.ts';
import type { Controller } from '../run/step-loop.ts';
import type { ToolDefinition } from '../tools/custom-tools.ts';
import { historyOf, templateVariables, type Execute, type StepPromptRequest } from './history.ts';
import { answerSchema } from './model-verdict.ts';

const MAX_ACTIONS_IN_A_STEP = 100;
const MAX_MEMORY_LENGTH = 10_000;

export interface ControllerPromptRequest extends StepPromptRequest {
  MaxSteps: number;
  Outline: string;
  JudgeFeedback: string;
  Tools: ToolDefinition[];
}

const replySchema = z
  .object({
    reasoning: z.string().optional(),
    actions: z.array(z.unknown()).max(MAX_ACTIONS_IN_A_STEP).optional(),
    toolCalls: z
      .array(z.object({ toolName: z.string(), arguments: z.unknown().optional() }))
      .max(MAX_ACTIONS_IN_A_STEP)
      .optional(),
    requestJudgement: z.boolean().optional(),
    requestJudgment: z.boolean().optional(),
    giveUp: z.string().optional(),
    answer: answerSchema,
    memory: answerSchema,
  })
  .refine((reply) => Object.keys(reply).length > 0, 'expected "reasoning" and "actions"');

/** The controller that is told the whole situation at each step, and answers in JSON. */
export function jsonController(run: RunContext, execute: Execute<ControllerPromptRequest>): Controller {
  return async (stepNumber, view, signal) => {
    try {
      const request = controllerRequest(run, stepNumber, view, signal);
      return decisionIn(await unlessAborted(signal, () => execute(request)));
    } catch (error) {
      const fault = Fault.from(error, 'LLMError');
      if (fault.category !== 'LLMParseError') throw fault;
      return { reasoning: '', toolCalls: [], actions: [], flaw: fault.message };
    }
  };
}

function controllerRequest(
  run: RunContext,
  StepNumber: number,
  view: PageView,
  Signal: AbortSignal,
): ControllerPromptRequest {
  const { ControllerPrompt, ControllerModel, Goal, Resume } = run.Params;
  const verdict = run.LastVerdict;
  const advice = verdict && [verdict.Feedback || verdict.Reason, verdict.SuggestedNextAction].filter(Boolean).join(' ');
  const past = [
    section('Your steps so far', historyOf(run.Steps)),
    section('Your notes', run.Memory),
    section(
      `What happened after step ${Resume?.History?.Steps.length ?? 0}, while you were stopped`,
      run.Redact(Resume?.Note),
    ),
  ];
  const variables = {
    ...templateVariables(run, StepNumber, view.Url),
    history: past.filter(Boolean).join('\n\n'),
    feedback: section('Feedback from the last check', run.Redact(advice)),
    outline: view.Outline,
  };
  const instructions = render(template('controller'), {
    ...variables,
    outlineActions: run.Browser.session ? outlineActions() : '',
    safety: render(template('safety'), { confirmAction: 'RequestConfirmation' }),
  });
  const feedback = ControllerPrompt?.includes('judgeFeedback') ? [] : ['feedback'];
  const text = ControllerPrompt
    ? renderCustom(run.Redact(ControllerPrompt), variables, ['goal', 'credentials', 'history', ...feedback, 'outline'])
    : render(template('controller-step'), variables);
  return {
    ...promptOf(instructions, text),
    Screenshots: [...run.ScreenshotHistory],
    Model: ControllerModel,
    Signal,
    Goal: run.Redact(Goal),
    StepNumber,
    MaxSteps: run.LastStepNumber,
    CurrentUrl: view.Url,
    Outline: view.Outline,
    JudgeFeedback: verdict?.Feedback ?? '',
    Tools: run.Tools.GetToolDefinitions(),
  };
}

/** The prompts explain these in their own words. */
const EXPLAINED: ActionKind[] = ['navigate', 'fill', 'inspect', 'getPageText', 'dialog', 'tabs'];

/** Any other action is offered as its tool is. */
function outlineActions(): string {
  const lines = [template('outline-actions').trim()];
  for (const kind of plainKinds) {
    const [name] = actions[kind].tool ?? [];
    if (!name || EXPLAINED.includes(kind)) continue;
    const { Description, ParametersSchema } = describeTool(name);
    lines.push(
      `{"Type": "${typeOf(kind)}"}: ${Description} Its fields: ${JSON.stringify(ParametersSchema.properties)}`,
    );
  }
  return lines.join('\n');
}

function decisionIn(text: string): Decision {
  const { reasoning = '', actions = [], toolCalls = [], answer, memory, ...reply } = readJsonReply(replySchema, text);
  const giveUp = reply.giveUp === 'false' ? undefined : reply.giveUp;
  const decision: Decision = {
    reasoning: [reasoning, giveUp].filter(Boolean).join(' '),
    toolCalls: toolCalls.map(({ toolName, arguments: given }) => ({
      toolName,
      arguments: typeof given === 'string' ? parseArguments(given) : (given ?? {}),
    })),
    actions: [],
    claim: giveUp ? 'stuck' : (reply.requestJudgement ?? reply.requestJudgment) ? 'done' : undefined,
    answer,
    memory: memory && clip(memory, MAX_MEMORY_LENGTH),
  };
  for (const [index, action] of actions.entries()) {
    try {
      decision.actions.push(parseBrowserAction(action));
    } catch (error) {
      return { ...decision, flaw: `Action ${index + 1} and any after it were not run. ${messageOf(error)}` };
    }
  }
  return decision;
}
