import { roleMay, type Attendee, type Person, type PersonalMessage, type Role } from '@wheelhouse/base';

/** Someone who made a call or lost their connection this recently is taken to be polling, or reloading their page. */
const ABSENCE_MS = 60_000;

export type PersonalListener = (message: PersonalMessage) => void;

/** Who is connected to a session. A person may have several connections, and is gone with the last. */
export class Attendance {
  readonly #present = new Map<string, { person: Attendee; connections: Set<{ listener?: PersonalListener }> }>();
  readonly #heardAt = new Map<Role, number>();

  constructor(private readonly onChange: (person: Attendee, present: boolean) => void) {}

  get people(): Attendee[] {
    return [...this.#present.values()].map(({ person }) => person);
  }

  /** Whether anyone who may act in this role is here, or was a moment ago. */
  has(role: Role): boolean {
    const lately = [...this.#heardAt].filter(([, at]) => Date.now() - at < ABSENCE_MS).map(([heard]) => heard);
    return [...this.people.map(({ Role }) => Role), ...lately].some((held) => roleMay(held, [role]));
  }

  /** Returns the function to call when the connection ends. */
  connect({ ParticipantID, Name, Role, ExternalID }: Attendee, listener?: PersonalListener): () => void {
    const connection = { listener };
    const before = this.#present.get(ParticipantID);
    const present = before ?? { person: { ParticipantID, Name, Role, ExternalID }, connections: new Set() };
    present.connections.add(connection);
    this.#present.set(ParticipantID, present);
    if (!before) this.onChange(present.person, true);
    return () => {
      if (!present.connections.delete(connection) || present.connections.size > 0) return;
      this.#present.delete(ParticipantID);
      this.hear(present.person);
      this.onChange(present.person, false);
    };
  }

  rename({ ParticipantID, Name }: Person): void {
    const present = this.#present.get(ParticipantID);
    if (!present) return;
    present.person = { ...present.person, Name };
    // They go last, as they do for a client that follows the events.
    this.#present.delete(ParticipantID);
    this.#present.set(ParticipantID, present);
    this.onChange(present.person, true);
  }

  hear(person: Attendee): void {
    this.#heardAt.set(person.Role, Date.now());
  }

  readonly tell = (participantID: string, message: PersonalMessage): void => {
    for (const { listener } of this.#present.get(participantID)?.connections ?? []) listener?.(message);
  };
}
