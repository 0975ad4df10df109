import { setMaxListeners } from 'node:events';
import { WheelhouseError, childController } from '@wheelhouse/base';
import PQueue from 'p-queue';
import { BrowserSupervisor, type RunningBrowser } from './supervisor.ts';

const MAX_QUEUED_ACTIONS = 256;

const cancelled = () => new WheelhouseError('refused', 'The call was cancelled.');

/** The agent's calls run one at a time, in order of arrival. */
export class ActionQueue {
  readonly #queue = new PQueue({ concurrency: 1 });

  constructor(private readonly supervisor: BrowserSupervisor) {}

  /** The work's signal aborts when `permission` or `cancel` does, or the browser is lost. It is never tried again. */
  async add<T>(
    permission: AbortSignal,
    cancel: AbortSignal | undefined,
    work: (browser: RunningBrowser, signal: AbortSignal) => Promise<T>,
    onLost?: () => void,
  ): Promise<T> {
    permission.throwIfAborted();
    if (cancel?.aborted) throw cancelled();
    if (this.#queue.size >= MAX_QUEUED_ACTIONS)
      throw new WheelhouseError('too-many', `${MAX_QUEUED_ACTIONS} calls are already waiting. Wait for their replies.`);
    setMaxListeners(0, permission);
    const call = childController(permission);
    const { signal } = call;
    setMaxListeners(0, signal);
    cancel?.addEventListener('abort', () => call.abort(cancelled()), { signal });
    const run = async () => {
      const running = await this.supervisor.current();
      signal.throwIfAborted();
      running.lost.addEventListener('abort', () => (onLost?.(), call.abort(running.lost.reason)), { signal });
      return work(running, signal);
    };
    return this.#queue.add(run, { signal }).finally(() => call.abort('ended'));
  }

  /** Lets later calls pass the running one while it waits for a person. */
  readonly aside = <T>(waiting: Promise<T>): Promise<T> => {
    this.#queue.concurrency++;
    return waiting.finally(() => this.#queue.concurrency--);
  };
}
