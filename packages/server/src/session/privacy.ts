import {
  BLANK_PAGE,
  applyPageEvent,
  inWordsOf,
  isGiven,
  maskStrings,
  renderMessage,
  roleMay,
  type Attendee,
  type Confirmation,
  type Floor,
  type GoalState,
  type Matcher,
  type Message,
  type PageEvent,
  type PageState,
  type Person,
  type PersonalMessage,
  type Role,
  type Secrets,
  type SessionEvent,
  type SessionEventBody,
  type SessionState,
  type Wording,
} from '@wheelhouse/base';

/** Who is to get something: the agent, one person, everyone who watches, or the audit log. */
export type Audience = 'agent' | 'others' | 'storage' | { ParticipantID: string; Role?: Role };

export const audienceOf = ({ Role, ParticipantID }: Attendee): Audience =>
  Role === 'Agent' ? 'agent' : { ParticipantID, Role };

/** Where something arose. */
export interface Origin {
  /** The person whose private turn it was. */
  privateTo?: Pick<Person, 'ParticipantID'> | null;
  /** Who wrote the words in it. */
  author?: Audience;
  At?: number;
}

/** How something is shown to one audience. */
export interface View extends Required<Pick<Wording, 'maskEcho' | 'maskName'>> {
  /** For what a page or a driver says. */
  maskPage: (text: string) => string;
  /** For what anyone but the author wrote. */
  maskWords: (text: string) => string;
  /** Whether the host's id for this person is kept from them. It may be an e-mail address or a customer's number. */
  hidesExternalID?: (person: Person) => boolean;
}

type Worded<Event> = Event extends { Summary: string }
  ? Omit<Event, 'Summary' | 'Text'> & { Summary: Message }
  : Event extends { Type: 'control' }
    ? Omit<Event, 'Note'> & { Note?: Message }
    : Event;

interface Redaction {
  Type: 'redacted';
  Events: LoggedEvent[];
  open: OpenWords;
}

/** An event as the session keeps it, before it is worded and masked for an audience. */
export type EventDraft = (Worded<Exclude<SessionEventBody, { Type: 'redacted' }>> | Redaction) &
  Pick<Origin, 'author'> & { writtenAt?: number };
export type LoggedEvent = EventDraft & Pick<SessionEvent, 'Sequence' | 'At'>;
export type PageEventDraft = Worded<PageEvent>;

/** The parts of a session's state that someone wrote. */
export interface OpenWords extends Pick<SessionState, 'Help' | 'Confirmations'> {
  goal: (Origin & { state: GoalState }) | undefined;
}

/** Text is cut only once it has been masked, or the cut could leave the start of a secret. */
const MAX_LENGTHS = {
  Summary: 500,
  Url: 8000,
  TabUrl: 2000,
  Title: 300,
  Dialog: 2000,
  DefaultText: 50_000,
  Speech: 10_000,
  Progress: 160,
};

const idOf = (audience: Audience | undefined) => (typeof audience === 'object' ? audience.ParticipantID : audience);
const knowsEveryone = (audience: Audience) =>
  typeof audience === 'object' ? roleMay(audience.Role ?? 'Viewer', ['Facilitator']) : audience !== 'agent';
const asItIs = (text: string) => text;
const cut = (text: string, max: number) => text.slice(0, max).toWellFormed();

/** Decides who sees what. Every value and picture that leaves a session is first given a view of it here. */
export class Privacy {
  /** While it is set, the page's events go to this person, and the rest hear only where it ended. */
  privateTo: Person | null = null;
  #holderPage: PageState = BLANK_PAGE;
  #publicPage: PageState = BLANK_PAGE;
  readonly #withheld = new Map<string, PageEventDraft>();

  constructor(
    private readonly secrets: Secrets,
    private readonly publish: (event: PageEventDraft) => void,
    private readonly tell: (participantID: string, message: PersonalMessage) => void,
  ) {}

  /** Undefined if it is not for them at all. Nobody's own words are compared with secrets, or they could test guesses. */
  viewFor(audience: Audience, { privateTo, author, At = Infinity }: Origin = {}): View | undefined {
    const id = idOf(audience);
    if (privateTo && privateTo.ParticipantID !== id) return undefined;
    const maskWords = (text: string) => this.secrets.Redact(text, inWordsOf(At));
    return {
      maskWords,
      maskEcho: id === idOf(author) && id !== 'others' ? asItIs : maskWords,
      // Anyone with a link can join twice, and read under one name what became of the other.
      maskName: audience === 'agent' || audience === 'storage' ? maskWords : asItIs,
      maskPage: (text) => this.secrets.Redact(text, ({ typedBy }) => !privateTo || typedBy !== id),
      hidesExternalID: ({ ParticipantID }) => ParticipantID !== id && !knowsEveryone(audience),
    };
  }

  /** The page as it stands, fit for anyone. */
  get page(): PageState {
    return this.secrets.Redact(this.#holderPage);
  }

  pageFor(audience: Audience): PageState {
    return this.viewFor(audience, this) ? this.#holderPage : this.#publicPage;
  }

  eventFor(audience: Audience, { author, writtenAt, ...event }: LoggedEvent): SessionEvent {
    if (event.Type !== 'redacted')
      return showEvent(event, this.#publicView(audience, { author, At: writtenAt ?? event.At }));
    const { open, Events, ...rest } = event;
    return {
      ...rest,
      Events: Events.map((earlier) => this.eventFor(audience, earlier)).filter(
        (earlier) => earlier.Type !== 'redacted',
      ),
      ...this.wordsFor(audience, open),
    };
  }

  wordsFor(
    audience: Audience,
    { goal, Help, Confirmations }: OpenWords,
  ): Pick<SessionState, 'Goal' | 'Help' | 'Confirmations'> {
    const { maskEcho, maskWords } = this.#publicView(audience, { author: 'agent' });
    return {
      Goal: goal ? this.goalFor(audience, goal.state, goal) : null,
      Help: Help && maskEcho(Help),
      Confirmations: Confirmations.map((open) => showConfirmation(open, maskWords)),
    };
  }

  goalFor(audience: Audience, goal: GoalState, { author, At }: Origin): GoalState {
    return showGoal(goal, this.#publicView(audience, { author, At }));
  }

  peopleFor(audience: Audience, floor: Floor, people: Attendee[]): Floor & Pick<SessionState, 'People'> {
    const view = this.#publicView(audience);
    return { ...showNames(floor, view), People: people.map((person) => showAttendee(person, view)) };
  }

  /** Takes an event as the driver reports it. It is masked now, while the drafts of a value are still known. */
  record(event: PageEventDraft, { privateTo }: Origin = this): void {
    const view = this.viewFor(privateTo ?? 'others', { privateTo }) as View;
    const shown = showPage(event, view.maskPage, (value) => this.secrets.Redact(value, isGiven));
    if (['page', 'tabs', 'dialog', 'prompt'].includes(event.Type)) {
      this.#holderPage = applyPageEvent(this.#holderPage, shown as PageEvent);
      if (privateTo) this.#withheld.set(event.Type, event);
      else this.#publicPage = this.#holderPage;
    }
    if (privateTo)
      this.tell(privateTo.ParticipantID, { Type: 'private-event', Event: showEvent(shown, view) as PageEvent });
    else this.publish(shown);
  }

  /** Shows everyone the page as it now stands. */
  end(): void {
    this.privateTo = null;
    const events = [...this.#withheld.values()];
    this.#withheld.clear();
    for (const event of events) this.record(event);
  }

  #publicView(audience: Audience, origin?: Omit<Origin, 'privateTo'>): View {
    return this.viewFor(audience, origin) as View;
  }
}

/** What comes from a document's elements our own driver has masked there. `maskGiven` is for any other driver. */
function showPage(event: PageEventDraft, mask: View['maskPage'], maskGiven: <T>(value: T) => T): PageEventDraft {
  const shown = (text: string, kind: keyof typeof MAX_LENGTHS) => cut(mask(text), MAX_LENGTHS[kind]);
  switch (event.Type) {
    case 'page':
      return { ...event, Url: shown(event.Url, 'Url'), Title: shown(event.Title, 'Title') };
    case 'tabs':
      return {
        ...event,
        Tabs: event.Tabs.map((tab) => ({
          ...tab,
          Url: shown(tab.Url, 'TabUrl'),
          Title: shown(tab.Title, 'Title'),
          ...(tab.PendingUrl && { PendingUrl: shown(tab.PendingUrl, 'TabUrl') }),
        })),
      };
    case 'dialog': {
      if (!event.Dialog) return event;
      const { Message: text, DefaultText } = event.Dialog;
      const words = { Message: shown(text, 'Dialog'), DefaultText: DefaultText && shown(DefaultText, 'DefaultText') };
      return { ...event, Dialog: { ...event.Dialog, ...words } };
    }
    case 'human-step':
      // A name is masked for each audience, or people could test guesses at a secret with their own.
      return typeof event.Summary === 'string' ? { ...maskGiven(event), Who: event.Who } : event;
    case 'blocked':
    case 'download':
      return maskStrings(event, mask);
    default:
      return maskGiven(event);
  }
}

function showGoal(goal: GoalState, { maskEcho, maskWords }: View): GoalState {
  const { Goal, Progress, Detail, Answer, Unchecked, Unconfirmed, Question, Committed } = goal;
  const words = maskStrings({ Progress, Detail, Answer, Unchecked, Unconfirmed, Question, Committed }, maskWords);
  return {
    ...goal,
    ...words,
    Goal: maskEcho(Goal),
    ...(words.Progress && { Progress: cut(words.Progress, MAX_LENGTHS.Progress) }),
  };
}

function showConfirmation(confirmation: Confirmation, mask: View['maskWords']): Confirmation {
  const { Reason, Control } = confirmation;
  return { ...confirmation, Reason: mask(Reason), ...(Control && { Control: maskStrings(Control, mask) }) };
}

function showNames<T>(value: T, view: View): T {
  const { maskName } = view;
  if (maskName === asItIs || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item: unknown) => showNames(item, view)) as T;
  if ('ParticipantID' in value && 'Name' in value) return { ...value, Name: maskName(String(value.Name)) };
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, showNames(item, view)])) as T;
}

function showAttendee({ ExternalID, ...person }: Attendee, view: View): Attendee {
  const isShown = ExternalID !== undefined && !view.hidesExternalID?.(person);
  return { ...showNames(person, view), ...(isShown && { ExternalID: view.maskName(ExternalID) }) };
}

/** Words an event, and masks whatever someone wrote in it. It also takes an event that was shown before. */
export function showEvent(given: Exclude<EventDraft, { Type: 'redacted' }>, view: View): SessionEvent {
  return { ...showNames(given, view), ...wordsOf(given, view) } as SessionEvent;
}

function wordsOf(event: Exclude<EventDraft, { Type: 'redacted' }>, view: View): object | undefined {
  switch (event.Type) {
    case 'tool':
    case 'action':
    case 'human-step': {
      const [Summary, Text] = [view, { ...view, forPerson: true }].map((wording) =>
        cut(renderMessage(event.Summary, wording), MAX_LENGTHS.Summary),
      );
      return { Summary, Text };
    }
    case 'control':
      return { Help: event.Help && view.maskEcho(event.Help), Note: event.Note && renderMessage(event.Note, view) };
    case 'presence':
    case 'invited':
      return { Person: showAttendee(event.Person, view) };
    case 'goal':
      return { Goal: showGoal(event.Goal, view) };
    case 'confirmation': {
      const { Confirmation, Answer } = event;
      return {
        Confirmation: showConfirmation(Confirmation, view.maskWords),
        Answer: Answer && { ...Answer, Detail: view.maskName(Answer.Detail) },
      };
    }
    case 'speech':
      return { Text: cut(view.maskEcho(event.Text), MAX_LENGTHS.Speech) };
    // A refusal names whoever is driving.
    case 'refused':
      return { Reason: view.maskName(event.Reason) };
    case 'relaunch':
    case 'ended':
      return { Reason: view.maskWords(event.Reason) };
    default:
      return undefined;
  }
}

/** Whether these secrets, had they been known, would have changed the event. */
export function holdsSecret(event: LoggedEvent, added: Matcher): boolean {
  if (event.Type === 'redacted') return false;
  let holds = false;
  const check = (text: string) => {
    holds ||= added.find(text, { applies: inWordsOf(event.At) }).length > 0;
    return text;
  };
  wordsOf(event, { maskEcho: check, maskWords: check, maskName: asItIs, maskPage: asItIs });
  return holds;
}

/** An entry of the audit log, with secrets masked that have become known since it was written. */
export function redactEntry(entry: SessionEvent, added: Matcher): SessionEvent {
  const mask = (text: string) => added.mask(text, { applies: inWordsOf(entry.At) });
  if (entry.Type === 'tool' || entry.Type === 'action')
    return { ...entry, ...maskStrings({ Summary: entry.Summary, Text: entry.Text }, mask) };
  if (entry.Type === 'redacted' || entry.Type === 'human-step') return entry;
  return showEvent(entry, { maskEcho: mask, maskWords: mask, maskName: asItIs, maskPage: asItIs });
}
