import { childController, type GoalWaiting } from '@wheelhouse/base';

type Offer = (waiter: GoalWaiting) => void;
type Callbacks = Pick<GoalWaiting, 'Confirm' | 'Ask'>;

/**
 * A goal or an action can outlive the call that began it. Its questions go to whichever calls wait for it, now or
 * later, and the first answer counts.
 */
export class CallQuestions {
  readonly #waiters = new Set<GoalWaiting>();
  readonly #open = new Set<Offer>();

  /** The callbacks to begin it with. It gets only the kinds of question that its first caller can answer. */
  callbacksFor({ Confirm, Ask }: GoalWaiting): Callbacks {
    return {
      Confirm: Confirm && ((reason, signal, control) => this.#ask((waiter) => waiter.Confirm, reason, signal, control)),
      Ask: Ask && ((question, signal) => this.#ask((waiter) => waiter.Ask, question, signal)),
    };
  }

  /** Puts the questions to this caller while it waits. */
  async during<T>(given: GoalWaiting | undefined, wait: () => Promise<T>): Promise<T> {
    // A copy, since two calls may share their options.
    const waiter = { ...given };
    this.#waiters.add(waiter);
    for (const offer of this.#open) offer(waiter);
    return wait().finally(() => this.#waiters.delete(waiter));
  }

  #ask<About, Answer>(
    callbackOf: (
      waiter: GoalWaiting,
    ) => ((question: string, signal: AbortSignal, about?: About) => Answer | Promise<Answer>) | undefined,
    question: string,
    signal: AbortSignal,
    about?: About,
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
          .then(() => callback(question, open.signal, about))
          .then(resolve, reject);
      };
      this.#open.add(offer);
      open.signal.addEventListener('abort', () => this.#open.delete(offer));
      this.#waiters.forEach(offer);
    }).finally(() => open.abort());
  }
}
