import { WheelhouseError, keepAlive, type Problem, type ReplyID, type ServerMessage } from '@wheelhouse/base';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { bearerOf, type Caller } from '../access/tokens.ts';
import { queryReader, toProblem } from '../http/app.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';

const MAX_SOCKETS = 10_000;
const HELLO_TIMEOUT_MS = 10_000;

export type SocketRoute = { Params: { SessionID: string }; Querystring: { after?: number; token?: unknown } };

const QUERY_FIELDS = { ws: ['after'], voice: [], cdp: ['token'] };

/** Declares one of a session's WebSocket endpoints. */
export function addWebSocketRoute(
  app: FastifyInstance,
  name: keyof typeof QUERY_FIELDS,
  admit: (request: FastifyRequest<SocketRoute>) => Promise<void>,
  wsHandler: (socket: WebSocket, request: FastifyRequest<SocketRoute>) => void,
  remedy = 'Open it with a WebSocket client.',
): void {
  const handler = () => {
    throw new WheelhouseError('bad-input', `This address is a WebSocket. ${remedy}`);
  };
  const readQuery = queryReader(QUERY_FIELDS[name]);
  const onRequest = async (request: FastifyRequest<SocketRoute>) => {
    readQuery(request);
    await admit(request);
  };
  app.route<SocketRoute>({ method: 'GET', url: `/v1/sessions/:SessionID/${name}`, onRequest, handler, wsHandler });
}

export async function requireRoomForSocket({ server }: FastifyRequest): Promise<void> {
  if (server.websocketServer.clients.size >= MAX_SOCKETS)
    throw new WheelhouseError('too-many', `${MAX_SOCKETS} WebSockets are open. Close one, or try again later.`);
}

type Hello = { Type: 'hello'; Token: string; After?: number };
type ProblemMessage = Extract<ServerMessage, { Type: 'problem' }>;

const isHello = (message: object): message is Hello => 'Type' in message && message.Type === 'hello';
const helloFirst = () =>
  new WheelhouseError('unauthenticated', 'The first message must be {"Type": "hello", "Token": "..."}.');

/**
 * A client's WebSocket to one session. Its token comes with the upgrade or, since browsers cannot set that header, in
 * a first `hello` message.
 */
export abstract class AuthenticatedSocket<Incoming extends object, Outgoing> {
  /** Unset before the token has come. Resolves to undefined if the socket was rejected or has closed. */
  protected caller: Promise<Caller | undefined> | undefined;
  protected readonly sessionID: string;
  protected abstract readonly maxUnsentBytes: number;
  readonly #helloTimeout = setTimeout(() => this.#reject(helloFirst()), HELLO_TIMEOUT_MS);

  constructor(
    protected readonly socket: WebSocket,
    protected readonly request: FastifyRequest<SocketRoute>,
    protected readonly sessions: SessionRegistry,
  ) {
    const { params, headers, query } = request;
    this.sessionID = params.SessionID;
    keepAlive(socket);
    socket.on('message', (bytes: Buffer, isBinary) => this.#onMessage(bytes, isBinary));
    socket.once('close', () => {
      clearTimeout(this.#helloTimeout);
      this.dispose();
    });
    if (headers.authorization) this.#authenticate(bearerOf(headers.authorization), query.after);
  }

  protected abstract parse(bytes: Buffer, isBinary: boolean): Incoming | Hello;
  protected abstract welcome(caller: Caller, after: number | undefined): void;
  /** Messages may follow the hello at once, so this must await `caller`. */
  protected abstract receive(message: Incoming): Promise<void>;
  /** May be called more than once. */
  protected abstract dispose(): void;

  protected get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  /** Rejects the socket as soon as this caller's token is void. Returns the function that stops watching. */
  protected watchToken(caller: Caller): () => void {
    return this.sessions.get(this.sessionID).access.watch(caller, (reason) => {
      this.#reject(reason);
      // A client that ignores the close frame must not go on watching or talking.
      this.dispose();
    });
  }

  protected send(message: Outgoing | ProblemMessage): void {
    if (this.socket.bufferedAmount > this.maxUnsentBytes) this.socket.terminate();
    else this.socket.send(JSON.stringify(message));
  }

  protected report(error: unknown, ID?: ReplyID): Problem {
    const Problem = toProblem(error, this.request.log);
    this.send({ Type: 'problem', ID, Problem });
    return Problem;
  }

  #onMessage(bytes: Buffer, isBinary: boolean): void {
    try {
      const message = this.parse(bytes, isBinary);
      if (isHello(message)) return this.#authenticate(message.Token, message.After);
      if (!this.caller) throw helloFirst();
      this.receive(message).catch((error: unknown) => this.report(error));
    } catch (error) {
      if (this.caller) this.report(error);
      else this.#reject(error);
    }
  }

  #authenticate(token: string | undefined, after: number | undefined): void {
    clearTimeout(this.#helloTimeout);
    this.caller ??= this.sessions
      .authorize(token, 'getSession', this.sessionID)
      .then((caller) => {
        if (!this.isOpen) return undefined;
        this.welcome(caller, after);
        return caller;
      })
      .catch((error: unknown) => this.#reject(error));
  }

  #reject(error: unknown): undefined {
    const { status, title } = this.report(error);
    this.socket.close(4000 + status, title);
  }
}
