import { randomUUID } from 'node:crypto';
import {
  WheelhouseError,
  answerOf,
  answerTextSchema,
  messageOf,
  type Confirmation,
  type ConfirmationAnswer,
} from '@wheelhouse/base';

const MAX_OPEN = 20;

type Question = Omit<Confirmation, 'ConfirmationID' | 'ExpiresAt'>;

export interface Verdict {
  answer: ConfirmationAnswer;
  /** Nobody was there, or answered in time. */
  isUnanswered?: boolean;
  /** The fact that was asked for. It enters no event. */
  text?: string;
}

/** A caller who is asked beside the session's people. Its signal aborts once the question is closed. */
type Callback = (reason: string, closed: AbortSignal) => unknown;

/** As the reason of an abort, it withdraws a question because the page no longer says what was asked. */
export const OUTDATED = Symbol('outdated');

const unanswered = (Detail: string): Verdict => ({ answer: { Approved: false, Detail }, isUnanswered: true });

function withdrawal({ reason }: AbortSignal): Verdict {
  const Outdated = reason === OUTDATED;
  const Detail = Outdated ? 'It was withdrawn, because the page changed.' : 'It was withdrawn.';
  return { answer: { Approved: false, Detail, Withdrawn: true, ...(Outdated && { Outdated }) } };
}

/** The questions that await a person. Whatever is not approved in time is denied. */
export class Confirmations {
  readonly #open = new Map<string, { confirmation: Confirmation; settle(verdict: Verdict): void }>();

  constructor(
    private readonly timeoutMs: number,
    private readonly onChange: (confirmation: Confirmation, answer?: ConfirmationAnswer) => void,
  ) {}

  get open(): Confirmation[] {
    return [...this.#open.values()].map(({ confirmation }) => confirmation);
  }

  /** The session's people can answer it, and so can `callback`. The first answer counts. */
  ask(question: Question, signal: AbortSignal, callback?: Callback): Promise<Verdict> {
    if (signal.aborted) return Promise.resolve(withdrawal(signal));
    if (this.#open.size >= MAX_OPEN) return Promise.resolve(this.deny(question, 'It could not be asked.'));
    const confirmation = this.#create(question);
    const { ConfirmationID } = confirmation;
    const closed = new AbortController();
    return new Promise((resolve) => {
      const settle = (verdict: Verdict) => {
        if (!this.#open.delete(ConfirmationID)) return;
        clearTimeout(timer);
        closed.abort();
        resolve(verdict);
        this.onChange(confirmation, verdict.answer);
      };
      const expiry = unanswered(`Nobody answered within ${this.timeoutMs / 1000} s.`);
      const timer = setTimeout(settle, this.timeoutMs, expiry).unref();
      signal.addEventListener('abort', () => settle(withdrawal(signal)), { signal: closed.signal });
      this.#open.set(ConfirmationID, { confirmation, settle });
      this.onChange(confirmation);
      if (!callback) return;
      Promise.resolve()
        .then(() => callback(confirmation.Reason, closed.signal))
        .then(
          (said) => settle(verdictOf(confirmation, "The agent's user", said)),
          (error: unknown) => settle(unanswered(`Asking failed: ${messageOf(error)}`)),
        );
    });
  }

  /** Denies it without asking anyone, and still publishes the event. */
  deny(question: Question, detail: string): Verdict {
    const verdict = unanswered(detail);
    this.onChange(this.#create(question), verdict.answer);
    return verdict;
  }

  /** `said` is text for one that needs an answer, and otherwise whether it is approved. */
  answer(confirmationID: string, said: boolean | string, who: string): void {
    const open = this.#open.get(confirmationID);
    if (!open) {
      throw new WheelhouseError(
        'not-found',
        "That confirmation is not open. The session's Confirmations lists those that are.",
        { forPeople: 'That has already been answered or withdrawn.' },
      );
    }
    if (typeof said === 'string' && !open.confirmation.NeedsAnswer)
      throw new WheelhouseError('bad-input', 'That confirmation asks for approval. Give Approve, and no Answer.');
    if (said === true && open.confirmation.NeedsAnswer)
      throw new WheelhouseError(
        'bad-input',
        'That confirmation asks for a fact. Give it as Answer, or decline with Approve: false.',
      );
    open.settle(verdictOf(open.confirmation, who, said));
  }

  #create({ Reason, ...about }: Question): Confirmation {
    const ExpiresAt = Date.now() + this.timeoutMs;
    return { ConfirmationID: randomUUID(), Reason: Reason.slice(0, 2000), ...about, ExpiresAt };
  }
}

function verdictOf({ NeedsAnswer }: Confirmation, who: string, said: unknown): Verdict {
  if (!NeedsAnswer) return { answer: answerOf(said, who) };
  const text = answerTextSchema.safeParse(typeof said === 'number' ? String(said) : said).data;
  return { answer: { Approved: text !== undefined, Detail: `${who} ${text ? 'answered' : 'gave no answer'}.` }, text };
}
