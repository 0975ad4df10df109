import type { Redactor, SessionEvent, SessionEventBody, SessionEventListener } from '@wheelhouse/base';

const MAX_EVENTS_KEPT = 1000;

/** One session's numbered events. The latest are kept, so that a subscriber can resume. */
export class EventStream {
  readonly #kept: SessionEvent[] = [];
  readonly #listeners = new Set<SessionEventListener>();
  readonly #undelivered: SessionEvent[] = [];
  #sequence = 0;
  #ended = false;

  constructor(
    private readonly redactor: Redactor,
    private readonly now: () => number,
    private readonly onListenerError: (error: unknown) => void,
  ) {}

  /** The number of the latest event. */
  get Sequence(): number {
    return this.#sequence;
  }

  get kept(): readonly SessionEvent[] {
    return this.#kept;
  }

  /** Returns the function that unsubscribes. */
  Subscribe(listener: SessionEventListener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** The events after this number, or undefined if some of them are no longer kept. */
  After(sequence: number): SessionEvent[] | undefined {
    const missed = this.#sequence - sequence;
    return missed < 0 || missed > this.#kept.length ? undefined : this.#kept.slice(this.#kept.length - missed);
  }

  Publish(body: SessionEventBody): void {
    if (this.#ended) return;
    this.#ended = body.Type === 'ended';
    const event = { ...this.redactor.Redact(body), Sequence: ++this.#sequence, At: this.now() };
    if (this.#kept.push(event) > MAX_EVENTS_KEPT) this.#kept.shift();
    // A listener may cause an event of its own, which must not overtake this one at the other listeners.
    if (this.#undelivered.push(event) > 1) return;
    for (const next of this.#undelivered) this.#deliver(next);
    this.#undelivered.length = 0;
  }

  #deliver(event: SessionEvent): void {
    for (const listener of this.#listeners) {
      try {
        listener(event);
      } catch (error) {
        this.onListenerError(error);
      }
    }
    if (event.Type === 'ended') this.#listeners.clear();
  }
}
