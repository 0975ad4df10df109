import { randomUUID } from 'node:crypto';
import { describeOutlook, ignore, type GoalProgress, type ServerToolResult, type ToolChannel } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';
import { formFor, questionsThrough, readForm, type Ask, type Form } from './questions.ts';

/** Some clients give up on a call that has been silent for a minute. */
const PROGRESS_EVERY_MS = 15_000;
/** Others give up after a minute whatever is sent, and so cancel the goal. */
const MAX_GOAL_WAIT_MS = 45_000;
/** Claude Desktop refuses a result of more than 1 MB. */
const MAX_SCREENSHOT_LENGTH = 950_000;

export interface Attempt {
  signal: AbortSignal;
  onProgress(progress: number, message: string): void;
}

export interface Question {
  form: Form;
  /** Aborts once somebody else has answered, or the call has its result. */
  withdrawn: AbortSignal;
  answer(reply: unknown): void;
}

type Outcome = { result: ServerToolResult } | { question: Question };

const suspended = new LRUCache<string, { call: ResumableCall; question: Question }>({
  max: 10_000,
  ttl: 15 * 60_000,
  ttlAutopurge: true,
});

/**
 * A tool call that may have questions for the user. Current MCP asks by ending the request, and the client then
 * repeats it with the answer, so the call outlives each attempt at it.
 */
export class ResumableCall {
  readonly #cancel = new AbortController();
  readonly #patience = new AbortController();
  readonly #ended = new AbortController();
  readonly #result: Promise<Outcome>;
  #unasked: Question[] = [];
  #attempt: (Attempt & { settle(outcome: Outcome): void }) | undefined;
  #notices = 0;

  constructor(
    readonly channel: ToolChannel,
    name: string,
    args: unknown,
    canAsk: boolean,
  ) {
    const deadline = setTimeout(() => this.#patience.abort(), MAX_GOAL_WAIT_MS);
    const WaitForGoal = {
      Until: this.#patience.signal,
      OnProgress: (step: GoalProgress) =>
        this.#attempt?.onProgress(++this.#notices, describeOutlook(step) ?? step.Message),
      ...(canAsk && questionsThrough(this.#ask)),
    };
    this.#result = channel
      .ExecuteServerTool(name, args, {
        Signal: this.#cancel.signal,
        WaitForGoal,
        MaxScreenshotLength: MAX_SCREENSHOT_LENGTH,
      })
      .then((result) => ({ result }))
      .finally(() => {
        clearTimeout(deadline);
        this.#ended.abort();
      });
    // It may fail between two attempts, and the next one reports that.
    this.#result.catch(ignore);
  }

  /** Keeps the call until its client comes back with the answer, and returns the id to come back with. */
  suspend(question: Question): string {
    const id = randomUUID();
    suspended.set(id, { call: this, question });
    // The client may never come back, so a goal that goes on without its answer is left to the next wait.
    question.withdrawn.addEventListener('abort', () => suspended.has(id) && this.#patience.abort());
    return id;
  }

  /** The call that was suspended under this id, now answered. */
  static resume(channel: ToolChannel, id: string, reply: unknown): ResumableCall | undefined {
    const kept = suspended.get(id);
    if (kept?.call.channel !== channel) return undefined;
    suspended.delete(id);
    kept.question.answer(reply);
    return kept.call;
  }

  /** Resolves at the result, or at the next question. */
  async follow(attempt: Attempt): Promise<Outcome> {
    const cancel = () => this.#cancel.abort();
    if (attempt.signal.aborted) cancel();
    attempt.signal.addEventListener('abort', cancel);
    const heartbeat = setInterval(() => attempt.onProgress(++this.#notices, 'Still working.'), PROGRESS_EVERY_MS);
    try {
      return await new Promise<Outcome>((settle, fail) => {
        this.#attempt = { ...attempt, settle };
        this.#result.then(settle, fail);
        this.#askNext();
      });
    } finally {
      clearInterval(heartbeat);
      attempt.signal.removeEventListener('abort', cancel);
      this.#attempt = undefined;
    }
  }

  readonly #ask: Ask = (message, fields, signal) =>
    new Promise((resolve) => {
      this.#unasked.push({
        form: formFor(message, fields),
        withdrawn: AbortSignal.any([signal, this.#ended.signal]),
        answer: (reply) => resolve(readForm(fields, reply)),
      });
      this.#askNext();
    });

  #askNext(): void {
    this.#unasked = this.#unasked.filter(({ withdrawn }) => !withdrawn.aborted);
    const question = this.#attempt && this.#unasked.shift();
    if (!question) return;
    this.#attempt?.settle({ question });
    // An attempt settles once, so a second question waits for the next.
    this.#attempt = undefined;
  }
}
