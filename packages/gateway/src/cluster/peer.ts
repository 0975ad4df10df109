import { once } from 'node:events';
import { Agent, request, type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import type { Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { WheelhouseError, errorFrom, type Problem } from '@wheelhouse/base';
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
      sent.on('error', () => undefined).end(body && JSON.stringify(body));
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
