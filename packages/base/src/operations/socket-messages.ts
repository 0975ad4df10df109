import { z } from 'zod';
import type { PersonalMessage, SessionEvent } from '../session/events.ts';
import type { SessionState } from '../session/state.ts';
import type { Identity } from './operation-table.ts';
import type { Problem } from './problem.ts';

/** The most that one HTTP body or WebSocket message may hold. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

export const callIDSchema = z.string().min(1).max(200);
export const resumePointSchema = z.int().min(0).optional();
const replyID = z.union([z.string().max(200), z.number()]);

export const clientMessageSchema = z.discriminatedUnion('Type', [
  /** The first message, unless the upgrade carried a token. `After` is the number of the last event seen. */
  z.strictObject({ Type: z.literal('hello'), Token: z.string().max(4000), After: resumePointSchema }),
  /** `ID` comes back in the reply. `CallID` makes a retry harmless, also over another connection. */
  z.strictObject({
    Type: z.literal('call'),
    ID: replyID,
    Operation: z.string().max(200),
    Input: z.unknown().optional(),
    CallID: callIDSchema.optional(),
  }),
  z.strictObject({ Type: z.literal('cancel'), ID: replyID }),
]);
export type ClientMessage = z.infer<typeof clientMessageSchema>;
export type ReplyID = z.infer<typeof replyID>;

/** These are the text messages. A binary one belongs to the socket's video. */
export type ServerMessage =
  /**
   * `Missed` holds the events since `After`; it is null if some are no longer kept. `State` includes them all.
   * `Now` is the server's clock, which every time in the state is by.
   */
  | { Type: 'welcome'; Identity: Identity; State: SessionState; Missed: SessionEvent[] | null; Now: number }
  | { Type: 'event'; Event: SessionEvent }
  | PersonalMessage
  | { Type: 'reply'; ID: ReplyID; Result: unknown }
  /** Without an `ID`, it concerns the socket or a message that could not be read. */
  | { Type: 'problem'; ID?: ReplyID; Problem: Problem }
  /** The server lost this socket's video. `openMedia` starts it again. */
  | { Type: 'media-closed' };
