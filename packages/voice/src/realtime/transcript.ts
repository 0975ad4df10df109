import type { ContextNote, Person, ToolChannel, TranscriptLine } from '@wheelhouse/base';
import { noteItem, noteItems, resultItems, typedItem, type ConversationItem } from '../protocol.ts';
import { runTool } from '../tools.ts';

/** A person's speech is transcribed by another model, often after the agent has answered them. */
const TRANSCRIPTION_TIMEOUT_MS = 2000;
const MAX_LINES_KEPT = 30;
const MAX_KEPT_LENGTH = 500;

interface Reservation {
  itemID: string;
  speaker: Person;
  deadline: NodeJS.Timeout;
}

/** The conversation's lines in the order in which they were said, and the last few for a model that must catch up. */
export class Transcript {
  #recent: TranscriptLine[] = [];
  #queue: (TranscriptLine | Reservation)[] = [];

  constructor(private readonly onLine: (line: TranscriptLine) => void) {}

  get recent(): readonly TranscriptLine[] {
    return this.#recent;
  }

  add(line: TranscriptLine): void {
    this.#queue.push(line);
    this.#drain();
  }

  /** Reserves a line for speech that is yet to be transcribed. */
  expect(itemID: string, speaker: Person): void {
    const deadline = setTimeout(() => this.fill(itemID, { speaker, text: '' }), TRANSCRIPTION_TIMEOUT_MS);
    this.#queue.push({ itemID, speaker, deadline });
  }

  /** The line's own `speaker` is used only if its reservation has expired. */
  fill(itemID: string, line: TranscriptLine): void {
    const place = this.#queue.find((entry): entry is Reservation => 'itemID' in entry && entry.itemID === itemID);
    if (!place) return this.add(line);
    clearTimeout(place.deadline);
    this.#queue[this.#queue.indexOf(place)] = { speaker: place.speaker, text: line.text };
    this.#drain();
  }

  /** Drops every reservation, and emits the lines that were waiting behind them. */
  flush(): void {
    for (const entry of this.#queue) if ('itemID' in entry) clearTimeout(entry.deadline);
    this.#queue = this.#queue.filter((entry) => 'text' in entry);
    this.#drain();
  }

  #drain(): void {
    for (let next = this.#queue[0]; next && 'text' in next; next = this.#queue[0]) {
      this.#queue.shift();
      const line = { speaker: next.speaker, text: next.text.trim() };
      if (!line.text) continue;
      const kept = { ...line, text: line.text.slice(0, MAX_KEPT_LENGTH).toWellFormed() };
      this.#recent = [...this.#recent.slice(1 - MAX_LINES_KEPT), kept];
      this.onLine(line);
    }
  }
}

/** A page that is busy is not waited for: the model can look for itself. */
const INSPECT_TIMEOUT_MS = 1500;

export const typedBy = ({ speaker, text }: TranscriptLine): string => `${JSON.stringify(speaker?.Name)}: ${text}`;

/** The page's outline, or why it cannot be read. Nothing in the browser changes. */
export async function pageBriefing(channel: ToolChannel): Promise<ConversationItem[]> {
  const reply = await runTool(channel, 'browser_Inspect', {}, { Signal: AbortSignal.timeout(INSPECT_TIMEOUT_MS) });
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
