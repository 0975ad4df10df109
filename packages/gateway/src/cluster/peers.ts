import { once } from 'node:events';
import {
  Agent,
  request,
  type ClientRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type RequestOptions,
} from 'node:http';
import { hostname } from 'node:os';
import { pipeline, type Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { MAX_MESSAGE_BYTES, WheelhouseError, errorFrom, ignore, type Problem } from '@wheelhouse/base';
import { errorCodes, type FastifyReply, type FastifyRequest } from 'fastify';
import type { NodeRecord } from './directory.ts';

/** Less than a node keeps an idle connection, so that none is closed under a new call. */
const IDLE_MS = 30_000;

export class NodeUnreachable extends WheelhouseError {
  /** Nothing was listening, so the call had no effect. */
  readonly neverSent: boolean;

  constructor(cause?: unknown) {
    const message =
      'The node that has this session is not answering, so whether the call took effect is unknown. Try again in a few seconds.';
    super('unavailable', message, { cause });
    this.neverSent = (Object(cause) as NodeJS.ErrnoException).syscall === 'connect';
  }
}

/** Another node, and every connection to it. */
export class Peer {
  readonly #agent = new Agent({ keepAlive: true, timeout: IDLE_MS });
  readonly #tunnels = new Set<Duplex>();

  constructor(
    readonly id: string,
    public record: NodeRecord,
  ) {}

  request(options: RequestOptions): ClientRequest {
    return request(this.record.Url, { ...options, agent: this.#agent }).once('upgrade', (_response, socket) => {
      this.#tunnels.add(socket.setTimeout(0).once('close', () => this.#tunnels.delete(socket)));
    });
  }

  /** One node's own call to another. With a body it is a POST. */
  async call<Reply>(path: string, timeoutMs: number, token?: string, body?: object): Promise<Reply> {
    // Every node answers to this name, whatever its address.
    const headers = { host: 'localhost', ...(token && { authorization: `Bearer ${token}` }) };
    const sent = this.request({ method: body ? 'POST' : 'GET', path, headers, signal: AbortSignal.timeout(timeoutMs) });
    const read = async () => {
      // A failure after the reply has begun shows in reading it.
      sent.on('error', ignore).end(body && JSON.stringify(body));
      const [response] = (await once(sent, 'response')) as [IncomingMessage];
      return { ok: response.statusCode === 200, reply: await json(response) };
    };
    const { ok, reply } = await read().catch((error: unknown) => {
      throw new NodeUnreachable(error);
    });
    if (!ok) throw errorFrom(reply as Problem);
    return reply as Reply;
  }

  /** Fails every call that still waits for it. */
  close(): void {
    this.#agent.destroy();
    for (const socket of this.#tunnels) socket.destroy();
  }
}

/** This node's copy of the list of the others. Calls are routed by it, so they need no Redis. */
export class PeerList {
  #peers = new Map<string, Peer>();
  /** The ports of other nodes on this machine, which this one's pages may not reach either. */
  #neighbourPorts: number[] = [];

  constructor(private readonly reservedPorts: Set<number>) {}

  get peers(): Peer[] {
    return [...this.#peers.values()];
  }

  get ownPorts(): number[] {
    return [...this.reservedPorts].filter((port) => !this.#neighbourPorts.includes(port));
  }

  get(id: string): Peer | undefined {
    return this.#peers.get(id);
  }

  replace(nodes: [id: string, record: NodeRecord][]): void {
    const earlier = this.#peers;
    this.#peers = new Map(
      nodes.map(([id, record]) => [id, Object.assign(earlier.get(id) ?? new Peer(id, record), { record })]),
    );
    for (const [id, peer] of earlier) if (!this.#peers.has(id)) peer.close();

    for (const port of this.#neighbourPorts) this.reservedPorts.delete(port);
    this.#neighbourPorts = nodes
      .flatMap(([, { Machine, Ports }]) => (Machine === hostname() ? Ports : []))
      .filter((port) => !this.reservedPorts.has(port));
    for (const port of this.#neighbourPorts) this.reservedPorts.add(port);
  }
}

/** Marks a forwarded call, which is never forwarded again. It grants nothing: the owner checks every token. */
export const FORWARDED = 'wheelhouse-forwarded';

/** Drops the hop-by-hop headers. */
function endToEnd({
  connection: _connection,
  'keep-alive': _keepAlive,
  expect: _expect,
  ...headers
}: IncomingHttpHeaders): IncomingHttpHeaders {
  return headers;
}

/** Passes a call or a WebSocket to its owner as it is, and streams the answer back. Resolves once that has begun. */
export function forward(request: FastifyRequest, reply: FastifyReply, owner: Peer): Promise<void> {
  const { raw } = request;
  // The owner would hang up mid-body, and its refusal could be lost.
  if (Number(raw.headers['content-length']) > MAX_MESSAGE_BYTES) throw new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE();
  const headers = { ...endToEnd(raw.headers), [FORWARDED]: '1', ...(request.ws && { connection: 'upgrade' }) };
  const sent = owner.request({ method: raw.method, path: raw.url, headers });
  return new Promise((resolve, reject) => {
    sent.on('error', (error) => reject(new NodeUnreachable(error)));
    sent.once('response', (response) => {
      reply.hijack();
      const { 'transfer-encoding': _framing, ...kept } = endToEnd(response.headers);
      reply.raw.writeHead(response.statusCode ?? 502, kept);
      // A stream may be silent for long.
      if (kept['content-length'] === undefined) reply.raw.flushHeaders();
      response.on('error', () => reply.raw.destroy()).pipe(reply.raw);
      resolve();
    });
    sent.once('upgrade', (response, socket, head) => {
      reply.hijack();
      tunnel(raw.socket, socket, response, head);
      resolve();
    });
    // A caller who hangs up cancels the call, as on the owner itself.
    reply.raw.once('close', () => reply.raw.writableEnded || sent.destroy());
    if (raw.socket.destroyed) sent.destroy();
    else if (request.ws) sent.end();
    else raw.pipe(sent);
  });
}

function tunnel(caller: Duplex, owner: Duplex, { headers }: IncomingMessage, head: Buffer): void {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  caller.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
  caller.write(head);
  pipeline(owner, caller, () => caller.destroy());
  pipeline(caller, owner, () => owner.destroy());
}
