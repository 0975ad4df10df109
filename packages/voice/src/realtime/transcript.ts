import type { Person, TranscriptLine, VoiceListener } from '@wheelhouse/base';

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
  #queue: ((TranscriptLine & { spokenAs?: string }) | Reservation)[] = [];
  /** The agent's last lines by their items. A line and the news that it was cut short come in either order. */
  readonly #spoken = new Map<string, { line?: TranscriptLine; isCutShort?: boolean }>();

  constructor(private readonly listener: VoiceListener) {}

  get recent(): readonly TranscriptLine[] {
    return this.#recent;
  }

  /** `spokenAs` is the item that holds its audio. */
  add(line: TranscriptLine, spokenAs?: string): void {
    this.#queue.push({ ...line, spokenAs });
    this.#drain();
  }

  cutShort(itemID: string): void {
    if (!this.#spoken.get(itemID)?.isCutShort) this.#noteSpoken(itemID, { isCutShort: true });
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
      this.listener.onTranscript?.(line);
      if (next.spokenAs) this.#noteSpoken(next.spokenAs, { line });
    }
  }

  #noteSpoken(itemID: string, news: { line: TranscriptLine } | { isCutShort: true }): void {
    const known = { ...this.#spoken.get(itemID), ...news };
    this.#spoken.set(itemID, known);
    if (this.#spoken.size > MAX_LINES_KEPT) this.#spoken.delete(this.#spoken.keys().next().value ?? '');
    if (known.line && known.isCutShort) this.listener.onCutShort?.(known.line);
  }
}
