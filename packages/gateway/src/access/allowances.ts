import {
  WheelhouseError,
  rateLimit,
  type Identity,
  type OperationName,
  type Person,
  type Role,
  type SessionEvent,
} from '@wheelhouse/base';

const MB = 1024 ** 2;
/** For a shared link together with its guests, and for one person. The audit log ends its session at 128 MB. */
const MAX_OF_LINK = { connections: 1000, loggedBytes: 16 * MB };
const MAX_OF_PERSON = { connections: 100, loggedBytes: 4 * MB };
const MAX_GUESTS = 10_000;
const MAX_INVITATIONS = 10_000;
/** Every change of control lists all who wait, so a long queue makes each entry of the log long. */
const MAX_WAITING = 100;
const ANNOUNCEMENTS_PER_SECOND = 5;
const ANNOUNCEMENT_BURST = 100;

/** The calls that everybody is told of, and that nobody has to grant first. */
const ANNOUNCED = new Set<OperationName>(['join', 'requestControl', 'setPrivate']);
/** The ids of the tokens that many share. */
const LINK_IDS = new Set(['agent', 'facilitator', 'participant', 'viewer', 'admin']);

/** What one person, or one link with its guests, has used. */
class Account {
  connections = 0;
  loggedBytes = 0;
  guests = 0;
  readonly announcements = rateLimit(ANNOUNCEMENT_BURST, ANNOUNCEMENTS_PER_SECOND);

  constructor(
    readonly isLink: boolean,
    /** The link by which a guest came. */
    readonly link?: Account,
  ) {}

  get max() {
    return this.isLink ? MAX_OF_LINK : MAX_OF_PERSON;
  }

  get title(): string {
    return this.isLink ? 'This link' : 'This person';
  }
}

const tooMany = (message: string) => new WheelhouseError('too-many', message, { forPeople: true });
const ASK = 'Ask the facilitator for a new link.';

/** Those who run the session could end it anyway, and must always be able to act. */
const isLimited = ({ Role }: Identity) => Role === 'Participant' || Role === 'Viewer';

/** Each link and each person has a share of the session, so that one who floods it uses up only their own. */
export class Allowances {
  readonly #accounts = new Map<string, Account>();
  readonly #invitations = { admin: 0, facilitators: 0 };
  #holder: Person | null = null;
  #waiting: readonly Person[] = [];

  /** A link's guests stay on its old account, and the new link starts afresh. */
  renewLink(role: Role): void {
    this.#accounts.delete(role.toLowerCase());
  }

  addGuest({ ParticipantID: linkID }: Identity, guestID: string): void {
    const link = this.#accountOf(linkID);
    if (link.guests >= MAX_GUESTS) throw tooMany(`${MAX_GUESTS} people have joined by this link. ${ASK}`);
    link.guests++;
    this.#accounts.set(guestID, new Account(false, link));
  }

  addInvitation({ Role }: Identity): void {
    const by = Role === 'Admin' ? 'admin' : 'facilitators';
    if (++this.#invitations[by] > MAX_INVITATIONS)
      throw tooMany(`The ${by} may invite ${MAX_INVITATIONS} people by name. Give out a shared link.`);
  }

  /** Returns the function to call when the connection closes. */
  connect(who: Identity): () => void {
    this.#requireRoomInLog(who);
    const accounts = this.#accountsOf(who.ParticipantID);
    const full = accounts.find(({ connections, max }) => connections >= max.connections);
    if (full) throw tooMany(`${full.title} has ${full.max.connections} connections. Try again when one has closed.`);
    for (const account of accounts) account.connections++;
    return () => accounts.splice(0).forEach((account) => account.connections--);
  }

  /** Throws unless this call, which changes something, is within the caller's share. The wheel can always be given up. */
  spend(who: Identity, name: OperationName): void {
    if (!isLimited(who) || name === 'yieldControl') return;
    this.#requireRoomInLog(who);
    const own = this.#accountOf(who.ParticipantID);
    // A whole meeting may open its link in the same second.
    if (!ANNOUNCED.has(name) || (name === 'join' && own.isLink)) return;
    if (!own.announcements.tryRemoveTokens(1))
      throw tooMany(
        `A person may rename, ask for the wheel or go private ${ANNOUNCEMENTS_PER_SECOND} times a second. Slow down.`,
      );
    if (name !== 'requestControl' || !own.link) return;
    const ahead = this.#waiting.filter(({ ParticipantID }) => this.#accounts.get(ParticipantID)?.link === own.link);
    if (ahead.length >= MAX_WAITING)
      throw tooMany(`${MAX_WAITING} people who came by this link are waiting. Ask again later.`);
  }

  mayBeLogged(who: Identity): boolean {
    return !this.#spentAccountOf(who);
  }

  /** Counts an event against the person who brought it about. */
  charge(event: SessionEvent): void {
    if (event.Type === 'control') [this.#holder, this.#waiting] = [event.Holder, event.Requests];
    const id = this.#causeOf(event)?.ParticipantID;
    if (id === undefined) return;
    const bytes = Buffer.byteLength(JSON.stringify(event));
    for (const account of this.#accountsOf(id)) account.loggedBytes += bytes;
  }

  #causeOf(event: SessionEvent): Person | null | undefined {
    switch (event.Type) {
      case 'presence':
        return event.Person;
      case 'control':
      case 'refused':
      case 'human-step':
        return event.Who;
      case 'page':
      case 'dialog':
      case 'blocked':
        return this.#holder;
      default:
        return undefined;
    }
  }

  #requireRoomInLog(who: Identity): void {
    const spent = this.#spentAccountOf(who);
    if (spent) throw tooMany(`${spent.title} has added ${spent.max.loggedBytes / MB} MB to the session's log. ${ASK}`);
  }

  #spentAccountOf(who: Identity): Account | undefined {
    if (!isLimited(who)) return undefined;
    return this.#accountsOf(who.ParticipantID).find(({ loggedBytes, max }) => loggedBytes >= max.loggedBytes);
  }

  #accountsOf(id: string): Account[] {
    const own = this.#accountOf(id);
    return own.link ? [own, own.link] : [own];
  }

  #accountOf(id: string): Account {
    const account = this.#accounts.get(id) ?? new Account(LINK_IDS.has(id));
    this.#accounts.set(id, account);
    return account;
  }
}
