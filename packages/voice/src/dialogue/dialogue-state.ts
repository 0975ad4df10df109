import type { ContextNote } from '@wheelhouse/base';
import type { ConversationItem } from '../protocol.ts';

/** Tracks the browser's goal for the agent, and stops the ones that the agent began. */
export class GoalTracker {
  /** The latest step, until it has been spoken of. */
  progress: string | undefined;
  /** What stops each goal that the agent has asked for, oldest first. Only the first can be running. */
  #own: AbortController[] = [];
  #paused = false;
  readonly #confirmations = new Set<string>();
  #interrupted = false;

  get current(): AbortController | null {
    return this.#own[0] ?? null;
  }

  /** Whether a goal has the page, or will take it again by itself. */
  get isUnderWay(): boolean {
    return this.#own.length > 0 || this.#paused;
  }

  /** Whether it has been stopped for someone who spoke, and has yet to say how far it got. */
  get isStopping(): boolean {
    return this.#interrupted;
  }

  begin(stop: AbortController): void {
    this.#own.push(stop);
  }

  /** A goal has ended, or was refused. Default: the one that was running. */
  end(stop = this.current): void {
    const wasRunning = stop === this.current;
    this.#own = this.#own.filter((other) => other !== stop);
    if (!wasRunning) return;
    this.progress = undefined;
    this.#paused = this.#interrupted = false;
    this.#confirmations.clear();
  }

  /**
   * A goal that waits for a person is doing nothing that speech should stop, and stopping it would withdraw the very
   * question that they are talking about.
   */
  interrupt(): void {
    if (this.#own.length === 0 || this.#paused || this.#confirmations.size > 0) return;
    this.#interrupted = true;
    this.progress = undefined;
    this.abandon();
  }

  abandon(): void {
    for (const stop of this.#own) stop.abort();
  }

  follow({ topic, text, event }: ContextNote): void {
    if (event?.Type === 'confirmation' && event.Confirmation.GoalID) {
      const { ConfirmationID } = event.Confirmation;
      if (event.Answer) this.#confirmations.delete(ConfirmationID);
      else this.#confirmations.add(ConfirmationID);
      this.progress = undefined;
    }
    if (topic !== 'goal-progress') return;
    const change = event?.Type === 'goal' ? event.Change : 'progress';
    this.#paused = change === 'paused';
    this.progress = change === 'progress' && !this.#interrupted ? text : undefined;
  }
}

const MAX_HELD = 200;
const PAGE_NOTE_GAP_MS = 2000;

interface Update {
  items: ConversationItem[];
  needsResponse: boolean;
  /** The note that the items tell of, if any. */
  note?: ContextNote;
}

const isAboutPage = ({ note }: Update) => note?.topic === 'page';

/** Holds updates for the model while there is no connection, or while it still awaits a tool's output. */
export class Backlog {
  #held: Update[] = [];
  #pageToldAt = -Infinity;
  readonly #told = new Map<ContextNote['topic'], ContextNote>();

  /** The last note that was sent on each topic, oldest first. */
  get told(): Iterable<ContextNote> {
    return this.#told.values();
  }

  /** A page that keeps navigating cannot crowd out a result. */
  hold(update: Update): void {
    const others = this.#held.filter((held) => !(isAboutPage(held) && isAboutPage(update)));
    this.#held = [...others.slice(1 - MAX_HELD), update];
  }

  /** When `take` will next give a change of address that it is keeping back. */
  get pageDueAt(): number {
    return this.#held.length > 0 ? this.#pageToldAt + PAGE_NOTE_GAP_MS : Infinity;
  }

  /** Some pages change their address many times a second, so such notes are spaced out, unless another update follows. */
  take(now: number): Update[] {
    if (this.#held.every(isAboutPage) && now < this.pageDueAt) return [];
    const taken = this.#held.splice(0);
    if (taken.some(isAboutPage)) this.#pageToldAt = now;
    for (const { note } of taken) {
      if (!note) continue;
      this.#told.delete(note.topic);
      this.#told.set(note.topic, note);
    }
    return taken;
  }
}

export const STOPPED_FOR_SPEECH =
  'It stopped only because someone spoke. Resume it, unless they asked you to stop or to do something else.';

/** Whether the agent should speak or act on a note now, or only know of it. */
export function callsForResponse({ topic, event }: ContextNote, goalIsUnderWay: boolean): boolean {
  // A goal goes on by itself once it has its answer, or the wheel.
  if (event?.Type === 'confirmation') return !event.Answer || !event.Confirmation.GoalID;
  if (event?.Type === 'control') return !goalIsUnderWay && (!!event.Note || event.Change === 'help-dismissed');
  return topic === 'goal' || topic === 'ended';
}
