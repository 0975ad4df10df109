import type { Duplex } from 'node:stream';
import { BEAT_MS, MAX_SILENCE_MS, type ServerMessage } from '@wheelhouse/base';
import type { WebSocket } from 'ws';

/** Small enough to cross a link of 100 kbit/s well within `MAX_SILENCE_MS`. */
const PIECE_BYTES = 16 * 1024;

/**
 * Tells a client that its socket works, and notices when it has stopped working. Any byte counts, so a long upload is
 * no stall, and a browser answers pings while its page is busy.
 */
export class Pulse {
  /** From a silence until the client answers a recent beat. Whatever comes before that answer was held up on the way. */
  stalled = false;
  #heardAt = performance.now();
  #beatAt = 0;
  readonly #beats = setInterval(() => this.#beat(), BEAT_MS);
  readonly #silence = setTimeout(() => this.#setStalled(true), MAX_SILENCE_MS);

  constructor(
    private readonly socket: WebSocket,
    private readonly wire: Duplex,
    private readonly send: (message: ServerMessage) => void,
    private readonly onChange: () => void,
  ) {
    wire.prependListener('data', this.#hear);
  }

  answered(beatAt: number): void {
    if (performance.now() - beatAt < MAX_SILENCE_MS) this.#setStalled(false);
  }

  /** A browser hears nothing of a message until it has all of it, and on a slow link that would pass for a stall. */
  sendInPieces(data: Buffer): void {
    this.send({ Type: 'pieces', Count: Math.ceil(data.length / PIECE_BYTES) });
    for (let at = 0; at < data.length; at += PIECE_BYTES) this.socket.send(data.subarray(at, at + PIECE_BYTES));
  }

  stop(): void {
    clearInterval(this.#beats);
    clearTimeout(this.#silence);
    this.wire.off('data', this.#hear);
  }

  readonly #hear = (): void => {
    // If it was this process that stood still, the timer has not fired yet.
    if (performance.now() - this.#heardAt > MAX_SILENCE_MS) this.#setStalled(true);
    this.#heardAt = performance.now();
    this.#silence.refresh();
  };

  #beat(): void {
    const Heard = this.#heardAt > this.#beatAt;
    this.#beatAt = performance.now();
    this.send({ Type: 'beat', At: Math.floor(this.#beatAt), Heard });
    if (!Heard) this.socket.ping();
  }

  #setStalled(stalled: boolean): void {
    if (stalled === this.stalled) return;
    this.stalled = stalled;
    this.onChange();
  }
}
