import type { PageElement } from '@wheelhouse/base';
import { z } from 'zod';
import type { RunContext } from '../engine/run-context.ts';
import { readJsonReply } from '../models/json-reply.ts';
import { askModel } from '../models/model-client.ts';
import { render, template } from '../prompts/templates.ts';
import type { TraceTarget } from './trace.ts';

const MAX_ELEMENTS_SHOWN = 300;

export interface HealRequest {
  instruction: string;
  goal: string;
  /** The page's controls. Each one's `Index` is its place in this list. */
  elements: (PageElement & { Index: number })[];
  recorded: TraceTarget;
}

const answerSchema = z.object({ index: z.int().optional(), confidence: z.number().min(0).max(1) });
export type HealAnswer = z.infer<typeof answerSchema>;

export async function askHealerModel(
  run: RunContext,
  { instruction, goal, elements, recorded }: HealRequest,
): Promise<HealAnswer> {
  const line = ({ Role, Name, Context }: TraceTarget) => JSON.stringify({ Role, Name, Context });
  const likeliest = elements.toSorted((a, b) => Number(b.Role === recorded.Role) - Number(a.Role === recorded.Role));
  const listed = likeliest.slice(0, MAX_ELEMENTS_SHOWN).map((element) => `${element.Index}: ${line(element)}`);
  const variables = { goal, instruction, recorded: line(recorded), elements: listed.join('\n') };
  const Prompt = run.Redact(render(template('healer'), variables));
  const Model = run.Params.JudgeModel ?? run.Params.ControllerModel;
  return readJsonReply(
    answerSchema,
    await askModel({ Prompt, Instructions: '', Screenshots: [], Model, Signal: run.Signal }, run.Usage),
  );
}
