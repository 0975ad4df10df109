import {
  WheelhouseError,
  applyEvent,
  applyPageEvent,
  errorFrom,
  type HolderMessage,
  type PageEvent,
  type Identity,
  type OperationOutput,
  type ServerMessage,
  type SessionAddress,
  type SessionEvent,
  type SessionState,
  type SocketOperationName,
  type ToolChannel,
} from '@wheelhouse/base';
import pRetry from 'p-retry';
import type { CallArguments } from '../http/request.ts';
import { remoteTools } from '../tools/remote-tools.ts';
import { greet, type Welcome } from './greeted-socket.ts';
import { PendingCalls } from './pending-calls.ts';

const RECENT_EVENTS = 200;
const PULSE_MS = 15_000;

/** `ended` is the session's end. `closed` is this connection's: by `close`, a refusal, or too long an outage. */
export type ConnectionStatus = 'open' | 'reconnecting' | 'ended' | 'closed';

export interface ConnectOptions {
  /** Also fetches the events after this number into `recentEvents`. */
  after?: number;
  /** How long to keep trying after a drop. Default: two minutes. */
  reconnectForMs?: number;
}

interface Signals {
  /** Each event once, in order, also across reconnections. */
  event: [event: SessionEvent];
  /** `status`, `state` or `identity` is new. */
  change: [];
  'media-closed': [];
  /** A binary message, which belongs to the video. */
  'media-data': [data: ArrayBuffer];
  /** What only the holder of the wheel is told. */
  holder: [message: HolderMessage];
  /** What happens on a page that is private to this person. */
  'private-event': [event: PageEvent];
}

/** One session over a WebSocket that mends itself: events resume where they stopped, and calls are not repeated. */
export class SessionConnection {
  status: ConnectionStatus = 'reconnecting';
  /** Why it ended or closed. */
  reason: WheelhouseError | undefined;
  state!: SessionState;
  identity!: Identity;
  /** Oldest first. */
  recentEvents: readonly SessionEvent[] = [];

  readonly #listeners: { [Name in keyof Signals]: Set<(...args: Signals[Name]) => void> } = {
    event: new Set(),
    change: new Set(),
    'media-closed': new Set(),
    'media-data': new Set(),
    holder: new Set(),
    'private-event': new Set(),
  };
  readonly #calls = new PendingCalls((text) => this.#socket?.send(text));
  readonly #lifetime = new AbortController();
  #address: SessionAddress;
  #socket: WebSocket | undefined;
  #pulse: ReturnType<typeof setInterval> | undefined;
  #serverAheadMs = 0;

  private constructor(
    address: SessionAddress,
    private readonly options: ConnectOptions,
  ) {
    this.#address = address;
  }

  static async open(address: SessionAddress, options: ConnectOptions = {}): Promise<SessionConnection> {
    const connection = new SessionConnection(address, options);
    await connection.#connect(options.after);
    return connection;
  }

  get address(): SessionAddress {
    return this.#address;
  }

  /** Whether this connection's identity holds the wheel. */
  get driving(): boolean {
    return !this.reason && this.state.Holder?.ParticipantID === this.identity.ParticipantID;
  }

  /** The time by the server's clock, which deadlines in the state are by. This device's may be wrong. */
  get serverTime(): number {
    return Date.now() + this.#serverAheadMs;
  }

  /** Returns the function that unsubscribes. */
  on<Name extends keyof Signals>(name: Name, listener: (...args: Signals[Name]) => void): () => void {
    this.#listeners[name].add(listener);
    return () => void this.#listeners[name].delete(listener);
  }

  async call<Name extends SocketOperationName>(
    name: Name,
    ...[input, options]: CallArguments<Name>
  ): Promise<OperationOutput<Name>> {
    if (this.reason) throw this.reason;
    const result = await this.#calls.start(name, input, options);
    if (name === 'join') {
      const { Token, ...identity } = result as OperationOutput<'join'>;
      this.#address = { ...this.#address, token: Token };
      this.identity = identity;
      this.#emit('change');
    }
    return result as OperationOutput<Name>;
  }

  tools(): Promise<ToolChannel> {
    return remoteTools(this, (listener) => this.on('event', listener));
  }

  close(): void {
    this.#finish('closed', new WheelhouseError('unavailable', 'This connection was closed. Open another.'));
    this.#release();
  }

  #connect(after: number | undefined): Promise<void> {
    return greet(this.#address, after, {
      welcomed: (socket, welcome) => this.#adopt(socket, welcome),
      received: (socket, message) => socket === this.#socket && this.#receive(message),
      dropped: (socket) => this.#drop(socket),
    });
  }

  #adopt(socket: WebSocket, { Identity, State, Missed, Now }: Welcome): void {
    if (this.reason) return socket.close();
    this.#socket = socket;
    this.#serverAheadMs = Now - Date.now();
    this.identity = Identity;
    this.state = State;
    this.status = 'open';
    // A browser cannot see the server's pings, so it learns of a dead line only by asking.
    this.#pulse = setInterval(() => {
      this.call('getSession', {}, { TimeoutMs: PULSE_MS }).catch(() => this.#drop(socket));
    }, PULSE_MS);
    this.#calls.resend();
    for (const event of Missed ?? []) this.#record(event);
    this.#emit('change');
  }

  #receive(message: ServerMessage | ArrayBuffer): void {
    if (message instanceof ArrayBuffer) return this.#emit('media-data', message);
    if (message.Type === 'holder') this.#emit('holder', message.Message);
    if (message.Type === 'private-event') {
      this.state = applyPageEvent(this.state, message.Event);
      this.#emit('private-event', message.Event);
      this.#emit('change');
    }
    if (message.Type === 'reply') this.#calls.resolve(message.ID, message.Result);
    if (message.Type === 'problem' && message.ID !== undefined)
      this.#calls.reject(message.ID, errorFrom(message.Problem));
    if (message.Type === 'problem' && message.ID === undefined && message.Problem.status === 401)
      this.#finish('closed', errorFrom(message.Problem));
    if (message.Type === 'media-closed') this.#emit('media-closed');
    if (message.Type !== 'event') return;
    const event = message.Event;
    this.state = applyEvent(this.state, event);
    this.#record(event);
    // The server closes the socket once it has answered the calls that were running.
    if (event.Type === 'ended')
      this.#finish('ended', new WheelhouseError('not-found', `The session has ended. ${event.Reason}`));
    else this.#emit('change');
  }

  #record(event: SessionEvent): void {
    this.recentEvents = [...this.recentEvents.slice(1 - RECENT_EVENTS), event];
    this.#emit('event', event);
  }

  #drop(socket: WebSocket): void {
    if (socket !== this.#socket) return;
    this.#release();
    if (this.reason) return;
    this.status = 'reconnecting';
    this.#emit('change');
    pRetry(() => this.#connect(this.state.Sequence), {
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 2500,
      randomize: true,
      maxRetryTime: this.options.reconnectForMs ?? 120_000,
      signal: this.#lifetime.signal,
      shouldRetry: ({ error }) => error instanceof WheelhouseError && error.Code === 'unavailable',
    }).catch((error: unknown) => {
      const reason = error instanceof WheelhouseError ? error : new WheelhouseError('unavailable', String(error));
      this.#finish(reason.Code === 'not-found' ? 'ended' : 'closed', reason);
      this.#release();
    });
  }

  #finish(status: 'ended' | 'closed', reason: WheelhouseError): void {
    if (this.reason) return;
    this.status = status;
    this.reason = reason;
    this.#lifetime.abort(reason);
    this.#emit('change');
  }

  #release(): void {
    clearInterval(this.#pulse);
    this.#socket?.close();
    this.#socket = undefined;
    if (this.reason) this.#calls.rejectAll(this.reason);
  }

  #emit<Name extends keyof Signals>(name: Name, ...args: Signals[Name]): void {
    // A copy, since a listener may subscribe again as it runs.
    for (const listener of Array.from(this.#listeners[name])) listener(...args);
  }
}
