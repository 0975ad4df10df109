import { VOICE_BYTES_PER_MS } from '@wheelhouse/base';

interface Chunk {
  itemID: string;
  startsAt: number;
  ms: number;
  /** How much of its item comes before it. */
  offsetMs: number;
}

/** Works out what has been heard of audio that is played in order, as soon as it arrives. */
export class Playback {
  bytesPerMs = VOICE_BYTES_PER_MS;
  /** The last chunk, and those before it that may be unplayed. */
  #chunks: Chunk[] = [];

  /** When what has arrived will have been played. */
  get endsAt(): number {
    const last = this.#chunks.at(-1);
    return last ? last.startsAt + last.ms : 0;
  }

  add(itemID: string, bytes: number, now: number): void {
    const last = this.#chunks.at(-1);
    const offsetMs = last?.itemID === itemID ? last.offsetMs + last.ms : 0;
    const chunk = { itemID, startsAt: Math.max(now, this.endsAt), ms: bytes / this.bytesPerMs, offsetMs };
    this.#chunks = [...this.#chunks.filter(({ startsAt, ms }) => startsAt + ms > now), chunk];
  }

  /**
   * Stops. Gives the milliseconds that were heard of each item that is cut short, which the last one also is if more
   * of it is to come.
   */
  cut(now: number, moreToCome: (itemID: string) => boolean): Map<string, number> {
    const heard = new Map<string, number>();
    for (const chunk of this.#chunks) {
      const { itemID, startsAt, ms, offsetMs } = chunk;
      const isCutShort = startsAt + ms > now || (chunk === this.#chunks.at(-1) && moreToCome(itemID));
      if (isCutShort && !heard.has(itemID))
        heard.set(itemID, Math.floor(offsetMs + Math.min(ms, Math.max(0, now - startsAt))));
    }
    this.#chunks = [];
    return heard;
  }
}
