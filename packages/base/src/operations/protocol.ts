import { z } from 'zod';
import { WheelhouseError, type ErrorCode } from '../errors.ts';
import type { PersonalMessage, SessionEvent } from '../session/events.ts';
import type { SessionState } from '../session/state.ts';
import type { Identity } from './operation-table.ts';

/** All that a client needs to reach one session. */
export interface SessionAddress {
  /** The server's address. */
  url: string;
  sessionID: string;
  token: string;
}

/** The token goes in the fragment, which browsers send to no server and no referrer. */
export function linkFor({ url, sessionID, token }: SessionAddress): string {
  return `${url}/s/${sessionID}#token=${token}`;
}

export function parseLink(link: string): SessionAddress {
  const [, url, sessionID, token] =
    /^(https?:\/\/[^?#]+)\/s\/([\w-]+)(?:\?[^#]*)?#token=([\w.-]+)$/.exec(link.trim()) ?? [];
  if (url && sessionID && token) return { url, sessionID, token };
  throw new WheelhouseError('bad-input', 'This link is incomplete. Copy all of it, including the part after "#".', {
    forPeople: true,
  });
}

/** An RFC 9457 problem document. */
export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string().describe('Names the cause and the remedy.'),
  code: z.string(),
  forPeople: z.string().optional().describe('The same in words to show a person.'),
});
export type Problem = z.infer<typeof problemSchema> & { type: 'about:blank'; code: ErrorCode };

const statuses: Record<ErrorCode, [status: number, title: string]> = {
  'bad-input': [400, 'Bad Request'],
  unauthenticated: [401, 'Unauthorized'],
  forbidden: [403, 'Forbidden'],
  'not-found': [404, 'Not Found'],
  refused: [409, 'Conflict'],
  'too-large': [413, 'Content Too Large'],
  'too-many': [429, 'Too Many Requests'],
  unsupported: [501, 'Not Implemented'],
  unavailable: [503, 'Service Unavailable'],
};

export function problemFor({ Code, message, ForPeople }: WheelhouseError): Problem {
  const [status, title] = statuses[Code];
  return { type: 'about:blank', title, status, detail: message, code: Code, forPeople: ForPeople };
}

export function errorFrom({ code, detail, forPeople }: Problem): WheelhouseError {
  return new WheelhouseError(code, detail, { forPeople });
}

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
  /** The first asks for the server's beats. Each later one repeats the `At` of the last that came. */
  z.strictObject({ Type: z.literal('beat'), At: z.number() }),
]);
export type ClientMessage = z.infer<typeof clientMessageSchema>;
export type ReplyID = z.infer<typeof replyID>;

/** These are the text messages. A binary one belongs to the socket's video. */
export type ServerMessage =
  /**
   * `Missed` holds the events since `After`; it is null if some are no longer kept. `State` includes them all.
   * `Now` is the server's clock, which every time in the state is by.
   */
  | {
      Type: 'welcome';
      Identity: Identity;
      State: SessionState;
      Missed: SessionEvent[] | null;
      Now: number;
      HolderGraceMs: number;
    }
  /** `Heard` says whether anything has come from the client since the last beat. */
  | { Type: 'beat'; At: number; Heard: boolean }
  /** The next `Count` binary messages are one. Only a client that beats is sent this. */
  | { Type: 'pieces'; Count: number }
  | { Type: 'event'; Event: SessionEvent }
  | PersonalMessage
  | { Type: 'reply'; ID: ReplyID; Result: unknown }
  /** Without an `ID`, it concerns the socket or a message that could not be read. */
  | { Type: 'problem'; ID?: ReplyID; Problem: Problem }
  /** The server lost this socket's video. `openMedia` starts it again. */
  | { Type: 'media-closed' };

export const HEARTBEAT_MS = 15_000;
export const BEAT_MS = 500;
/** A socket that beats, or a video track, has stalled once it has been silent for this long. */
export const MAX_SILENCE_MS = 2300;

/** What `keepAlive` needs of a `ws` socket. */
interface Pingable {
  ping(): void;
  terminate(): void;
  on(event: 'pong' | 'close', listener: () => void): unknown;
}

/** Pings a WebSocket until it closes, and terminates it if a ping is still unanswered at the next. */
export function keepAlive(socket: Pingable): void {
  let answered = true;
  const timer = setInterval(() => {
    if (!answered) return socket.terminate();
    answered = false;
    socket.ping();
  }, HEARTBEAT_MS);
  socket.on('pong', () => (answered = true));
  socket.on('close', () => clearInterval(timer));
}
