import { createHash } from 'node:crypto';
import { actions, describeTool, messageOf, unlessAborted, type ActionKind } from '@wheelhouse/base';
import { z } from 'zod';
import type { ActionResult } from '../adapters/base-adapter.ts';
import { parseBrowserAction, plainKinds, typeOf } from '../adapters/spec-actions.ts';
import type { PageView } from '../browser/run-browser.ts';
import { RunError } from '../errors.ts';
import type { JudgeContext, JudgeVerdictCache } from '../judging/judges.ts';
import { parseArguments } from '../models/conversation.ts';
import { promptOf, readJsonReply, type PromptRequest } from '../models/model-client.ts';
import { truncate, render, renderCustom, section, template, type Variables } from '../models/templates.ts';
import type { JudgeVerdict, StepRecord } from '../results.ts';
import type { RunContext } from '../run/run-context.ts';
import type { Controller, Decision } from '../run/step-loop.ts';
import type { ToolDefinition } from '../tools/custom-tools.ts';
import { normalizeUrl } from '../traces/addresses.ts';

const MAX_HISTORY_STEPS = 40;
/** In characters: the last step is told in full, and older ones briefly. */
const MAX_LAST_LENGTH = { action: 20_000, tool: 20_000 };
const MAX_OLDER_LENGTH = { action: 300, tool: 2000 };

interface StepPromptRequest extends PromptRequest {
  Goal: string;
  StepNumber: number;
  CurrentUrl: string;
}

/** Sends a prompt, and gives the model's text. */
type SendPrompt<Request> = (request: Request) => Promise<string>;

/** The variables that both prompts have. */
function templateVariables(run: RunContext, stepNumber: number, url: string): Variables {
  const labels = run.browser.labels.join(', ');
  const tools = run.Tools.GetToolDefinitions();
  return {
    goal: run.Redact(run.Params.Goal),
    stepNumber,
    maxSteps: run.lastStepNumber,
    url,
    judgeFeedback: run.LastVerdict?.Feedback ?? '',
    credentials: section('Labels that may be typed', labels),
    tools: section('Tools', tools.map((tool) => run.Redact(JSON.stringify(tool))).join('\n')),
  };
}

export function historyOf(steps: readonly StepRecord[]): string {
  const told = steps
    .slice(-MAX_HISTORY_STEPS)
    .map((step, index, { length }) => describeStep(step, index === length - 1));
  return [...(steps.length > MAX_HISTORY_STEPS ? ['(Earlier steps are left out.)'] : []), ...told].join('\n');
}

function describeStep(step: StepRecord, isLast: boolean): string {
  const max = isLast ? MAX_LAST_LENGTH : MAX_OLDER_LENGTH;
  const calls = step.ToolCalls.map(({ ToolName, Input, Output, Error }) => {
    const outcome = Error === undefined ? (JSON.stringify(Output) ?? 'nothing') : `FAILED. ${Error}`;
    return `- ${ToolName}(${truncate(JSON.stringify(Input) ?? '', 500)}) -> ${truncate(outcome, max.tool)}`;
  });
  const actions = step.ActionResults.map(
    (result) =>
      `- ${truncate(JSON.stringify(result.Action), 600)} -> ${truncate(describeResult(result, isLast), max.action)}`,
  );
  const unread = step.Error?.Category === 'LLMParseError' ? [`- FAILED. ${step.Error.Message}`] : [];
  return [`Step ${step.StepNumber}: ${truncate(step.ControllerReasoning, 600)}`, ...calls, ...actions, ...unread].join(
    '\n',
  );
}

export const describeResult = ({ Success, Detail, Summary, Brief, Error }: ActionResult, inFull: boolean): string =>
  Success ? (inFull ? Brief : Summary) || 'Done.' : `FAILED. ${Error ?? Detail}`;

export type JudgePromptRequest = StepPromptRequest;

type Situation = Omit<JudgeContext, 'AskModel'>;

/** Models also answer with lists and objects. */
const answerSchema = z
  .unknown()
  .transform((answer) => (typeof answer === 'string' ? answer.trim() : JSON.stringify(answer)) || undefined)
  .optional();

const verdictSchema = z.object({
  done: z.boolean(),
  impossible: z.boolean().default(false),
  confidence: z.number().min(0).max(100).default(0.5),
  reason: z.string().default(''),
  feedback: z.string().default(''),
  suggestedNextAction: z.string().optional(),
  answer: answerSchema,
  evidence: z.string().optional(),
});

/** The judge model's verdict. A reply that cannot be read is asked for once more, and then counts as "cannot tell". */
export async function askJudgeModel(
  run: RunContext,
  situation: Situation,
  execute: SendPrompt<JudgePromptRequest>,
  cache: JudgeVerdictCache | undefined,
): Promise<JudgeVerdict> {
  const key = cache && keyOf(run, situation);
  const cached = key && cache.Get(key);
  if (cached) return cached;
  const request = judgeRequest(run, situation);
  let complaint = '';
  for (let attempt = 0; attempt < 2; attempt++) {
    try {
      const reply = await unlessAborted(run.Signal, () => execute({ ...request, Prompt: request.Prompt + complaint }));
      const verdict = run.Redact(readVerdict(reply));
      if (key) cache.Set(key, verdict);
      return verdict;
    } catch (error) {
      const failure = RunError.from(error, 'LLMError');
      if (failure.category !== 'LLMParseError') throw failure;
      complaint = `\n\n${failure.message}`;
    }
  }
  return {
    Done: false,
    Confidence: 0,
    Reason: `The judge's reply could not be read. ${complaint.trim()}`,
    Feedback: '',
  };
}

function readVerdict(reply: string): JudgeVerdict {
  const { done, impossible, confidence, ...said } = readJsonReply(verdictSchema, reply);
  return {
    Done: done,
    Impossible: impossible && !done,
    Confidence: confidence > 1 ? confidence / 100 : confidence,
    Reason: said.reason,
    Feedback: said.feedback,
    SuggestedNextAction: said.suggestedNextAction,
    Answer: said.answer,
    Evidence: said.evidence,
  };
}

function judgeRequest(run: RunContext, situation: Situation): JudgePromptRequest {
  const { JudgePrompt, JudgeModel, ControllerModel, ValidationCriteria } = run.Params;
  const { Goal, StepNumber, CurrentUrl, CurrentScreenshot, Outline, Claim, Answer } = situation;
  const said = [
    Claim && (Claim === 'done' ? 'It asks for your verdict.' : 'It cannot go on.'),
    Answer && `Its answer: ${Answer}`,
    run.Memory && `Its notes: ${run.Memory}`,
  ];
  const criteria = run.Redact(ValidationCriteria).map((line) => `- ${line}`);
  const variables = {
    ...templateVariables(run, StepNumber, CurrentUrl),
    criteria: section('All of these must hold', criteria.join('\n')),
    history: section("The agent's steps", historyOf(situation.StepHistory)),
    claim: section('What the agent says', said.filter(Boolean).join('\n')),
    outline: Outline,
  };
  const text = JudgePrompt
    ? renderCustom(run.Redact(JudgePrompt), variables, ['goal', 'criteria', 'history', 'claim', 'outline'])
    : render(template('judge-step'), variables);
  return {
    ...promptOf(template('judge').trim(), text),
    Screenshots: CurrentScreenshot ? [CurrentScreenshot] : [],
    Model: JudgeModel ?? ControllerModel,
    Signal: run.Signal,
    Goal,
    StepNumber,
    CurrentUrl,
  };
}

/** The cache key: everything that a verdict depends on, other than how the page was reached. */
function keyOf({ Params, view }: RunContext, situation: Situation): string {
  const { Goal, CurrentUrl, CurrentScreenshot, Outline, Answer, StepHistory, Claim } = situation;
  const page = view?.Lines.length ? view.Lines.map((line) => ({ ...line, ref: undefined })) : Outline;
  const outputs = StepHistory.flatMap(({ ToolCalls }) => ToolCalls.map(({ Output }) => Output));
  const asked = [Goal, Params.ValidationCriteria, Params.JudgePrompt, Answer, Claim === 'stuck', outputs];
  return createHash('sha256')
    .update(JSON.stringify([asked, normalizeUrl(CurrentUrl), page]))
    .update(CurrentScreenshot)
    .digest('base64');
}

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
export function jsonController(run: RunContext, execute: SendPrompt<ControllerPromptRequest>): Controller {
  return async (stepNumber, view, signal) => {
    try {
      const request = controllerRequest(run, stepNumber, view, signal);
      return decisionIn(await unlessAborted(signal, () => execute(request)));
    } catch (error) {
      const failure = RunError.from(error, 'LLMError');
      if (failure.category !== 'LLMParseError') throw failure;
      return { reasoning: '', toolCalls: [], actions: [], parseError: failure.message };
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
    outlineActions: run.browser.session ? outlineActions() : '',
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
    MaxSteps: run.lastStepNumber,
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
    memory: memory && truncate(memory, MAX_MEMORY_LENGTH),
  };
  for (const [index, action] of actions.entries()) {
    try {
      decision.actions.push(parseBrowserAction(action));
    } catch (error) {
      return { ...decision, parseError: `Action ${index + 1} and any after it were not run. ${messageOf(error)}` };
    }
  }
  return decision;
}
