import { z } from 'zod';
import { personNamed, say, type Message } from '../results/message.ts';

export const floorHolderSchema = z.enum(['Agent', 'Human']);
export type FloorHolder = z.infer<typeof floorHolderSchema>;

/** For calls with no facilitator: grant a request while the agent is asking for help, or whenever no person drives. */
export const autoGrantSchema = z.enum(['never', 'on-help', 'when-free']);
export type AutoGrant = z.infer<typeof autoGrantSchema>;

export interface Person {
  ParticipantID: string;
  Name: string;
}

/** Without whatever else is known of them, such as their role. */
export const personOf = ({ ParticipantID, Name }: Person): Person => ({ ParticipantID, Name });

/** Stands for whoever the host means when it names nobody. */
export const ANONYMOUS: Person = { ParticipantID: 'anonymous', Name: 'A person' };

/** How the agent is told of a person. The name is quoted, since they may have chosen it. */
export function describeHuman(person: Person | null | undefined): Message {
  const isNamed = person && person.ParticipantID !== ANONYMOUS.ParticipantID;
  return isNamed ? say`A human (${personNamed(person.Name)})` : 'A human';
}

/** Who is driving and who is waiting. Times are in milliseconds since the epoch. */
export interface Floor {
  FloorHolder: FloorHolder;
  /** The person driving, or null while the agent is. */
  Holder: Person | null;
  /** When the floor last changed hands. */
  Since: number;
  /** Longest waiting first. */
  Requests: readonly Person[];
  /** Those of the holder and the waiting who have lost their connection, and until when they keep their place. */
  Away: readonly { ParticipantID: string; Until: number }[];
  /** Why the agent is asking for a person. */
  Help: string | null;
  /** The only person who can see the page. It outlasts a turn that its holder did not end. */
  PrivateTo: Person | null;
}

export type ControlChange =
  | 'requested'
  | 'withdrawn'
  | 'declined'
  | 'granted'
  // The four ways in which the wheel returns to the agent.
  | 'yielded'
  | 'reclaimed'
  | 'dropped'
  | 'idle'
  // A connection was lost, or came back in time.
  | 'away'
  | 'back'
  | 'help-asked'
  | 'help-dismissed'
  | 'covered'
  | 'uncovered';

/**
 * Permission to touch the page. Its signal aborts when the floor changes hands, the caller cancels or the session
 * ends. A driver checks it before every input event, and on abort releases whatever the turn still holds down.
 */
export interface Turn {
  readonly Holder: FloorHolder;
  readonly Signal: AbortSignal;
  /** Whose call it is. A reply tells each reader what changed since that reader's last one. Default: the host. */
  readonly Reader?: object;
}

/** A question that only a person, never the agent or a page, can answer. */
export interface Confirmation {
  ConfirmationID: string;
  /** A model may have written it, after reading the page. */
  Reason: string;
  /** The goal that waits for the answer. */
  GoalID?: string;
  /** Set when the question is whether `Context` values may be typed on this host. */
  Host?: string;
  /** When it is denied for want of an answer, in milliseconds since the epoch. */
  ExpiresAt: number;
}

export interface ConfirmationAnswer {
  Approved: boolean;
  /** Who decided, or why nobody did. */
  Detail: string;
}
