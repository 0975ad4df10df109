import { createHash } from 'node:crypto';
import { unlessAborted } from '@wheelhouse/base';
import { z } from 'zod';
import { RunError } from '../errors.ts';
import { JudgeVerdictCache, type JudgeContext } from '../judging/judges.ts';
import { promptOf, readJsonReply } from '../models/model-client.ts';
import { render, renderCustom, section, template } from '../models/templates.ts';
import type { JudgeVerdict } from '../results.ts';
import { RunContext } from '../run/run-context.ts';
import { normalizeUrl } from '../traces/addresses.ts';
import { evidenceFor, historyOf } from './history.ts';
import { answerSchema, templateVariables, today, type SendPrompt, type StepPromptRequest } from './step-prompt.ts';

export type JudgePromptRequest = StepPromptRequest;

type Situation = Omit<JudgeContext, 'AskModel'>;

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
    Claim && 'It asks for your verdict.',
    Answer && `Its answer: ${Answer}`,
    run.Memory && `Its notes: ${run.Memory}`,
  ];
  const criteria = run.Redact(ValidationCriteria).map((line) => `- ${line}`);
  const variables = {
    ...templateVariables(run, StepNumber, CurrentUrl),
    criteria: section('All of these must hold', criteria.join('\n')),
    history: section("The agent's steps", historyOf(run, situation.StepHistory).join('\n')),
    evidence: section('What earlier pages showed', Answer && evidenceFor(run, Answer)),
    claim: section('What the agent says', said.filter(Boolean).join('\n')),
    outline: Outline,
  };
  const text = JudgePrompt
    ? renderCustom(run.Redact(JudgePrompt), variables, [
        'goal',
        'today',
        'criteria',
        'history',
        'downloads',
        'evidence',
        'claim',
        'outline',
      ])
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
function keyOf(run: RunContext, situation: Situation): string {
  const { Params, view, interruptions, browser } = run;
  const { Goal, CurrentUrl, CurrentScreenshot, Outline, Answer, StepHistory } = situation;
  const page = view?.Lines.length ? view.Lines.map((line) => ({ ...line, ref: undefined })) : Outline;
  const outputs = StepHistory.flatMap(({ ToolCalls }) => ToolCalls.map(({ Output }) => Output));
  const learnt = [
    StepHistory.flatMap(({ Asked }) => Asked ?? []),
    interruptions,
    [...browser.downloads.values()],
    Answer && evidenceFor(run, Answer),
  ];
  const asked = [Goal, Params.ValidationCriteria, Params.JudgePrompt, Answer, outputs, learnt, today()];
  return createHash('sha256')
    .update(JSON.stringify([asked, normalizeUrl(CurrentUrl), page]))
    .update(CurrentScreenshot)
    .digest('base64');
}
