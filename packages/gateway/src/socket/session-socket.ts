import {
  WheelhouseError,
  clientMessageSchema,
  mediaOperations,
  parseInput,
  resumePointSchema,
  sessionOperations,
  type ClientMessage,
  type Floor,
  type Identity,
  type MediaOperationName,
  type Operation,
  type OperationOutput,
  type ReplyID,
  type ServerMessage,
  type SocketOperationName,
} from '@wheelhouse/base';
import { audienceOf, partsOf } from '@wheelhouse/server';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import type { Caller } from '../access/tokens.ts';
import { dispatch } from '../calls/dispatch.ts';
import { readJson } from '../http/app.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';
import {
  AuthenticatedSocket,
  addWebSocketRoute,
  requireRoomForSocket,
  type SocketRoute,
} from './authenticated-socket.ts';
import { MediaSignalling, type ViewerSource } from './media-signalling.ts';
import { Pulse } from './pulse.ts';

const MAX_PENDING_CALLS = 1024;

const operationSchema = z.enum(
  Object.entries<Operation>({ ...sessionOperations, ...mediaOperations })
    .filter(([, { RepliesWithFile }]) => !RepliesWithFile)
    .map(([name]) => name as SocketOperationName),
);

const isMediaOperation = (name: string): name is MediaOperationName => name in mediaOperations;

type Incoming = Exclude<ClientMessage, { Type: 'hello' }>;

export function addSessionSocketRoute(
  app: FastifyInstance,
  sessions: SessionRegistry,
  media: ViewerSource | undefined,
): void {
  async function onRequest(request: FastifyRequest<SocketRoute>): Promise<void> {
    request.query.after = parseInput(resumePointSchema, request.query.after, '"after"');
    await requireRoomForSocket(request);
  }
  addWebSocketRoute(app, 'ws', onRequest, (socket, request) => new SessionSocket(socket, request, sessions, media));
}

/** One client's WebSocket: its calls, the session's events, and its video signalling. */
class SessionSocket extends AuthenticatedSocket<Incoming, ServerMessage> {
  protected readonly maxUnsentBytes = 64 * 1024 * 1024;
  readonly #media: MediaSignalling;
  readonly #pending = new Map<ReplyID, { cancel: AbortController; resumable: boolean }>();
  #unsubscribe: (() => void) | undefined;
  #presence: { identity: Identity; leave: () => void } | undefined;
  #disconnect: (() => void) | undefined;
  #pulse: Pulse | undefined;
  #hasOwnScreen = false;
  #sessionEnded = false;

  constructor(
    socket: WebSocket,
    request: FastifyRequest<SocketRoute>,
    sessions: SessionRegistry,
    media?: ViewerSource,
  ) {
    super(socket, request, sessions);
    this.#media = new MediaSignalling(
      media,
      (jpeg, mayBeSlow) => (mayBeSlow && this.#pulse ? this.#pulse.sendInPieces(jpeg) : socket.send(jpeg)),
      () => this.send({ Type: 'media-closed' }),
    );
  }

  protected parse(bytes: Buffer): ClientMessage {
    return parseInput(clientMessageSchema, readJson(bytes), 'message');
  }

  protected welcome(caller: Caller, after: number | undefined): void {
    const { session } = partsOf(this.sessions.get(this.sessionID).handle);
    this.#connectAs(caller);
    // A link's socket becomes a guest's own when they join.
    const audience = () => audienceOf(this.#presence?.identity ?? caller.identity);
    const State = session.stateFor(audience());
    this.send({
      Type: 'welcome',
      Identity: caller.identity,
      State,
      Missed: after === undefined ? [] : (session.events.streamFor(audience()).After(after) ?? null),
      Now: Date.now(),
      HolderGraceMs: session.arbiter.policy.graceMs,
    });
    const isPrivateToThem = ({ PrivateTo }: Floor) =>
      PrivateTo?.ParticipantID === this.#presence?.identity.ParticipantID;
    this.#hasOwnScreen = isPrivateToThem(State);
    this.#unsubscribe = session.events.subscribe((logged) => {
      const Event = session.privacy.eventFor(audience(), logged);
      this.send({ Type: 'event', Event });
      if (Event.Type === 'control' && isPrivateToThem(Event) !== this.#hasOwnScreen) {
        this.#hasOwnScreen = !this.#hasOwnScreen;
        this.#media.changeScreen().catch((error: unknown) => this.report(error));
      }
      this.#sessionEnded = Event.Type === 'ended';
      this.#closeIfFinished();
    });
  }

  protected async receive(message: Incoming): Promise<void> {
    if (message.Type === 'beat') return this.#hearBeat(message.At);
    const { ID } = message;
    if (message.Type === 'cancel') return this.#pending.get(ID)?.cancel.abort();
    await this.#answer(message).catch((error: unknown) => this.report(error, ID));
    this.#closeIfFinished();
  }

  protected dispose(): void {
    this.#unsubscribe?.();
    this.#pulse?.stop();
    this.#presence?.leave();
    this.#disconnect?.();
    // A call with an id outlives its connection, so that a retry finds its result.
    for (const { cancel, resumable } of this.#pending.values()) if (!resumable) cancel.abort();
    this.#media.close().catch((err: unknown) => this.request.log.error({ err }, 'A viewer failed to close.'));
  }

  /** Connects before it disconnects the earlier identity, so that a person who changes their name is never away. */
  #connectAs(caller: Caller): void {
    if (!this.isOpen) return;
    const before = this.#presence;
    this.#presence = { identity: caller.identity, leave: this.watchToken(caller) };
    this.#attend();
    before?.leave();
  }

  /** A person is away while their socket is stalled, though it stays open in case they come back. */
  #attend(): void {
    const handle = this.sessions.engine.GetSession(this.sessionID);
    const who = this.isOpen && !this.#pulse?.stalled ? this.#presence?.identity : undefined;
    const before = this.#disconnect;
    this.#disconnect = who && handle?.Connect(who, (message) => this.send(message));
    before?.();
  }

  async #hearBeat(at: number): Promise<void> {
    if (!(await this.caller) || !this.isOpen) return;
    const send = (message: ServerMessage) => this.send(message);
    this.#pulse ??= new Pulse(this.socket, this.request.raw.socket, send, () => {
      // What a private page did meanwhile was told to nobody, and only a new socket's welcome has it.
      if (this.#hasOwnScreen && !this.#pulse?.stalled) this.socket.terminate();
      else this.#attend();
    });
    this.#pulse.answered(at);
  }

  async #answer({ ID, Operation, Input, CallID }: Extract<ClientMessage, { Type: 'call' }>): Promise<void> {
    const { sessions, sessionID } = this;
    if (this.#pending.has(ID))
      throw new WheelhouseError('bad-input', 'A call with this ID is still running. Give each call its own.');
    if (this.#pending.size >= MAX_PENDING_CALLS)
      throw new WheelhouseError('too-many', `${MAX_PENDING_CALLS} calls are running. Wait for their replies.`);
    const cancel = new AbortController();
    this.#pending.set(ID, { cancel, resumable: CallID !== undefined });
    try {
      const caller = await this.caller;
      if (!caller) return;
      const name = parseInput(operationSchema, Operation, 'operation');
      sessions.admit(caller, name, sessionID);
      if (name === 'sendInput' && this.#pulse?.stalled)
        throw new WheelhouseError(
          'unavailable',
          'This input was held up on the way, so it was dropped. Send it again.',
        );
      const Result = isMediaOperation(name)
        ? await this.#media.call(name, Input, () => sessions.get(sessionID).screenFor(caller.identity))
        : await dispatch(name, Input, { caller, sessions, sessionID, signal: cancel.signal }, CallID);
      if (name === 'join') {
        const { Token, ...identity } = Result as OperationOutput<'join'>;
        this.caller = sessions.tokens.verify(Token);
        this.#connectAs({ ...caller, identity, linkVersion: undefined });
      }
      this.send({ Type: 'reply', ID, Result });
    } finally {
      this.#pending.delete(ID);
    }
  }

  /** Calls that were running when the session ended, such as the one that ended it, still get their replies. */
  #closeIfFinished(): void {
    if (this.#sessionEnded && this.#pending.size === 0) this.socket.close(1000, 'The session has ended.');
  }
}
