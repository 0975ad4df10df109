import { randomUUID } from 'node:crypto';
import {
  WheelhouseError,
  messageOf,
  type Confirmation,
  type ConfirmationAnswer,
  type GoalOptions,
  type Person,
} from '@wheelhouse/base';

const MAX_OPEN = 20;

type Question = Pick<Confirmation, 'Reason' | 'GoalID' | 'Host'>;

/** The questions that await a person. Whatever is not approved in time is denied. */
export class Confirmations {
  readonly #open = new Map<string, { confirmation: Confirmation; settle(answer: ConfirmationAnswer): void }>();

  constructor(
    private readonly timeoutMs: number,
    private readonly onChange: (confirmation: Confirmation, answer?: ConfirmationAnswer) => void,
  ) {}

  get open(): Confirmation[] {
    return [...this.#open.values()].map(({ confirmation }) => confirmation);
  }

  /** A facilitator can answer it, and so can `callback`. The first answer counts. */
  ask(question: Question, signal: AbortSignal, callback?: GoalOptions['Confirm']): Promise<ConfirmationAnswer> {
    if (signal.aborted || this.#open.size >= MAX_OPEN) return this.deny(question, 'It could not be asked.');
    const confirmation = this.#create(question);
    const { ConfirmationID } = confirmation;
    const answered = new AbortController();
    return new Promise((resolve) => {
      const settle = (answer: ConfirmationAnswer) => {
        if (!this.#open.delete(ConfirmationID)) return;
        clearTimeout(timer);
        answered.abort();
        resolve(answer);
        this.onChange(confirmation, answer);
      };
      const deny = (Detail: string) => settle({ Approved: false, Detail });
      const timer = setTimeout(deny, this.timeoutMs, `Nobody answered within ${this.timeoutMs / 1000} s.`).unref();
      signal.addEventListener('abort', () => deny('It was withdrawn.'), { signal: answered.signal });
      this.#open.set(ConfirmationID, { confirmation, settle });
      this.onChange(confirmation);
      if (!callback) return;
      Promise.resolve()
        .then(() => callback(confirmation.Reason, answered.signal))
        .then(
          (verdict: unknown) => settle(decidedBy("The goal's caller", verdict === true)),
          (error: unknown) => deny(`Asking failed: ${messageOf(error)}`),
        );
    });
  }

  /** Denies it without asking anyone, and still publishes the event. */
  deny(question: Question, Detail: string): Promise<ConfirmationAnswer> {
    const answer = { Approved: false, Detail };
    this.onChange(this.#create(question), answer);
    return Promise.resolve(answer);
  }

  answer(confirmationID: string, approve: boolean, by?: Person): void {
    const open = this.#open.get(confirmationID);
    if (!open) {
      throw new WheelhouseError(
        'not-found',
        "That confirmation is not open. The session's Confirmations lists those that are.",
      );
    }
    open.settle(decidedBy(by ? JSON.stringify(by.Name) : 'The host', approve));
  }

  #create({ Reason, ...about }: Question): Confirmation {
    const ExpiresAt = Date.now() + this.timeoutMs;
    return { ConfirmationID: randomUUID(), Reason: Reason.slice(0, 2000), ...about, ExpiresAt };
  }
}

function decidedBy(who: string, Approved: boolean): ConfirmationAnswer {
  return { Approved, Detail: `${who} ${Approved ? 'approved' : 'denied'} it.` };
}
