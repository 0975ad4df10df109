import { once } from 'node:events';
import { connect } from 'node:net';
import { WheelhouseError, messageOf } from '@wheelhouse/base';
import type { OpenAI } from 'openai';
import type { OpenAIRealtimeWS } from 'openai/realtime/ws';
import { keyRefused } from './registration.ts';

const HANDSHAKE_WAIT_MS = 10_000;
const HEARTBEAT_MS = 15_000;

/** Opens a Realtime connection, which closes if the other end falls silent or `signal` aborts. */
export async function dial(client: OpenAI, model: string, signal: AbortSignal): Promise<OpenAIRealtimeWS> {
  const { OpenAIRealtimeWS } = await import('openai/realtime/ws');
  const options = { handshakeTimeout: HANDSHAKE_WAIT_MS, ...plainTransport(new URL(client.baseURL)) };
  const connection = await OpenAIRealtimeWS.create(client, { model, options });
  const { socket } = connection;
  // Every failure also closes the socket, which is what the caller follows.
  connection.on('error', () => undefined);
  let heard = true;
  const heartbeat = setInterval(() => {
    if (!heard) return socket.terminate();
    heard = false;
    socket.ping();
  }, HEARTBEAT_MS);
  const hangUp = () => socket.terminate();
  signal.addEventListener('abort', hangUp);
  socket.on('pong', () => (heard = true));
  socket.once('close', () => {
    clearInterval(heartbeat);
    signal.removeEventListener('abort', hangUp);
  });
  const opened = once(socket, 'open');
  if (signal.aborted) hangUp();
  await opened.catch((error: unknown) => {
    signal.throwIfAborted();
    throw explain(error, model);
  });
  return connection;
}

/** This release of the SDK dials with TLS whatever the address says. */
function plainTransport({ protocol, hostname, port }: URL) {
  if (protocol !== 'http:' && protocol !== 'ws:') return {};
  return { createConnection: () => connect(Number(port || 80), hostname.replace(/^\[|]$/g, '')) };
}

function explain(cause: unknown, model: string): WheelhouseError {
  const status = /^Unexpected server response: (\d+)/.exec(messageOf(cause))?.[1];
  if (status === '401') return keyRefused();
  if (status === '400' || status === '403' || status === '404') {
    const remedy = "Check the model's name, the key's permissions and OPENAI_BASE_URL.";
    return new WheelhouseError('forbidden', `The voice model ${model} was refused (HTTP ${status}). ${remedy}`);
  }
  const reason = status ? `HTTP ${status}` : ((cause as NodeJS.ErrnoException).code ?? messageOf(cause));
  const remedy = 'Check the network and OPENAI_BASE_URL, and try again.';
  return new WheelhouseError('unavailable', `The voice model cannot be reached (${reason}). ${remedy}`, { cause });
}
