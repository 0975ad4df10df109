import { setImmediate } from 'node:timers/promises';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { isHistory, type EventPage } from '@wheelhouse/base';
import type { LoggedEvent } from './privacy.ts';

/** As JSON, before it is compressed. */
const MAX_HISTORY_BYTES = 32 * 1024 ** 2;
const MAX_BLOCK_BYTES = 64 * 1024;

interface Block {
  /** The number of its first event. */
  first: number;
  bytes: number;
  packed: Buffer;
}

const unpack = ({ packed }: Block) => JSON.parse(inflateRawSync(packed).toString()) as LoggedEvent[];

/** All that has happened in a session, in compressed blocks. It is not masked yet, so it never goes to disk. */
export class EventHistory {
  readonly #blocks: Block[] = [];
  #latest: LoggedEvent[] = [];
  #latestBytes = 0;
  #bytes = 0;
  #hasDropped = false;

  add(event: LoggedEvent): void {
    if (!isHistory(event)) return;
    this.#latest.push(event);
    this.#latestBytes += Buffer.byteLength(JSON.stringify(event));
    if (this.#latestBytes >= MAX_BLOCK_BYTES) this.#seal();
  }

  /** The events just before this number: those of one block, and any that are in none yet. */
  before(sequence: number): Pick<EventPage, 'Earlier'> & { Events: LoggedEvent[] } {
    const index = this.#blocks.findLastIndex(({ first }) => first < sequence);
    const block = this.#blocks[index];
    return {
      Events: [...(block ? unpack(block) : []), ...this.#latest].filter(({ Sequence }) => Sequence < sequence),
      Earlier: index > 0 ? 'more' : this.#hasDropped ? 'dropped' : 'none',
    };
  }

  /** The events before this number, newest block first. Other work goes on between blocks. */
  async *blocksBefore(sequence: number): AsyncGenerator<LoggedEvent[]> {
    for (let next: number | undefined = sequence; next !== undefined; await setImmediate()) {
      const { Events, Earlier } = this.before(next);
      yield Events;
      next = Earlier === 'more' ? Events[0]?.Sequence : undefined;
    }
  }

  #seal(): void {
    const packed = deflateRawSync(JSON.stringify(this.#latest), { level: 1 });
    // A copy, since zlib's buffer is a slice of a larger one.
    this.#blocks.push({ first: this.#latest[0]?.Sequence ?? 0, bytes: this.#latestBytes, packed: Buffer.from(packed) });
    this.#bytes += this.#latestBytes;
    [this.#latest, this.#latestBytes] = [[], 0];
    while (this.#bytes > MAX_HISTORY_BYTES) {
      this.#bytes -= this.#blocks.shift()?.bytes ?? 0;
      this.#hasDropped = true;
    }
  }
}
