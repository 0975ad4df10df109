// Asks a model which of the page's controls is the one that a trace recorded.
import type { PageElement } from '@wheelhouse/base';
import { z } from 'zod';
import { askModel, readJsonReply } from '../models/model-client.ts';
import { render, template, truncate } from '../models/templates.ts';
import type { RunContext } from '../run/run-context.ts';
import type { TraceTarget } from '../traces/trace.ts';

const MAX_ELEMENTS_SHOWN = 300;
const MAX_CONTEXT_SHOWN = 200;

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
  const line = ({ Role, Name, Hint, Row, Around, Context, Section }: TraceTarget) =>
    JSON.stringify({
      Role,
      Name,
      Hint,
      Context: truncate(Row ?? Around?.[0] ?? Context ?? '', MAX_CONTEXT_SHOWN),
      Section,
    });
  const likeliest = elements.toSorted((a, b) => Number(b.Role === recorded.Role) - Number(a.Role === recorded.Role));
  const listed = likeliest.slice(0, MAX_ELEMENTS_SHOWN).map((element) => `${element.Index}: ${line(element)}`);
  const variables = { goal, instruction, recorded: line(recorded), elements: listed.join('\n') };
  const Prompt = run.Redact(render(template('healer'), variables));
  const Model = run.Params.JudgeModel ?? run.Params.ControllerModel;
  const reply = await askModel({ Prompt, Instructions: '', Screenshots: [], Model, Signal: run.Signal }, run.Usage);
  return readJsonReply(answerSchema, reply);
}
