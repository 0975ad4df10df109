import {
  MAX_MESSAGE_BYTES,
  WheelhouseError,
  operations,
  type ClientMessage,
  type Operation,
  type ReplyID,
  type SocketOperationName,
} from '@wheelhouse/base';
import { DEFAULT_TIMEOUT_MS, cancelled, type RequestOptions } from '../http/request.ts';

interface PendingCall {
  text: string;
  /** Signalling belongs to one socket, so it fails with it; all else is sent again on the next. */
  resendable: boolean;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** The calls that await a reply. Each settles: by the reply, its signal, its deadline or the connection's end. */
export class PendingCalls {
  readonly #calls = new Map<ReplyID, PendingCall>();
  // `randomUUID` is missing on pages served without TLS.
  readonly #prefix = crypto.getRandomValues(new Uint32Array(4)).join('-');
  #count = 0;

  /** `send` does nothing while there is no socket. */
  constructor(private readonly send: (text: string) => void) {}

  async start(name: SocketOperationName, Input: unknown, options: RequestOptions = {}): Promise<unknown> {
    const { Signal, TimeoutMs = DEFAULT_TIMEOUT_MS } = options;
    if (Signal?.aborted) throw cancelled();
    const ID = ++this.#count;
    const CallID = options.CallID ?? `${this.#prefix}-${ID}`;
    const text = JSON.stringify({ Type: 'call', ID, Operation: name, Input, CallID } satisfies ClientMessage);
    // The server would close the socket, and the call would be sent again for ever.
    if (text.length * 3 > MAX_MESSAGE_BYTES && new Blob([text]).size > MAX_MESSAGE_BYTES) {
      throw new WheelhouseError(
        'too-large',
        `The call is larger than ${MAX_MESSAGE_BYTES / 1024 ** 2} MiB. Send less at a time.`,
      );
    }
    const giveUp = (error: Error) => {
      this.send(JSON.stringify({ Type: 'cancel', ID } satisfies ClientMessage));
      this.reject(ID, error);
    };
    const onAbort = () => giveUp(cancelled());
    const deadline = setTimeout(
      () =>
        giveUp(
          new WheelhouseError(
            'unavailable',
            `${name} got no reply within ${TimeoutMs} ms. It may have been carried out.`,
          ),
        ),
      TimeoutMs,
    );
    Signal?.addEventListener('abort', onAbort);
    const { Http }: Operation = operations[name];
    try {
      return await new Promise((resolve, reject) => {
        this.#calls.set(ID, { text, resendable: Http !== undefined, resolve, reject });
        this.send(text);
      });
    } finally {
      clearTimeout(deadline);
      Signal?.removeEventListener('abort', onAbort);
    }
  }

  resolve(id: ReplyID, result: unknown): void {
    this.#calls.get(id)?.resolve(result);
    this.#calls.delete(id);
  }

  reject(id: ReplyID, error: Error): void {
    this.#calls.get(id)?.reject(error);
    this.#calls.delete(id);
  }

  /** For a new socket. Call ids keep what the server has already done from being done twice. */
  resend(): void {
    for (const [id, { text, resendable }] of this.#calls) {
      if (resendable) this.send(text);
      else this.reject(id, new WheelhouseError('unavailable', 'The connection dropped. Start again with openMedia.'));
    }
  }

  rejectAll(error: Error): void {
    for (const id of this.#calls.keys()) this.reject(id, error);
  }
}
