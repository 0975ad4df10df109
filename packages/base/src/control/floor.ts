import { z } from 'zod';
import type { RemoteBrowserAction } from '../actions/actions.ts';
import { personNamed, say, type Message } from '../results/message.ts';
import { namedObject } from '../schemas.ts';
import type { ApprovalGate } from './approvals.ts';

export const floorHolderSchema = z.enum(['Agent', 'Human']);
export type FloorHolder = z.infer<typeof floorHolderSchema>;

/** For calls with no facilitator: grant a request while the agent is asking for help, or whenever no person drives. */
export const autoGrantSchema = z.enum(['never', 'on-help', 'when-free']);
export type AutoGrant = z.infer<typeof autoGrantSchema>;

export const personSchema = namedObject('Person', { ParticipantID: z.string(), Name: z.string() });
export type Person = z.infer<typeof personSchema>;

/** Only the id and the name, without other fields such as the role. */
export const personOf = ({ ParticipantID, Name }: Person): Person => ({ ParticipantID, Name });

/** The person in a host's call that names none. */
export const ANONYMOUS: Person = { ParticipantID: 'anonymous', Name: 'A person' };

/** How the agent is told of a person. The name is quoted, since they may have chosen it. */
export function describeHuman(person: Person | null | undefined): Message {
  const isNamed = person && person.ParticipantID !== ANONYMOUS.ParticipantID;
  return isNamed ? say`A human (${personNamed(person.Name)})` : 'A human';
}

/** Who is driving and who is waiting. Times are in milliseconds since the epoch. */
export const floorSchema = z.object({
  FloorHolder: floorHolderSchema,
  Holder: personSchema.nullable().describe('The person driving, or null while the agent is.'),
  Since: z.number().describe('When the floor last changed hands.'),
  Requests: z.array(personSchema).readonly().describe('Longest waiting first.'),
  Away: z
    .array(z.object({ ParticipantID: z.string(), Until: z.number() }))
    .readonly()
    .describe(
      'Those of the holder and the waiting who have lost their connection, and until when they keep their place.',
    ),
  Help: z.string().nullable().describe('Why the agent is asking for a person.'),
  PrivateTo: personSchema
    .nullable()
    .describe('The only person who can see the page. It outlasts a turn that its holder did not end.'),
});
export type Floor = z.infer<typeof floorSchema>;

export const controlChangeSchema = z.enum([
  'requested',
  'withdrawn',
  'declined',
  'granted',
  // The four ways in which the wheel returns to the agent.
  'yielded',
  'reclaimed',
  'dropped',
  'idle',
  // A connection was lost, or came back in time.
  'away',
  'back',
  'help-asked',
  'help-dismissed',
  'covered',
  'uncovered',
  // Of someone who drives, waits or has the page to themselves.
  'renamed',
]);
export type ControlChange = z.infer<typeof controlChangeSchema>;

/**
 * Permission to touch the page. Its signal aborts when the floor changes hands, the caller cancels or the session
 * ends. A driver checks it before every input event, and on abort releases whatever the turn still holds down.
 */
export interface Turn {
  readonly Holder: FloorHolder;
  readonly Signal: AbortSignal;
  /** The person, in a turn of theirs. */
  readonly ParticipantID?: string;
  /** Identifies the caller, since each one's reply lists the changes since its own last reply. Default: the host. */
  readonly Reader?: object;
  /** In an agent's turn. A driver passes it each control before it activates one. */
  readonly Gate?: ApprovalGate;
  /** The call's next action. Unless there is a surprise, a driver may leave the page to that one's report. */
  readonly Next?: RemoteBrowserAction;
}

export interface CallOptions {
  /** Stops the call before its next input event. */
  Signal?: AbortSignal;
}

export const sessionRoleSchema = z.enum(['Agent', 'Facilitator', 'Participant', 'Viewer']);
export type SessionRole = z.infer<typeof sessionRoleSchema>;
export const roleSchema = z.enum([...sessionRoleSchema.options, 'Admin']);
export type Role = z.infer<typeof roleSchema>;

const alsoActsAs: Partial<Record<Role, Role>> = { Facilitator: 'Participant' };

/** The admin may do everything, and a facilitator all that a participant may. */
export function roleMay(role: Role, allowed: readonly Role[]): boolean {
  return role === 'Admin' || allowed.some((needed) => needed === role || needed === alsoActsAs[role]);
}
