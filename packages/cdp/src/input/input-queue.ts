import { WheelhouseError, mergeMotion, type RemoteBrowserHumanInput } from '@wheelhouse/base';
import { ignore } from '../browser/connection.ts';
import { TIMED_OUT, within } from '../browser/waiting.ts';

const MAX_WAITING_INPUTS = 10_000;
/** A page that is busy, or behind a dialog, acknowledges nothing. */
const ACKNOWLEDGEMENT_WAIT_MS = 1000;

export type Delivery = () => unknown;

/** Delivers one person's input in order, until `signal` aborts. Moves and scrolls that pile up are merged. */
export class InputQueue {
  readonly #waiting: { input: RemoteBrowserHumanInput; deliver: Delivery }[] = [];
  #draining: Promise<void> | undefined;
  /** The page is late with an acknowledgement. Waiting for each later one would hold up the address bar too. */
  #stalledAt: Promise<unknown> | undefined;

  /** `plan` throws for input that cannot be delivered. */
  constructor(
    private readonly plan: (input: RemoteBrowserHumanInput) => Delivery,
    private readonly onFailure: (error: unknown) => void,
    private readonly signal: AbortSignal,
  ) {}

  add(given: RemoteBrowserHumanInput): void {
    if (this.#waiting.length >= MAX_WAITING_INPUTS)
      throw new WheelhouseError('too-many', 'The page is not keeping up with input. Wait a moment.');
    const last = this.#waiting.at(-1);
    const merged = last && mergeMotion(last.input, given);
    const input = merged ?? given;
    const deliver = this.plan(input);
    if (merged) this.#waiting.pop();
    this.#waiting.push({ input, deliver });
    this.#draining ??= this.#drain();
  }

  get isStalled(): boolean {
    return this.#stalledAt !== undefined;
  }

  /** Resolves once the page has taken all that was added, or has been too slow to. */
  async delivered(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    for (let next; !this.signal.aborted && (next = this.#waiting.shift());) {
      const delivered = this.#deliver(next.deliver);
      const outcome = await (this.isStalled
        ? undefined
        : within(delivered, ACKNOWLEDGEMENT_WAIT_MS, this.signal).catch(ignore));
      if (outcome === TIMED_OUT) this.#stalledAt = delivered.then(() => (this.#stalledAt = undefined));
    }
    this.#draining = undefined;
  }

  async #deliver(deliver: Delivery): Promise<void> {
    try {
      await deliver();
    } catch (error) {
      this.onFailure(error);
    }
  }
}
