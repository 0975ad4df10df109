import {
  BLANK_PAGE,
  applyPageEvent,
  renderMessage,
  type Message,
  type PageEvent,
  type PageState,
  type Person,
  type PersonalMessage,
  type Secrets,
  type SessionEventBody,
} from '@wheelhouse/base';

/** Who is to get something: the agent, one person, everyone who watches, or the audit log. */
export type Audience = 'agent' | 'others' | 'storage' | Pick<Person, 'ParticipantID'>;

/** Where something arose. */
export interface Origin {
  /** The person whose private turn it was. */
  privateTo?: Person | null;
}

type Worded<Event> = Event extends { Summary: string }
  ? Omit<Event, 'Summary' | 'Text'> & { Summary: Message }
  : Event extends { Type: 'control' }
    ? Omit<Event, 'Note'> & { Note?: Message }
    : Event;

/** An event as the session keeps it, before it is worded for an audience. */
export type EventDraft = Worded<SessionEventBody>;
export type PageEventDraft = Worded<PageEvent>;

const MAX_SUMMARY_LENGTH = 500;

const isPerson = (audience: Audience, person: Person) =>
  typeof audience === 'object' && audience.ParticipantID === person.ParticipantID;

export const maySee = (audience: Audience, { privateTo }: Origin): boolean =>
  !privateTo || isPerson(audience, privateTo);

/** Decides who sees what. While the page is private, its events go to one person, and the rest hear only where it ended. */
export class Privacy {
  privateTo: Person | null = null;
  #actual: PageState = BLANK_PAGE;
  #public: PageState = BLANK_PAGE;
  readonly #withheld = new Map<string, PageEventDraft>();

  constructor(
    private readonly secrets: Secrets,
    private readonly publish: (event: PageEventDraft) => void,
    private readonly tell: (participantID: string, message: PersonalMessage) => void,
  ) {}

  get actual(): PageState {
    return this.#actual;
  }

  pageFor(audience: Audience): PageState {
    return this.secrets.Redact(maySee(audience, this) ? this.#actual : this.#public);
  }

  eventFor(_audience: Audience, draft: EventDraft): SessionEventBody {
    if (draft.Type === 'control')
      return this.secrets.Redact({ ...draft, Note: draft.Note && renderMessage(draft.Note) });
    if (!('Summary' in draft)) return this.secrets.Redact(draft);
    const [Summary = '', Text] = [{}, { forPerson: true }].map((wording) =>
      this.secrets.Redact(renderMessage(draft.Summary, wording)).slice(0, MAX_SUMMARY_LENGTH),
    );
    return { ...draft, Summary, Text };
  }

  record(event: PageEventDraft, { privateTo }: Origin = this): void {
    if (['page', 'tabs', 'dialog', 'prompt'].includes(event.Type)) {
      this.#actual = applyPageEvent(this.#actual, event as PageEvent);
      if (privateTo) this.#withheld.set(event.Type, event);
      else this.#public = this.#actual;
    }
    if (!privateTo) return this.publish(event);
    this.tell(privateTo.ParticipantID, { Type: 'private-event', Event: this.eventFor(privateTo, event) as PageEvent });
  }

  /** Shows everyone the page as it now stands. */
  end(): void {
    this.privateTo = null;
    const events = [...this.#withheld.values()];
    this.#withheld.clear();
    for (const event of events) this.record(event);
  }
}
