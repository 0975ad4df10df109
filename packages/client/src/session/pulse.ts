import { BEAT_MS, type ClientMessage, type ServerMessage } from '@wheelhouse/base';
import { watchdog } from '../watchdog.ts';

/**
 * Notices that a socket has stalled, in either direction. It answers when a message comes and not by a timer, which a
 * hidden tab would throttle.
 */
export class Pulse {
  /** By `Date.now`, which goes on while the device sleeps. */
  heardAt = Date.now();
  readonly #feed: () => void;
  #beat = { At: 0, Heard: true };
  #answeredAt = 0;
  #pieces: { count: number; received: ArrayBuffer[] } | undefined;

  constructor(
    private readonly socket: WebSocket,
    onStall: () => void,
    signal: AbortSignal,
  ) {
    this.#feed = watchdog(onStall, signal);
    this.#answer();
  }

  /** Takes each message of the socket, and returns it unless it is a piece of one that is not yet whole. */
  hear(message: ServerMessage | ArrayBuffer): ServerMessage | ArrayBuffer | undefined {
    const isBinary = message instanceof ArrayBuffer;
    const isBeat = !isBinary && message.Type === 'beat';
    if (isBeat) this.#beat = message;
    if (isBeat || performance.now() - this.#answeredAt > BEAT_MS) this.#answer();
    // Beats wait behind a frame's pieces, so what the last one said may be long out of date.
    if (this.#beat.Heard || (isBinary && this.#pieces)) {
      this.heardAt = Date.now();
      this.#feed();
    }
    if (isBinary) return this.#join(message);
    if (message.Type === 'pieces') this.#pieces = { count: message.Count, received: [] };
    return message;
  }

  #answer(): void {
    this.#answeredAt = performance.now();
    this.socket.send(JSON.stringify({ Type: 'beat', At: this.#beat.At } satisfies ClientMessage));
  }

  #join(piece: ArrayBuffer): ArrayBuffer | undefined {
    if (!this.#pieces) return piece;
    const { count, received } = this.#pieces;
    if (received.push(piece) < count) return undefined;
    this.#pieces = undefined;
    const whole = new Uint8Array(received.reduce((sum, { byteLength }) => sum + byteLength, 0));
    let at = 0;
    for (const part of received) {
      whole.set(new Uint8Array(part), at);
      at += part.byteLength;
    }
    return whole.buffer;
  }
}
