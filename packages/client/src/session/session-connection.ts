import {
  HEARTBEAT_MS,
  MAX_MESSAGE_BYTES,
  MAX_SILENCE_MS,
  TIMED_OUT,
  WheelhouseError,
  applyEvent,
  applyPageEvent,
  childController,
  errorFrom,
  operations,
  within,
  type ClientMessage,
  type HolderMessage,
  type Identity,
  type Operation,
  type OperationOutput,
  type PageEvent,
  type RemoteBrowserHumanInput,
  type ReplyID,
  type ServerMessage,
  type SessionAddress,
  type SessionEvent,
  type SessionState,
  type SocketOperationName,
  type ToolChannel,
} from '@wheelhouse/base';
import pRetry from 'p-retry';
import { remoteTools } from '../tools/remote-tools.ts';
import {
  DEFAULT_TIMEOUT_MS,
  cancelled,
  isOutage,
  openSocket,
  request,
  type CallArguments,
  type RequestOptions,
} from '../transport.ts';
import { Pulse } from './pulse.ts';

const MAX_RECENT_EVENTS = 200;
const PROBE_TIMEOUT_MS = 3000;

/** `ended` is the session's end. `closed` is this connection's: by `close`, a refusal, or too long an outage. */
export type ConnectionStatus = 'open' | 'reconnecting' | 'ended' | 'closed';

export interface ConnectOptions {
  /** Also fetches the events after this number into `recentEvents`. */
  after?: number;
  /** How long to keep trying after a drop. Default: for ever if `interactive`, otherwise two minutes. */
  reconnectForMs?: number;
  /**
   * For a connection that a person watches. It notices a stall within 3 seconds, and `sendInput` fails where it would
   * arrive late. Default: true in a web page.
   */
  interactive?: boolean;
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
  /** An input may not have reached the page, because of the network. */
  'input-lost': [input: RemoteBrowserHumanInput];
}

type Listener<Name extends keyof Signals> = (...args: Signals[Name]) => void;

/** One session over a WebSocket that reconnects by itself: events resume where they stopped, and calls are not repeated. */
export class SessionConnection {
  status: ConnectionStatus = 'reconnecting';
  /** Why it ended or closed. */
  reason: WheelhouseError | undefined;
  state!: SessionState;
  identity!: Identity;
  /** Oldest first. */
  recentEvents: readonly SessionEvent[] = [];
  /** While the holder of the wheel is offline: when it returns, or has returned, to the agent, by `serverTime`. */
  wheelGoesAt: number | undefined;

  readonly #listeners: { [Name in keyof Signals]?: Set<Listener<Name>> } = {};
  readonly #calls = new PendingCalls((text) => this.#socket?.send(text));
  readonly #lifetime = new AbortController();
  #address: SessionAddress;
  #socket: WebSocket | undefined;
  /** Aborts when the socket is given up. */
  #watching = new AbortController();
  #pulse: Pulse | undefined;
  #graceMs = 0;
  #graceTimer: ReturnType<typeof setTimeout> | undefined;
  #wheelHasGone = false;
  readonly #interactive: boolean;
  #serverAheadMs = 0;

  private constructor(
    address: SessionAddress,
    private readonly options: ConnectOptions,
  ) {
    this.#address = address;
    this.#interactive = options.interactive ?? 'document' in globalThis;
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
    return !this.reason && !this.#wheelHasGone && this.state.Holder?.ParticipantID === this.identity.ParticipantID;
  }

  /** The time by the server's clock, which deadlines in the state are by. This device's may be wrong. */
  get serverTime(): number {
    return Date.now() + this.#serverAheadMs;
  }

  /** Returns the function that unsubscribes. */
  on<Name extends keyof Signals>(name: Name, listener: (...args: Signals[Name]) => void): () => void {
    const listeners: Set<Listener<Name>> = (this.#listeners[name] ??= new Set<never>());
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  async call<Name extends SocketOperationName>(
    name: Name,
    ...[input, options]: CallArguments<Name>
  ): Promise<OperationOutput<Name>> {
    if (this.reason) throw this.reason;
    const result = await (name === 'sendInput' && this.#interactive
      ? this.#sendInput(input as RemoteBrowserHumanInput, options)
      : this.#calls.start(name, input, options));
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

  /** A person's input belongs to the moment, so it is never kept for the next socket. */
  async #sendInput(input: RemoteBrowserHumanInput, options?: RequestOptions): Promise<unknown> {
    const { signal } = this.#watching;
    const attempt = childController(signal, options?.Signal);
    try {
      return await this.#calls.start('sendInput', input, { ...options, Signal: attempt.signal });
    } catch (error) {
      const failure = signal.aborted
        ? (this.reason ??
          new WheelhouseError('unavailable', 'You are offline, so that may not have reached the page.', {
            forPeople: true,
          }))
        : error;
      if (isOutage(failure)) this.#emit('input-lost', input);
      throw failure;
    } finally {
      attempt.abort();
    }
  }

  #connect(After: number | undefined): Promise<void> {
    const endpoint = { path: 'ws', greeting: 'welcome', After } as const;
    return openSocket<ServerMessage, 'welcome'>(this.#address, endpoint, {
      opened: (socket, welcome) => this.#adopt(socket, welcome),
      received: (socket, message) => {
        if (socket !== this.#socket) return;
        const whole = this.#pulse ? this.#pulse.hear(message) : message;
        if (whole) this.#receive(whole);
      },
      closed: (socket) => this.#drop(socket),
    });
  }

  #adopt(socket: WebSocket, welcome: Extract<ServerMessage, { Type: 'welcome' }>): void {
    const { Identity, State, Missed, Now, HolderGraceMs } = welcome;
    if (this.reason) return socket.close();
    this.#socket = socket;
    this.#serverAheadMs = Now - Date.now();
    this.identity = Identity;
    this.state = State;
    this.status = 'open';
    this.#graceMs = HolderGraceMs;
    this.#endGrace();
    this.#watch(socket);
    this.#calls.resend();
    for (const event of Missed ?? []) this.#record(event);
    this.#emit('change');
  }

  /** A browser cannot see the server's pings, so it needs messages of its own to detect a dead connection. */
  #watch(socket: WebSocket): void {
    const { signal } = (this.#watching = new AbortController());
    const drop = () => this.#drop(socket);
    // A server of 0.1.0 tells no grace, and has no beats.
    this.#pulse = this.#interactive && this.#graceMs >= 0 ? new Pulse(socket, drop, signal) : undefined;
    if (this.#pulse) return;
    const check = () => void this.call('getSession', {}, { TimeoutMs: HEARTBEAT_MS }).catch(drop);
    const heartbeat = setInterval(check, HEARTBEAT_MS);
    signal.addEventListener('abort', () => clearInterval(heartbeat));
  }

  #receive(message: ServerMessage | ArrayBuffer): void {
    if (message instanceof ArrayBuffer) return this.#emit('media-data', message);
    if (message.Type === 'holder') this.#emit('holder', message.Message);
    if (message.Type === 'private-event') {
      this.state = applyPageEvent(this.state, message.Event);
      this.#emit('private-event', message.Event);
      this.#emit('change');
    }
    if (message.Type === 'reply') this.#calls.take(message.ID)?.resolve(message.Result);
    if (message.Type === 'problem' && message.ID !== undefined)
      this.#calls.take(message.ID)?.reject(errorFrom(message.Problem));
    if (message.Type === 'problem' && message.ID === undefined && message.Problem.status === 401)
      this.#finish('closed', errorFrom(message.Problem));
    if (message.Type === 'media-closed') this.#emit('media-closed');
    if (message.Type !== 'event') return;
    const event = message.Event;
    this.state = applyEvent(this.state, event);
    if (event.Type === 'presence' && event.Person.ParticipantID === this.identity.ParticipantID)
      this.identity = { ...this.identity, Name: event.Person.Name };
    this.#record(event);
    // The server closes the socket once it has answered the calls that were running.
    if (event.Type === 'ended')
      this.#finish(
        'ended',
        new WheelhouseError('not-found', `The session has ended. ${event.Reason}`, {
          forPeople: 'This session has ended.',
        }),
      );
    else this.#emit('change');
  }

  #record(event: SessionEvent): void {
    const replaced = new Map(event.Type === 'redacted' ? event.Events.map((masked) => [masked.Sequence, masked]) : []);
    this.recentEvents = [
      ...this.recentEvents.slice(1 - MAX_RECENT_EVENTS).map((kept) => replaced.get(kept.Sequence) ?? kept),
      event,
    ];
    this.#emit('event', event);
  }

  #drop(socket: WebSocket): void {
    if (socket !== this.#socket) return;
    this.#release();
    if (this.reason) return;
    this.status = 'reconnecting';
    if (this.#pulse && this.driving) this.#startGrace(this.#pulse.heardAt);
    this.#emit('change');
    pRetry((attempt) => this.#reconnect(attempt), {
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 2500,
      randomize: true,
      maxRetryTime: this.options.reconnectForMs ?? (this.#interactive ? Infinity : 120_000),
      signal: this.#lifetime.signal,
      shouldRetry: ({ error }) => isOutage(error),
    }).catch((error: unknown) => {
      const reason = error instanceof WheelhouseError ? error : new WheelhouseError('unavailable', String(error));
      this.#finish(reason.Code === 'not-found' ? 'ended' : 'closed', reason);
      this.#release();
    });
  }

  async #reconnect(attempt: number): Promise<void> {
    // Browsers hold back a WebSocket for longer after each one that failed, so HTTP finds out when the server is back.
    if (this.#interactive && attempt > 1)
      await request(this.#address, 'getSession', {}, { TimeoutMs: PROBE_TIMEOUT_MS });
    await this.#connect(this.state.Sequence);
  }

  /** The server's grace began when it saw the socket close or fall silent, which is long ago if this device slept. */
  #startGrace(heardAt: number): void {
    const goesAt = Math.min(Date.now(), heardAt + MAX_SILENCE_MS) + this.#graceMs;
    this.wheelGoesAt = goesAt + this.#serverAheadMs;
    this.#graceTimer = setTimeout(
      () => {
        this.#wheelHasGone = true;
        this.#emit('change');
      },
      Math.max(0, goesAt - Date.now()),
    );
  }

  #endGrace(): void {
    clearTimeout(this.#graceTimer);
    this.wheelGoesAt = undefined;
    this.#wheelHasGone = false;
  }

  #finish(status: 'ended' | 'closed', reason: WheelhouseError): void {
    if (this.reason) return;
    this.status = status;
    this.reason = reason;
    this.#endGrace();
    this.#lifetime.abort(reason);
    this.#emit('change');
  }

  #release(): void {
    this.#watching.abort();
    this.#socket?.close();
    this.#socket = undefined;
    if (this.reason) this.#calls.rejectAll(this.reason);
  }

  #emit<Name extends keyof Signals>(name: Name, ...args: Signals[Name]): void {
    // A copy, since a listener may subscribe again as it runs.
    for (const listener of Array.from<Listener<Name>>(this.#listeners[name] ?? [])) listener(...args);
  }
}

interface PendingCall {
  text: string;
  /** Signalling belongs to one socket, so it fails with it; all else is sent again on the next. */
  resendable: boolean;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** The calls that await a reply. Each settles: by the reply, its signal, its deadline or the connection's end. */
class PendingCalls {
  readonly #calls = new Map<ReplyID, PendingCall>();
  // `randomUUID` is missing on pages served without TLS.
  readonly #prefix = crypto.getRandomValues(new Uint32Array(4)).join('-');
  #count = 0;

  /** `send` does nothing while there is no socket. */
  constructor(private readonly send: (text: string) => void) {}

  async start(name: SocketOperationName, Input: unknown, options: RequestOptions = {}): Promise<unknown> {
    const { Signal, TimeoutMs = DEFAULT_TIMEOUT_MS } = options;
    if (Signal?.aborted) throw cancelled();
    const ID = ++this.#count;
    const CallID = options.CallID ?? `${this.#prefix}-${ID}`;
    const text = JSON.stringify({ Type: 'call', ID, Operation: name, Input, CallID } satisfies ClientMessage);
    // The server would close the socket, and the call would be sent again for ever.
    if (text.length * 3 > MAX_MESSAGE_BYTES && new Blob([text]).size > MAX_MESSAGE_BYTES) {
      throw new WheelhouseError(
        'too-large',
        `The call is larger than ${MAX_MESSAGE_BYTES / 1024 ** 2} MiB. Send less at a time.`,
      );
    }
    const { Http }: Operation = operations[name];
    const reply = new Promise((resolve, reject) => this.#calls.set(ID, { text, resendable: !!Http, resolve, reject }));
    this.send(text);
    try {
      const result = await within(reply, TimeoutMs, Signal);
      if (result !== TIMED_OUT) return result;
      throw new WheelhouseError(
        'unavailable',
        `${name} got no reply within ${TimeoutMs} ms. It may have been carried out.`,
      );
    } catch (error) {
      if (this.take(ID)) this.send(JSON.stringify({ Type: 'cancel', ID } satisfies ClientMessage));
      throw Signal?.aborted && error === Signal.reason ? cancelled() : error;
    }
  }

  /** Removes a call, for the caller to settle. */
  take(id: ReplyID): PendingCall | undefined {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    return call;
  }

  /** For a new socket. Call ids keep what the server has already done from being done twice. */
  resend(): void {
    for (const [id, { text, resendable }] of this.#calls) {
      if (resendable) this.send(text);
      else
        this.take(id)?.reject(
          new WheelhouseError('unavailable', 'The connection dropped. Start again with openMedia.'),
        );
    }
  }

  rejectAll(error: Error): void {
    for (const id of this.#calls.keys()) this.take(id)?.reject(error);
  }
}
