import { BLANK_PAGE, applyPageEvent, type PageEvent, type PageState, type Person } from '@wheelhouse/base';

/** What is known of the page. While it is private, news goes to one person, and the rest hear it when that ends. */
export class PageNews {
  #actual: PageState = BLANK_PAGE;
  #public: PageState = BLANK_PAGE;
  #privateTo: Person | null = null;
  readonly #withheld = new Map<string, PageEvent>();

  constructor(
    private readonly publish: (event: PageEvent) => void,
    private readonly whisper: (participantID: string, event: PageEvent) => void,
  ) {}

  get actual(): PageState {
    return this.#actual;
  }

  get isPrivate(): boolean {
    return this.#privateTo !== null;
  }

  seenBy(participantID?: string): PageState {
    return participantID !== undefined && participantID === this.#privateTo?.ParticipantID
      ? this.#actual
      : this.#public;
  }

  tell(event: PageEvent): void {
    this.#actual = applyPageEvent(this.#actual, event);
    if (!this.#privateTo) {
      this.#public = this.#actual;
      return this.publish(event);
    }
    // Only where things stand is told afterwards, not the way there.
    if (['page', 'tabs', 'dialog', 'prompt'].includes(event.Type)) this.#withheld.set(event.Type, event);
    this.whisper(this.#privateTo.ParticipantID, event);
  }

  keepPrivateTo(person: Person | null): void {
    this.#privateTo = person;
    if (person) return;
    const news = [...this.#withheld.values()];
    this.#withheld.clear();
    for (const event of news) this.tell(event);
  }
}
