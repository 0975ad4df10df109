import { createHash } from 'node:crypto';
import { unlessAborted } from '@wheelhouse/base';
import { z } from 'zod';
import { Fault } from '../faults.ts';
import type { JudgeContext, JudgeVerdictCache } from '../judging/judges.ts';
import { readJsonReply } from '../models/json-reply.ts';
import { promptOf } from '../models/model-client.ts';
import { render, renderCustom, section, template } from '../models/templates.ts';
import type { JudgeVerdict } from '../results.ts';
import type { RunContext } from '../run/run-context.ts';
import { normalizeUrl } from '../traces/url-patterns.ts';
import { historyOf, templateVariables, type Execute, type StepPromptRequest } from './history.ts';

export type JudgePromptRequest = StepPromptRequest;

type Situation = Omit<JudgeContext, 'AskModel'>;

/** Models also answer with lists and objects. */
export const answerSchema = z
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
  execute: Execute<JudgePromptRequest>,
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
      const fault = Fault.from(error, 'LLMError');
      if (fault.category !== 'LLMParseError') throw fault;
      complaint = `\n\n${fault.message}`;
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

/** Everything that a verdict rests on, other than the route by which the page was reached. */
function keyOf({ Params, View }: RunContext, situation: Situation): string {
  const { Goal, CurrentUrl, CurrentScreenshot, Outline, Answer, StepHistory, Claim } = situation;
  const page = View?.Lines.length ? View.Lines.map((line) => ({ ...line, ref: undefined })) : Outline;
  const outputs = StepHistory.flatMap(({ ToolCalls }) => ToolCalls.map(({ Output }) => Output));
  const asked = [Goal, Params.ValidationCriteria, Params.JudgePrompt, Answer, Claim === 'stuck', outputs];
  return createHash('sha256')
    .update(JSON.stringify([asked, normalizeUrl(CurrentUrl), page]))
    .update(CurrentScreenshot)
    .digest('base64');
}
