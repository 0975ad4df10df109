import {
  WheelhouseError,
  clientMessageSchema,
  mediaOperations,
  parseInput,
  sessionOperations,
  type ClientMessage,
  type Floor,
  type Identity,
  type OperationOutput,
  type ReplyID,
  type ServerMessage,
  type Operation,
  type SocketOperationName,
} from '@wheelhouse/base';
import type { FastifyBaseLogger } from 'fastify';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import type { Caller, Tokens } from '../access/tokens.ts';
import { dispatch } from '../calls/dispatch.ts';
import { toProblem } from '../calls/problems.ts';
import { readJson } from '../calls/read-json.ts';
import type { SessionDirectory } from '../sessions/session-directory.ts';
import { MediaSignalling, type ViewerSource } from './media-signalling.ts';

export const HELLO_WAIT_MS = 10_000;
const MAX_PENDING_CALLS = 1024;
const HEARTBEAT_MS = 15_000;
const MAX_UNSENT_BYTES = 64 * 1024 * 1024;

const operationSchema = z.enum(
  Object.entries<Operation>({ ...sessionOperations, ...mediaOperations })
    .filter(([, { RepliesWithFile }]) => !RepliesWithFile)
    .map(([name]) => name as SocketOperationName),
);

export interface SocketServices {
  tokens: Tokens;
  sessions: SessionDirectory;
  media: ViewerSource | undefined;
  log: FastifyBaseLogger;
}

/** One client's WebSocket: its calls, the session's events, and its video signalling. */
export class SessionSocket {
  readonly #media: MediaSignalling;
  readonly #pending = new Map<ReplyID, { cancel: AbortController; resumable: boolean }>();
  readonly #helloDeadline: NodeJS.Timeout;
  readonly #heartbeat: NodeJS.Timeout;
  /** Undefined inside once the caller has been turned away. */
  #caller: Promise<Caller | undefined> | undefined;
  #unsubscribe: (() => void) | undefined;
  #attendance: { identity: Identity; leave: () => void } | undefined;
  #heard = true;
  #sessionEnded = false;

  constructor(
    private readonly socket: WebSocket,
    private readonly sessionID: string,
    private readonly services: SocketServices,
  ) {
    this.#media = new MediaSignalling(services.media, socket, () => this.#send({ Type: 'media-closed' }));
    this.#helloDeadline = setTimeout(() => this.#turnAway(helloFirst()), HELLO_WAIT_MS);
    this.#heartbeat = setInterval(() => this.#checkPulse(), HEARTBEAT_MS);
    socket.on('pong', () => (this.#heard = true));
    socket.on('message', (bytes: Buffer) => this.#receive(bytes));
    socket.once('close', () => this.#dispose());
  }

  greet(token: string | undefined, after: number | undefined): void {
    clearTimeout(this.#helloDeadline);
    this.#caller = this.#welcome(token, after).catch((error: unknown) => {
      this.#turnAway(error);
      return undefined;
    });
  }

  async #welcome(token: string | undefined, after: number | undefined): Promise<Caller | undefined> {
    const caller = await this.services.tokens.verify(token);
    this.services.sessions.admit(caller, 'getSession', this.sessionID);
    const { handle } = this.services.sessions.get(this.sessionID);
    if (this.socket.readyState !== this.socket.OPEN) return undefined;
    this.#attend(caller);
    const State = handle.StateFor(caller.identity.ParticipantID);
    this.#send({
      Type: 'welcome',
      Identity: caller.identity,
      State,
      Missed: after === undefined ? [] : (handle.Events.After(after) ?? null),
      Now: Date.now(),
    });
    const isPrivateToThem = ({ PrivateTo }: Floor) =>
      PrivateTo?.ParticipantID === this.#attendance?.identity.ParticipantID;
    let hasOwnScreen = isPrivateToThem(State);
    this.#unsubscribe = handle.Events.Subscribe((Event) => {
      this.#send({ Type: 'event', Event });
      if (Event.Type === 'control' && isPrivateToThem(Event) !== hasOwnScreen) {
        hasOwnScreen = !hasOwnScreen;
        this.#media.changeScreen().catch((error: unknown) => this.#report(error));
      }
      this.#sessionEnded = Event.Type === 'ended';
      this.#closeIfFinished();
    });
    return caller;
  }

  /** The new connection comes first, so that a person who only changes their name is never away. */
  #attend(caller: Caller): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    const { handle, guests } = this.services.sessions.get(this.sessionID);
    const before = this.#attendance;
    const unwatch = guests.watch(caller, (reason) => {
      this.#turnAway(reason);
      // A client that does not answer the closing must not go on watching.
      this.#dispose();
    });
    const disconnect = handle.Connect(caller.identity, (message) => this.#send(message));
    this.#attendance = { identity: caller.identity, leave: () => [unwatch, disconnect].forEach((undo) => undo()) };
    before?.leave();
  }

  #receive(bytes: Buffer): void {
    try {
      const message = parseInput(clientMessageSchema, readJson(bytes), 'message');
      if (message.Type === 'hello') {
        if (!this.#caller) this.greet(message.Token, message.After);
      } else if (!this.#caller) throw helloFirst();
      else if (message.Type === 'cancel') this.#pending.get(message.ID)?.cancel.abort();
      else void this.#answer(message);
    } catch (error) {
      if (this.#caller) this.#report(error);
      else this.#turnAway(error);
    }
  }

  async #answer({ ID, Operation, Input, CallID }: Extract<ClientMessage, { Type: 'call' }>): Promise<void> {
    if (this.#pending.has(ID)) {
      return this.#report(
        new WheelhouseError('bad-input', 'A call with this ID is still running. Give each call its own.'),
        ID,
      );
    }
    if (this.#pending.size >= MAX_PENDING_CALLS) {
      return this.#report(
        new WheelhouseError('too-many', `${MAX_PENDING_CALLS} calls are running. Wait for their replies.`),
        ID,
      );
    }
    const cancel = new AbortController();
    this.#pending.set(ID, { cancel, resumable: CallID !== undefined });
    try {
      const caller = await this.#caller;
      if (!caller) return;
      const { sessions, tokens } = this.services;
      const name = parseInput(operationSchema, Operation, 'operation');
      sessions.admit(caller, name, this.sessionID);
      const context = { caller, sessions, sessionID: this.sessionID, signal: cancel.signal, media: this.#media };
      const Result = await dispatch(name, Input, context, CallID);
      if (name === 'join') {
        const { Token, ...identity } = Result as OperationOutput<'join'>;
        this.#caller = tokens.verify(Token);
        this.#attend({ ...caller, identity, edition: undefined });
      }
      this.#send({ Type: 'reply', ID, Result });
    } catch (error) {
      this.#report(error, ID);
    } finally {
      this.#pending.delete(ID);
      this.#closeIfFinished();
    }
  }

  /** Calls that were running when the session ended, such as the one that ended it, still get their replies. */
  #closeIfFinished(): void {
    if (this.#sessionEnded && this.#pending.size === 0) this.socket.close(1000, 'The session has ended.');
  }

  #checkPulse(): void {
    if (!this.#heard) return this.socket.terminate();
    this.#heard = false;
    this.socket.ping();
  }

  #send(message: ServerMessage): void {
    if (this.socket.bufferedAmount > MAX_UNSENT_BYTES) this.socket.terminate();
    else this.socket.send(JSON.stringify(message));
  }

  #report(error: unknown, ID?: ReplyID): void {
    this.#send({ Type: 'problem', ID, Problem: toProblem(error, this.services.log) });
  }

  #turnAway(error: unknown): void {
    const Problem = toProblem(error, this.services.log);
    this.#send({ Type: 'problem', Problem });
    this.socket.close(4000 + Problem.status, Problem.title);
  }

  #dispose(): void {
    clearTimeout(this.#helloDeadline);
    clearInterval(this.#heartbeat);
    this.#unsubscribe?.();
    this.#attendance?.leave();
    // A call with an id outlives its connection, so that a retry finds its result.
    for (const { cancel, resumable } of this.#pending.values()) if (!resumable) cancel.abort();
    this.#media.close().catch((error: unknown) => this.services.log.error({ err: error }, 'A viewer failed to close.'));
  }
}

function helloFirst(): WheelhouseError {
  return new WheelhouseError('unauthenticated', 'The first message must be {"Type": "hello", "Token": "..."}.');
}
