import type { ContextNote, ToolChannel, TranscriptLine } from '@wheelhouse/base';
import { noteItem, noteItems, resultItems, typedItem } from '../dialogue/items.ts';
import { runTool } from '../tools/run-tool.ts';
import type { ConversationItem } from './protocol.ts';

/** A page that is busy is not waited for: the model can look for itself. */
const LOOK_WAIT_MS = 1500;

export const typedBy = ({ speaker, text }: TranscriptLine): string => `${JSON.stringify(speaker?.Name)}: ${text}`;

/** The page's outline, or why it cannot be read. Nothing in the browser changes. */
export async function pageBriefing(channel: ToolChannel): Promise<ConversationItem[]> {
  const reply = await runTool(channel, 'browser_Inspect', {}, { Signal: AbortSignal.timeout(LOOK_WAIT_MS) });
  return resultItems('browser_Inspect', '{}', reply);
}

/** What a new model session needs, to go on where the last one stopped. */
export function recap(
  lines: readonly TranscriptLine[],
  standing: Iterable<ContextNote>,
  goalIsUnderWay: boolean,
): ConversationItem[] {
  const said = lines.map((line): ConversationItem =>
    line.speaker
      ? typedItem(typedBy(line))
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: line.text }] },
  );
  const goal = goalIsUnderWay ? ' Your goal is still running, and its result will follow.' : '';
  return [
    ...said,
    ...[...standing].flatMap(noteItems),
    noteItem(
      `Your connection was renewed. The browser is as it was. Go on without a greeting, and redo nothing.${goal}`,
    ),
  ];
}
