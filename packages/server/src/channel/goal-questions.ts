import { childController, type GoalWaiting } from '@wheelhouse/base';

type Offer = (waiter: GoalWaiting) => void;

/**
 * A goal can outlive the call that began it. Its questions go to whichever calls wait for it, now or later, and the
 * first answer counts.
 */
export class GoalQuestions {
  readonly #waiters = new Set<GoalWaiting>();
  readonly #open = new Set<Offer>();

  /** The callbacks to start a goal with. It gets only the kinds of question that its first caller can answer. */
  callbacksFor({ Confirm }: GoalWaiting): Pick<GoalWaiting, 'Confirm'> {
    return { Confirm: Confirm && ((reason, signal) => this.#ask((waiter) => waiter.Confirm, reason, signal)) };
  }

  /** Puts the goal's questions to this caller while it waits. */
  async during<T>(given: GoalWaiting | undefined, wait: () => Promise<T>): Promise<T> {
    // A copy, since two calls may share their options.
    const waiter = { ...given };
    this.#waiters.add(waiter);
    for (const offer of this.#open) offer(waiter);
    return wait().finally(() => this.#waiters.delete(waiter));
  }

  #ask<Question, Answer>(
    callbackOf: (
      waiter: GoalWaiting,
    ) => ((question: Question, signal: AbortSignal) => Answer | Promise<Answer>) | undefined,
    question: Question,
    signal: AbortSignal,
  ): Promise<Answer> {
    const open = childController(signal);
    return new Promise<Answer>((resolve, reject) => {
      signal.throwIfAborted();
      const asked = new Set<unknown>();
      const offer: Offer = (waiter) => {
        const callback = callbackOf(waiter);
        if (!callback || asked.has(callback)) return;
        asked.add(callback);
        Promise.resolve()
          .then(() => callback(question, open.signal))
          .then(resolve, reject);
      };
      this.#open.add(offer);
      open.signal.addEventListener('abort', () => this.#open.delete(offer));
      this.#waiters.forEach(offer);
    }).finally(() => open.abort());
  }
}
