import { quote, shortUrl } from '@wheelhouse/base';
import type { ActionResult } from '../adapters/base-adapter.ts';
import type { BrowserAction } from '../adapters/spec-actions.ts';
import { statementsOf } from '../browser/run-browser.ts';
import { truncate } from '../models/templates.ts';
import type { StepRecord } from '../results.ts';
import { RunContext } from '../run/run-context.ts';

// A run's steps in words. A step reads the same in every later prompt, so that a provider's cache can hold it.

/** Old steps are dropped many at a time, since each drop empties the cache. */
const MAX_HISTORY_STEPS = 40;
const STEPS_DROPPED = 15;
/** In characters. What was read is kept whole, newest first, as far as the total allows. */
const MAX_RESULT_LENGTH = 600;
const MAX_READ_LENGTH = 20_000;
const MAX_READ_IN_ALL = 40_000;
const MAX_EVIDENCE_LENGTH = 3000;

/** Each step, and each interruption, as a text of its own. `show` gives an action as the model would write it. */
export function historyOf(
  run: RunContext,
  steps: readonly StepRecord[] = run.Steps,
  show = (action: BrowserAction) => action,
): string[] {
  const first = Math.max(0, Math.ceil((steps.length - MAX_HISTORY_STEPS) / STEPS_DROPPED)) * STEPS_DROPPED;
  let room = MAX_READ_IN_ALL;
  const fit = (text: string) => {
    const kept = truncate(text, Math.min(Math.max(room, MAX_RESULT_LENGTH), MAX_READ_LENGTH));
    if (kept.length > MAX_RESULT_LENGTH) room -= kept.length;
    return kept;
  };
  const interruptions = (isHere: (afterStep: number) => boolean) =>
    run.interruptions
      .filter(({ AfterStep }) => isHere(AfterStep))
      .map(
        ({ AfterStep, Note }) =>
          `What happened after step ${AfterStep}, while the agent was stopped:\n${run.Redact(Note)}`,
      );
  const told = steps
    .slice(first)
    .toReversed()
    .map((step) => [describeStep(step, fit, show), ...interruptions((after) => after === step.StepNumber)]);
  const committed = run.Committed.length > 0 ? ` Carried out so far: ${run.Committed.join('; ')}.` : '';
  const leftOut =
    first > 0
      ? [run.Redact(`(Earlier steps are left out.${committed})`), ...steps.slice(0, first).flatMap(describeQuestion)]
      : [];
  return [...leftOut, ...interruptions((after) => after <= first), ...told.reverse().flat()];
}

function describeStep(
  step: StepRecord,
  fit: (text: string) => string,
  show: (action: BrowserAction) => BrowserAction,
): string {
  const calls = step.ToolCalls.map(({ ToolName, Input, Output, Error }) => {
    const outcome = Error === undefined ? (JSON.stringify(Output) ?? 'nothing') : `FAILED. ${Error}`;
    return `- ${ToolName}(${truncate(JSON.stringify(Input) ?? '', 500)}) -> ${fit(outcome)}`;
  });
  const actions = step.ActionResults.map(
    (result) =>
      `- ${truncate(JSON.stringify(result.Action && show(result.Action)) ?? '', 600)} -> ${fit(describeResult(result, true))}`,
  );
  return [
    `Step ${step.StepNumber}: ${truncate(step.ControllerReasoning, 600)}`,
    ...calls,
    ...actions,
    ...(step.Glimpsed ? [`- The page also showed: ${step.Glimpsed.map((text) => quote(text, 200)).join(', ')}`] : []),
    ...(step.Error?.Category === 'LLMParseError' ? [`- FAILED. ${step.Error.Message}`] : []),
    ...describeQuestion(step),
  ].join('\n');
}

function describeQuestion({ Asked }: StepRecord): string[] {
  const answer = Asked?.Answer ? `They answered ${quote(Asked.Answer, 4000)}` : 'They have not answered.';
  return Asked ? [`- Asked the user ${quote(Asked.Question, 600)} -> ${answer}`] : [];
}

export function describeResult(
  { Success, Unfinished, Detail, Summary, Brief, Error }: ActionResult,
  inFull: boolean,
): string {
  if (Success) return (inFull ? Brief : Summary) || 'Done.';
  return `${Unfinished ? 'INTERRUPTED' : 'FAILED'}. ${Error ?? Detail}`;
}

/** The lines of earlier pages that have most to do with an answer, so that the judge need not take the agent's word. */
export function evidenceFor(run: RunContext, answer: string): string {
  const termsOf = (text: string) => new Set(text.toLowerCase().match(/\d[\d.,:]*\d|\d|\p{L}{4,}|\p{sc=Han}{2}/gu));
  const wanted = termsOf(`${answer} ${run.Memory}`);
  const current = new Set(statementsOf(run.view?.Lines ?? []));
  const weigh = (text: string) =>
    [...termsOf(text)].reduce((sum, term) => sum + (wanted.has(term) ? (/\d/.test(term) ? 2 : 1) : 0), 0);
  const lines = [...run.seen].map(([text, url], order) => ({
    text,
    url,
    order,
    weight: current.has(text) ? 0 : weigh(text),
  }));
  let room = MAX_EVIDENCE_LENGTH;
  const chosen = lines
    .filter(({ weight }) => weight >= 2)
    .sort((a, b) => b.weight - a.weight)
    .filter(({ text, url }) => (room -= Math.min(text.length, MAX_RESULT_LENGTH) + Math.min(url.length, 200)) >= 0);
  const told = chosen
    .sort((a, b) => a.order - b.order)
    .map(({ text, url }) => `- ${shortUrl(url)} ${quote(text, MAX_RESULT_LENGTH)}`);
  return run.Redact(told.join('\n'));
}
