import type { Person, TranscriptLine } from '@wheelhouse/base';

/** A person's words are written down by another model, often after the agent has answered them. */
const WORDS_WAIT_MS = 2000;
const MAX_LINES_KEPT = 30;
const MAX_KEPT_LENGTH = 500;

interface Awaited {
  itemID: string;
  speaker: Person;
  deadline: NodeJS.Timeout;
}

/** The conversation's lines in the order in which they were said, and the last few for a model that must catch up. */
export class Transcript {
  #recent: TranscriptLine[] = [];
  #queue: (TranscriptLine | Awaited)[] = [];

  constructor(private readonly onLine: (line: TranscriptLine) => void) {}

  get recent(): readonly TranscriptLine[] {
    return this.#recent;
  }

  add(line: TranscriptLine): void {
    this.#queue.push(line);
    this.#drain();
  }

  /** Keeps the place of words that are yet to be written down. */
  expect(itemID: string, speaker: Person): void {
    const deadline = setTimeout(() => this.fill(itemID, { speaker, text: '' }), WORDS_WAIT_MS);
    this.#queue.push({ itemID, speaker, deadline });
  }

  /** `speaker` counts only if the place has been given up. */
  fill(itemID: string, line: TranscriptLine): void {
    const place = this.#queue.find((entry): entry is Awaited => 'itemID' in entry && entry.itemID === itemID);
    if (!place) return this.add(line);
    clearTimeout(place.deadline);
    this.#queue[this.#queue.indexOf(place)] = { speaker: place.speaker, text: line.text };
    this.#drain();
  }

  /** Gives up every place, and passes on the lines behind them. */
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
