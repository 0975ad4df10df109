import {
  TIMED_OUT,
  WheelhouseError,
  errorFrom,
  messageOf,
  operations,
  within,
  type CallOptions,
  type ClientMessage,
  type Operation,
  type OperationInput,
  type OperationName,
  type OperationOutput,
  type Problem,
  type ServerMessage,
  type SessionAddress,
  type VoiceServerMessage,
} from '@wheelhouse/base';

export interface RequestOptions extends CallOptions {
  /** A second call with this id gets the first one's reply, and does nothing. */
  CallID?: string;
  /** Default: five minutes. */
  TimeoutMs?: number;
}

export const DEFAULT_TIMEOUT_MS = 300_000;

/** The input may be left out where all of it is optional. */
export type CallArguments<Name extends OperationName> =
  Record<string, never> extends OperationInput<Name>
    ? [input?: OperationInput<Name>, options?: RequestOptions]
    : [input: OperationInput<Name>, options?: RequestOptions];

function endpoint(url: string, path: string): string {
  if (/^https?:\/\/\S+$/i.test(url)) return url.replace(/\/+$/, '') + path;
  throw new WheelhouseError('bad-input', `The server's address is "${url}". Give one such as http://127.0.0.1:8080.`);
}

/** Calls an operation by the method and path that the table gives it. */
export async function request<Name extends OperationName>(
  { url, token, sessionID }: Omit<SessionAddress, 'sessionID'> & { sessionID?: string },
  name: Name,
  input: object = {},
  { Signal, CallID, TimeoutMs = DEFAULT_TIMEOUT_MS }: RequestOptions = {},
): Promise<OperationOutput<Name>> {
  const { Http, RepliesWithFile }: Operation = operations[name];
  if (!Http) throw new WheelhouseError('bad-input', `${name} needs a WebSocket. Call it on a connection.`);
  const fields: Record<string, unknown> = { ...input, SessionID: sessionID };
  const path = Http.Path.replace(/:(\w+)/g, (_parameter, field: string) => {
    const value = String(fields[field]);
    fields[field] = undefined;
    return encodeURIComponent(value);
  });
  const address = new URL(endpoint(url, path));
  for (const field of Http.Query ?? [])
    if (fields[field] !== undefined) address.searchParams.set(field, JSON.stringify(fields[field]));
  const sends = Http.Method === 'POST' || Http.Method === 'PATCH';
  try {
    const response = await fetch(address, {
      method: Http.Method,
      headers: {
        authorization: `Bearer ${token}`,
        ...(sends && { 'content-type': 'application/json' }),
        ...(CallID && { 'idempotency-key': CallID }),
      },
      body: sends ? JSON.stringify((Http.BodyField ? fields[Http.BodyField] : fields) ?? {}) : undefined,
      signal: AbortSignal.any([AbortSignal.timeout(TimeoutMs), ...(Signal ? [Signal] : [])]),
    });
    if (response.ok) return (await (RepliesWithFile ? response.blob() : response.json())) as OperationOutput<Name>;
    if (response.headers.get('content-type')?.includes('problem+json'))
      throw errorFrom((await response.json()) as Problem);
    await response.body?.cancel();
    throw new Error(`It answered with status ${response.status}`);
  } catch (error) {
    if (error instanceof WheelhouseError) throw error;
    throw Signal?.aborted ? cancelled() : unreachable(url, error);
  }
}

export function cancelled(): WheelhouseError {
  return new WheelhouseError('refused', 'The call was cancelled.');
}

/** Whether the server could not be reached, so that trying again may help. */
export function isOutage(error: unknown): boolean {
  return error instanceof WheelhouseError && error.Code === 'unavailable';
}

function unreachable(url: string, error: unknown): WheelhouseError {
  const reason = messageOf(error instanceof Error && error.cause ? error.cause : error);
  return new WheelhouseError(
    'unavailable',
    `No reply from Wheelhouse at ${url} (${reason}). Check that it is running there.`,
    { cause: error, forPeople: 'Wheelhouse cannot be reached. Check your connection, and try again.' },
  );
}

const GREETING_TIMEOUT_MS = 10_000;

type Incoming = ServerMessage | VoiceServerMessage;

interface SocketListener<Message, Greeting> {
  /** Called with the server's answer to the hello, before any later message is received. */
  opened(socket: WebSocket, greeting: Greeting): void;
  received(socket: WebSocket, message: Message | ArrayBuffer): void;
  /** Only for a socket that was opened. */
  closed(socket: WebSocket): void;
}

/** Opens one of a session's WebSockets and says hello. Resolves once the server has answered with `greeting`. */
export async function openSocket<Message extends Incoming, Type extends Message['Type']>(
  { url, sessionID, token }: SessionAddress,
  { path, greeting, After }: { path: 'ws' | 'voice'; greeting: Type; After?: number },
  listener: SocketListener<Message, Extract<Message, { Type: Type }>>,
): Promise<void> {
  // Node 20 has no WebSocket of its own.
  const Socket =
    'WebSocket' in globalThis ? WebSocket : ((await import('ws')).WebSocket as unknown as typeof WebSocket);
  const address = endpoint(url, `/v1/sessions/${encodeURIComponent(sessionID)}/${path}`);
  const socket = new Socket(address.replace(/^http/i, 'ws'));
  socket.binaryType = 'arraybuffer';
  let isOpen = false;
  const opening = new Promise<void>((resolve, reject) => {
    const fail = (reason: unknown) => reject(unreachable(url, reason));
    socket.onopen = () => socket.send(JSON.stringify({ Type: 'hello', Token: token, After } satisfies ClientMessage));
    socket.onerror = (event) => fail('message' in event ? event.message : 'the connection failed');
    socket.onclose = () => (isOpen ? listener.closed(socket) : fail('it closed the connection'));
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      const message = typeof data === 'string' ? (JSON.parse(data) as Message) : data;
      if (isOpen) return listener.received(socket, message);
      if (message instanceof ArrayBuffer) return;
      if (message.Type === 'problem') reject(errorFrom(message.Problem));
      isOpen = message.Type === greeting;
      if (isOpen) resolve(listener.opened(socket, message as Extract<Message, { Type: Type }>));
    };
  });
  try {
    if ((await within(opening, GREETING_TIMEOUT_MS)) === TIMED_OUT) throw unreachable(url, 'it timed out');
  } finally {
    if (!isOpen) socket.close();
  }
}
