import { messageOf } from '@wheelhouse/base';
import type { Conversation, ModelReply, UserTurn } from '../models/conversation.ts';
import { CUT_SHORT, openConversation } from '../models/model-client.ts';
import { MAX_CHARACTERS_IN_ALL, MAX_PICTURES, fitPictures } from '../models/pictures.ts';
import { section } from '../models/templates.ts';
import { historyOf } from '../prompts/history.ts';
import type { Decision } from '../run/acting.ts';
import type { RunContext } from '../run/run-context.ts';
import type { Controller } from '../run/step-loop.ts';
import { acknowledgement, type ActionTool } from './action-tools.ts';

/** The controller that calls tools in one growing conversation, and ends the run by replying in plain text. */
export function toolController(
  run: RunContext,
  system: string,
  tools: ActionTool[],
  onCalls: (calls: ModelReply['calls']) => void,
): Controller {
  const declared = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  let open: { send: Conversation; pictures: number; characters: number; calls: ModelReply['calls'] } | undefined;
  return async (stepNumber, view, signal) => {
    const pictures = await fitPictures([view.Screenshot]);
    const size = pictures[0]?.base64.length ?? 0;
    // Old screenshots may not be taken out of a conversation, so a full one is begun again from a summary.
    if (open && (open.pictures >= MAX_PICTURES || open.characters + size > MAX_CHARACTERS_IN_ALL)) open = undefined;
    const last = run.Steps.at(-1);
    const told = open
      ? []
      : [
          section('Goal', run.Redact(run.Params.Goal)),
          section('Labels that may be typed', run.Browser.labels.join(', ')),
          section('Your steps so far', historyOf(run.Steps)),
        ];
    const where = view.Url === 'about:blank' ? '' : ` The address is ${view.Url}`;
    const now = [
      `This is step ${stepNumber} of at most ${run.LastStepNumber}.${where}`,
      !view.Screenshot && view.Outline,
    ];
    open ??= {
      send: await openConversation(run.Params.ControllerModel, { system, tools: declared }, run.Usage),
      pictures: 0,
      characters: 0,
      calls: [],
    };
    const results: UserTurn['results'] = open.calls.map(({ id }, index) => {
      const result = last?.ActionResults[index] ?? { Success: false, Error: last?.Error?.Message };
      return { id, text: acknowledgement(result), failed: !result.Success };
    });
    const reply = await open.send({ results, text: [...told, ...now].filter(Boolean).join('\n\n'), pictures }, signal);
    // The providers refuse to be sent a reply back that is empty or was cut short.
    const canGoOn = !reply.flaw && reply.calls.length > 0;
    open = canGoOn
      ? { ...open, pictures: open.pictures + 1, characters: open.characters + size, calls: reply.calls }
      : undefined;
    onCalls(reply.calls);
    return decisionIn(reply, tools);
  };
}

function decisionIn({ text, calls, flaw }: ModelReply, tools: ActionTool[]): Decision {
  const decision: Decision = { reasoning: text, toolCalls: [], actions: [] };
  if (flaw) return { ...decision, flaw: CUT_SHORT };
  if (calls.length === 0) {
    return text.trim()
      ? { ...decision, answer: text, isFinal: true }
      : { ...decision, flaw: 'The reply was empty. Call a tool, or answer in text.' };
  }
  for (const { name, input } of calls) {
    try {
      const tool = tools.find((known) => known.name === name);
      if (!tool) throw new Error(`There is no such tool. Use one of: ${tools.map((known) => known.name).join(', ')}.`);
      decision.actions.push(tool.read(input));
    } catch (error) {
      return { ...decision, flaw: `${name} and any call after it were not run. ${messageOf(error)}` };
    }
  }
  return decision;
}
