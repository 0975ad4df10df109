import { errorFrom, type ClientMessage, type ServerMessage, type SessionAddress } from '@wheelhouse/base';
import { endpoint, unreachable } from '../http/request.ts';

const WELCOME_WAIT_MS = 10_000;

export type Welcome = Extract<ServerMessage, { Type: 'welcome' }>;

export interface SocketListener {
  welcomed(socket: WebSocket, welcome: Welcome): void;
  received(socket: WebSocket, message: ServerMessage | ArrayBuffer): void;
  dropped(socket: WebSocket): void;
}

/** Opens a session's WebSocket and says hello. Resolves once the server has welcomed it. */
export async function greet(
  { url, sessionID, token }: SessionAddress,
  after: number | undefined,
  listener: SocketListener,
): Promise<void> {
  // Node 20 has no WebSocket of its own.
  const Socket =
    'WebSocket' in globalThis ? WebSocket : ((await import('ws')).WebSocket as unknown as typeof WebSocket);
  const socket = new Socket(endpoint(url, `/v1/sessions/${encodeURIComponent(sessionID)}/ws`).replace(/^http/i, 'ws'));
  socket.binaryType = 'arraybuffer';
  return new Promise((resolve, reject) => {
    const fail = (error: Error) => {
      clearTimeout(deadline);
      socket.close();
      reject(error);
    };
    const deadline = setTimeout(() => fail(unreachable(url, 'it timed out')), WELCOME_WAIT_MS);
    const hello: ClientMessage = { Type: 'hello', Token: token, After: after };
    socket.addEventListener('open', () => socket.send(JSON.stringify(hello)));
    socket.addEventListener('error', (event) =>
      fail(unreachable(url, 'message' in event ? event.message : 'the connection failed')),
    );
    socket.addEventListener('close', () => {
      fail(unreachable(url, 'it closed the connection'));
      listener.dropped(socket);
    });
    let welcomed = false;
    socket.addEventListener('message', ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data !== 'string') return listener.received(socket, data);
      const message = JSON.parse(data) as ServerMessage;
      if (welcomed) listener.received(socket, message);
      else if (message.Type === 'problem') fail(errorFrom(message.Problem));
      else if (message.Type === 'welcome') {
        welcomed = true;
        clearTimeout(deadline);
        listener.welcomed(socket, message);
        resolve();
      }
    });
  });
}
