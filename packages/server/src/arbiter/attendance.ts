import { roleMay, type Attendee, type PersonalMessage } from '@wheelhouse/base';

/** A facilitator who has no connection, but has made a call this recently, is taken to be polling. */
const POLLING_WINDOW_MS = 60_000;

export type PersonalListener = (message: PersonalMessage) => void;

const facilitates = ({ Role }: Attendee) => roleMay(Role, ['Facilitator']);

/** Who is connected to a session. A person may have several connections, and is gone with the last. */
export class Attendance {
  readonly #present = new Map<string, { person: Attendee; connections: Set<{ listener?: PersonalListener }> }>();
  #facilitatorHeardAt = -Infinity;

  constructor(private readonly onChange: (person: Attendee, present: boolean) => void) {}

  get people(): Attendee[] {
    return [...this.#present.values()].map(({ person }) => person);
  }

  get hasFacilitator(): boolean {
    return this.people.some(facilitates) || Date.now() - this.#facilitatorHeardAt < POLLING_WINDOW_MS;
  }

  /** Returns the function to call when the connection ends. */
  connect({ ParticipantID, Name, Role }: Attendee, listener?: PersonalListener): () => void {
    const connection = { listener };
    const person = { ParticipantID, Name, Role };
    const before = this.#present.get(ParticipantID);
    const connections = (before?.connections ?? new Set()).add(connection);
    if (before?.person.Name !== Name) {
      this.#present.delete(ParticipantID);
      this.#present.set(ParticipantID, { person, connections });
      this.onChange(person, true);
    }
    return () => {
      if (!connections.delete(connection) || connections.size > 0) return;
      this.#present.delete(ParticipantID);
      this.onChange(person, false);
    };
  }

  hear(person: Attendee): void {
    if (facilitates(person) && !this.#present.has(person.ParticipantID)) this.#facilitatorHeardAt = Date.now();
  }

  readonly tell = (participantID: string, message: PersonalMessage): void => {
    for (const { listener } of this.#present.get(participantID)?.connections ?? []) listener?.(message);
  };
}
