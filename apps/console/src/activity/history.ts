import { ignore, isHistory, type EventPage, type SessionEvent } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';
import { useEffect, useReducer } from 'preact/hooks';

/** Trimming waits until this many can go at once. */
const TRIM_BY = 1000;

/** A session's latest events without a gap, and as many of the earlier ones as have been asked for. */
class History {
  /** Oldest first. */
  events: readonly SessionEvent[] = [];
  earlier: EventPage['Earlier'] = 'more';
  readonly listeners = new Set<() => void>();
  /** The number of the last event that has been heard of. */
  #sequence: number;
  /** The page that is on its way, with the events that have been masked anew meanwhile. */
  #loading: { masked: SessionEvent[] } | undefined;

  constructor(private readonly connection: SessionConnection) {
    this.#sequence = connection.state.Sequence;
    connection.on('event', (event) => this.#add(event));
    connection.on('change', () => this.#skipTo(connection.state.Sequence));
  }

  loadEarlier(): void {
    if (this.#loading || this.earlier !== 'more') return;
    const loading = (this.#loading = { masked: [] });
    const Before = this.events[0]?.Sequence ?? this.#sequence + 1;
    const take = ({ Events, Earlier }: EventPage) => {
      if (this.#loading !== loading) return;
      this.#loading = undefined;
      this.earlier = Earlier;
      this.#set([...replacing(Events, loading.masked), ...this.events]);
    };
    // After a failure, the next scroll or event asks again.
    void this.connection
      .call('listEvents', { Before })
      .then(take, ignore)
      .finally(() => this.#loading === loading && (this.#loading = undefined));
  }

  /** Lets go of events from well before this number, so that a page which is open all day stays fast. */
  trimBefore(sequence: number): void {
    const unneeded = this.events.findIndex(({ Sequence }) => Sequence >= sequence);
    if (unneeded < 2 * TRIM_BY) return;
    [this.earlier, this.#loading] = ['more', undefined];
    this.#set(this.events.slice(unneeded - TRIM_BY));
  }

  #add(event: SessionEvent): void {
    this.#skipTo(event.Sequence - 1);
    this.#sequence = event.Sequence;
    if (isHistory(event)) this.#set([...this.events, event]);
    if (event.Type !== 'redacted') return;
    this.#loading?.masked.push(...event.Events);
    this.#set(replacing(this.events, event.Events));
  }

  /** After a long outage, what was missed may have masked any of the events, so all are fetched anew. */
  #skipTo(sequence: number): void {
    if (sequence <= this.#sequence) return;
    [this.#sequence, this.earlier, this.#loading] = [sequence, 'more', undefined];
    this.#set([]);
  }

  #set(events: readonly SessionEvent[]): void {
    this.events = events;
    for (const listener of this.listeners) listener();
  }
}

function replacing(events: readonly SessionEvent[], masked: SessionEvent[]): SessionEvent[] {
  const byNumber = new Map(masked.map((event) => [event.Sequence, event]));
  return events.map((event) => byNumber.get(event.Sequence) ?? event);
}

const histories = new WeakMap<SessionConnection, History>();

/** Renders again whenever it changes. */
export function useHistory(connection: SessionConnection): History {
  const history = histories.get(connection) ?? new History(connection);
  histories.set(connection, history);
  const [, render] = useReducer((count: number, _change: void) => count + 1, 0);
  useEffect(() => {
    history.listeners.add(render);
    render();
    return () => void history.listeners.delete(render);
  }, [history]);
  return history;
}
