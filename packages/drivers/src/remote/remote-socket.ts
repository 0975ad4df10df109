import { once } from 'node:events';
import { WheelhouseError } from '@wheelhouse/base';
import { NodeWebSocketTransport } from 'puppeteer-core/internal/node/NodeWebSocketTransport.js';
import { WebSocket } from 'ws';
import { z } from 'zod';

/** A cloud browser may start only when it is connected to. */
const CONNECT_TIMEOUT_MS = 60_000;
const MAX_MESSAGE_BYTES = 256 * 1024 ** 2;

const versionSchema = z.object({ webSocketDebuggerUrl: z.url() });

const failedWith = (status: number) => Object.assign(new Error(`It answered with HTTP ${status}.`), { status });

/** Reads `localhost:9222` too. */
export function parseEndpoint(written: string): URL {
  const url = URL.parse(written.includes('://') ? written : `http://${written}`);
  if (url && /^(http|ws)s?:$/.test(url.protocol)) return url;
  throw new WheelhouseError(
    'bad-input',
    'The CDP endpoint must be an http or ws address, such as http://localhost:9222.',
  );
}

/** Connects to a browser's debugging endpoint. No redirect is followed, since the headers may hold a key. */
export async function openRemoteSocket(
  endpoint: URL,
  headers: Record<string, string> = {},
): Promise<{ socket: WebSocket; transport: NodeWebSocketTransport }> {
  const url = new URL(endpoint);
  if (url.username) {
    const credentials = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
    headers = { authorization: `Basic ${Buffer.from(credentials).toString('base64')}`, ...headers };
    url.username = url.password = '';
  }
  const socket = new WebSocket(url.protocol.startsWith('http') ? await discover(url, headers) : url, {
    headers,
    handshakeTimeout: CONNECT_TIMEOUT_MS,
    maxPayload: MAX_MESSAGE_BYTES,
    perMessageDeflate: false,
    allowSynchronousEvents: false,
  });
  const transport = new NodeWebSocketTransport(socket);
  socket.once('unexpected-response', (_request, { statusCode = 0 }) => {
    socket.emit('error', failedWith(statusCode));
    socket.terminate();
  });
  await once(socket, 'open');
  return { socket, transport };
}

async function discover(endpoint: URL, headers: Record<string, string>): Promise<URL> {
  const prefix = endpoint.pathname.replace(/\/*(json\/version\/?)?$/, '');
  const at = (pathname: string) => Object.assign(new URL(endpoint), { pathname });
  const response = await fetch(at(`${prefix}/json/version`), {
    headers,
    redirect: 'error',
    signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS),
  });
  const { data } = versionSchema.safeParse(await response.json().catch(() => undefined));
  if (!response.ok) throw failedWith(response.status);
  if (!data) throw new Error("It is not Chrome's debugging port.");
  // Chrome names its own host and port, which behind a tunnel or a container are not the ones that reach it.
  const { pathname, search } = new URL(data.webSocketDebuggerUrl);
  const socket = at(pathname.startsWith(prefix) ? pathname : prefix + pathname);
  return Object.assign(socket, {
    protocol: endpoint.protocol.replace('http', 'ws'),
    search: search || endpoint.search,
  });
}
