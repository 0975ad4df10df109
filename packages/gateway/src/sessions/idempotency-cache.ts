import { createHash } from 'node:crypto';
import { WheelhouseError } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';

const MAX_CACHED_CALLS = 1000;
const MAX_CACHED_CHARACTERS = 64 * 1024 * 1024;

type Run<Reply = unknown> = (signal: AbortSignal) => Promise<Reply>;

interface CachedCall {
  fingerprint: string;
  reply: Promise<unknown>;
  cancel: AbortController;
}

/** Gives a retried call its first reply, whether or not that has arrived yet, instead of running it again. */
export class IdempotencyCache {
  readonly #calls = new LRUCache<string, CachedCall>({
    max: MAX_CACHED_CALLS,
    maxSize: MAX_CACHED_CHARACTERS,
  });

  /** The `signal` of any attempt cancels the one run. */
  once<Reply>(key: string, request: unknown, signal: AbortSignal | undefined, run: Run<Reply>): Promise<Reply> {
    const fingerprint = createHash('sha256').update(JSON.stringify(request)).digest('base64');
    const call = this.#calls.get(key) ?? this.#start(key, fingerprint, run);
    if (call.fingerprint !== fingerprint) {
      throw new WheelhouseError('bad-input', 'This call id was used for a different call. Give each call its own.');
    }
    if (signal?.aborted) call.cancel.abort();
    signal?.addEventListener('abort', () => call.cancel.abort());
    return call.reply as Promise<Reply>;
  }

  #start(key: string, fingerprint: string, run: Run): CachedCall {
    const cancel = new AbortController();
    const call = { fingerprint, cancel, reply: run(cancel.signal) };
    this.#calls.set(key, call, { size: 1 });
    call.reply.then(
      // A copy, because the cache weighs only a value that is new to it.
      (result) => this.#calls.set(key, { ...call }, { size: JSON.stringify(result).length }),
      // A refused call did nothing, so its retry may run.
      () => this.#calls.delete(key),
    );
    return call;
  }
}
