import { randomUUID } from 'node:crypto';
import type { GoalProgress, ServerToolResult, ToolChannel } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';

/** Clients give up on a call that has been silent for a minute. */
const HEARTBEAT_MS = 15_000;

export interface Attempt {
  signal: AbortSignal;
  onProgress(progress: number, message: string): void;
}

type Turning = { result: ServerToolResult } | { question: string };

const awaitingAnswer = new LRUCache<string, WaitingCall>({ max: 10_000, ttl: 15 * 60_000, ttlAutopurge: true });

/**
 * A tool call that may run a goal. MCP asks its user by ending the request, and the client then repeats it with the
 * answer, so the call outlives each attempt at it.
 */
export class WaitingCall {
  readonly id = randomUUID();
  readonly #cancel = new AbortController();
  readonly #result: Promise<Turning>;
  #attempt: (Attempt & { turn(turning: Turning): void }) | undefined;
  #question: { text: string; asked: boolean; answer(approved: boolean): void } | undefined;
  #notices = 0;

  constructor(
    readonly channel: ToolChannel,
    name: string,
    args: unknown,
    canAsk: boolean,
  ) {
    const OnProgress = ({ Message }: GoalProgress) => this.#attempt?.onProgress(++this.#notices, Message);
    const Confirm = (text: string) =>
      new Promise<boolean>((answer) => {
        this.#question = { text, asked: false, answer };
        this.#askIfDue();
      });
    const WaitForGoal = { OnProgress, Confirm: canAsk ? Confirm : undefined };
    this.#result = channel
      .ExecuteServerTool(name, args, { Signal: this.#cancel.signal, WaitForGoal })
      .then((result) => ({ result }));
  }

  /** The call that asked a question under this id, now answered. */
  static resume(channel: ToolChannel, id: string, approved: boolean): WaitingCall | undefined {
    const call = awaitingAnswer.get(id);
    if (call?.channel !== channel) return undefined;
    awaitingAnswer.delete(id);
    // A facilitator may have answered first, and the goal have come to another question since.
    if (call.#question?.asked) call.#question.answer(approved);
    return call;
  }

  /** Resolves at the result, or at the next question. */
  async follow(attempt: Attempt): Promise<Turning> {
    const cancel = () => this.#cancel.abort();
    if (attempt.signal.aborted) cancel();
    attempt.signal.addEventListener('abort', cancel);
    const heartbeat = setInterval(() => attempt.onProgress(++this.#notices, 'Still working.'), HEARTBEAT_MS);
    try {
      return await new Promise<Turning>((turn, fail) => {
        this.#attempt = { ...attempt, turn };
        this.#result.then(turn, fail);
        this.#askIfDue();
      });
    } finally {
      clearInterval(heartbeat);
      attempt.signal.removeEventListener('abort', cancel);
      this.#attempt = undefined;
    }
  }

  #askIfDue(): void {
    if (!this.#attempt || !this.#question || this.#question.asked) return;
    this.#question.asked = true;
    awaitingAnswer.set(this.id, this);
    this.#attempt.turn({ question: this.#question.text });
  }
}
