import { setMaxListeners } from 'node:events';
import { WheelhouseError, type Turn } from '@wheelhouse/base';
import PQueue from 'p-queue';

const MAX_QUEUED_ACTIONS = 256;

/** Runs the agent's calls one at a time, in arrival order, each with a turn of its own. */
export class ActionQueue {
  readonly #queue = new PQueue({ concurrency: 1 });

  /** The turn ends with the work, or as soon as `permission` or `cancel` aborts. */
  async run<T>(permission: AbortSignal, cancel: AbortSignal | undefined, work: (turn: Turn) => Promise<T>): Promise<T> {
    permission.throwIfAborted();
    if (cancel?.aborted) throw cancelled();
    if (this.#queue.size >= MAX_QUEUED_ACTIONS) {
      throw new WheelhouseError('too-many', `${MAX_QUEUED_ACTIONS} calls are already waiting. Wait for their replies.`);
    }
    const turn = new AbortController();
    const revoke = () => turn.abort(permission.reason);
    const abandon = () => turn.abort(cancelled());
    setMaxListeners(0, permission, turn.signal);
    permission.addEventListener('abort', revoke);
    cancel?.addEventListener('abort', abandon);
    try {
      return await this.#queue.add(() => work({ Holder: 'Agent', Signal: turn.signal }), { signal: turn.signal });
    } finally {
      permission.removeEventListener('abort', revoke);
      cancel?.removeEventListener('abort', abandon);
    }
  }
}

function cancelled(): WheelhouseError {
  return new WheelhouseError('refused', 'The call was cancelled.');
}
