import type { ContextNote } from '@wheelhouse/base';
import type { ConversationItem } from '../realtime/protocol.ts';

const MAX_HELD = 200;
const PAGE_NOTE_GAP_MS = 2000;

export interface News {
  items: ConversationItem[];
  needsResponse: boolean;
  /** The note that the items tell of, if any. */
  note?: ContextNote;
}

const isAboutPage = ({ note }: News) => note?.topic === 'page';

/** News that waits for a session, or for an output that it must not come before. */
export class Backlog {
  #held: News[] = [];
  #pageToldAt = -Infinity;
  readonly #told = new Map<ContextNote['topic'], ContextNote>();

  /** The last note that was sent on each topic, oldest first. */
  get told(): Iterable<ContextNote> {
    return this.#told.values();
  }

  /** A page that keeps navigating cannot crowd out a result. */
  hold(news: News): void {
    const others = this.#held.filter((held) => !(isAboutPage(held) && isAboutPage(news)));
    this.#held = [...others.slice(1 - MAX_HELD), news];
  }

  /** When `take` will next give a change of address that it is keeping back. */
  get pageDueAt(): number {
    return this.#held.length > 0 ? this.#pageToldAt + PAGE_NOTE_GAP_MS : Infinity;
  }

  /** Some pages change their address many times a second, so such notes are spaced out, unless other news follows. */
  take(now: number): News[] {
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
