import type { OperationInput, OperationName, OperationOutput } from '@wheelhouse/base';
import type { Caller } from '../access/tokens.ts';
import type { ServedSession } from '../sessions/served-session.ts';
import type { SessionDirectory } from '../sessions/session-directory.ts';
import type { MediaSignalling } from '../socket/media-signalling.ts';

export interface CallContext {
  caller: Caller;
  sessions: SessionDirectory;
  /** Empty for an operation on the server as a whole. */
  sessionID: string;
  /** Aborts when nobody wants the reply any more. */
  signal?: AbortSignal;
  /** Present over a WebSocket. */
  media?: MediaSignalling;
}

export type Handler<Name extends OperationName> = (
  input: OperationInput<Name>,
  context: CallContext,
) => OperationOutput<Name> | Promise<OperationOutput<Name>>;

export const sessionOf = ({ sessions, sessionID }: CallContext): ServedSession => sessions.get(sessionID);
