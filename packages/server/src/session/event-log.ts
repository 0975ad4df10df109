import type { EventPage, SessionEvent, SessionEventListener } from '@wheelhouse/base';
import { EventHistory } from './event-history.ts';
import type { Audience, EventDraft, LoggedEvent, Privacy } from './privacy.ts';

const MAX_EVENTS_KEPT = 1000;

/** A session's events, as one audience sees them. */
export interface EventStream {
  /** The number of the latest event. */
  readonly Sequence: number;
  /** Returns the function that unsubscribes. */
  Subscribe(listener: SessionEventListener): () => void;
  /** The events after this number, or undefined if some of them are no longer kept. */
  After(sequence: number): SessionEvent[] | undefined;
}

/** One session's numbered events. The latest are kept, so that a subscriber can resume. */
export class EventLog {
  readonly kept: LoggedEvent[] = [];
  sequence = 0;
  readonly #history = new EventHistory();
  readonly #listeners = new Set<(event: LoggedEvent) => void>();
  readonly #undelivered: LoggedEvent[] = [];

  constructor(
    private readonly privacy: Privacy,
    private readonly onListenerError: (error: unknown) => void,
  ) {}

  streamFor(audience: Audience): EventStream {
    const shown = (event: LoggedEvent) => this.privacy.eventFor(audience, event);
    const latest = () => this.sequence;
    return {
      get Sequence() {
        return latest();
      },
      Subscribe: (listener) => this.subscribe((event) => listener(shown(event))),
      After: (sequence) => {
        const first = this.kept.length - (this.sequence - sequence);
        return first < 0 || first > this.kept.length ? undefined : this.kept.slice(first).map(shown);
      },
    };
  }

  /** It is masked as it is read, so also for the secrets that have become known since. */
  pageFor(audience: Audience, before = Infinity): EventPage {
    const { Events, Earlier } = this.#history.before(before);
    return { Events: Events.map((event) => this.privacy.eventFor(audience, event)), Earlier };
  }

  /** The history that is older than what `kept` holds now, a part at a time. */
  older(): AsyncIterable<LoggedEvent[]> {
    return this.#history.blocksBefore(this.kept[0]?.Sequence ?? 0);
  }

  /** For the session's own parts. Whatever leaves it comes from `streamFor` or `pageFor`. */
  subscribe(listener: (event: LoggedEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  publish(draft: EventDraft): void {
    if (this.kept.at(-1)?.Type === 'ended') return;
    const event = { ...draft, Sequence: ++this.sequence, At: Date.now() };
    if (this.kept.push(event) > MAX_EVENTS_KEPT) this.kept.shift();
    this.#history.add(event);
    // A listener may cause an event of its own, which must not overtake this one at the other listeners.
    if (this.#undelivered.push(event) > 1) return;
    for (const next of this.#undelivered) this.#deliver(next);
    this.#undelivered.length = 0;
  }

  #deliver(event: LoggedEvent): void {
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
