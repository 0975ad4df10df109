import { once } from 'node:events';
import { connect, createServer, isIP, type AddressInfo, type Socket } from 'node:net';
import type { Message } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';
import { canonicalHost } from './hosts.ts';
import { FROM_PUBLIC_PAGE, isLoopbackUrl, type NetworkPolicy } from './network-policy.ts';

const SOCKS = { version: 5, connect: 1, byName: 3 };
const reply = (status: number) => Buffer.from([SOCKS.version, status, 0, 1, 0, 0, 0, 0, 0, 0]);
const NO_AUTHENTICATION = Buffer.from([SOCKS.version, 0]);
const GRANTED = reply(0);
const FAILED = reply(1);
const CONNECT_DEADLINE_MS = 20_000;

const NETWORK_FAULTS: Record<string, string | undefined> = {
  ENOTFOUND: 'There is no site of that name. Check the spelling.',
  EAI_AGAIN: 'The name could not be looked up. Check the spelling, and that the server is online.',
  ECONNREFUSED: 'The connection was refused: nothing is listening on that port.',
  ETIMEDOUT: 'The connection timed out.',
};

export interface ProxyRules {
  policy: NetworkPolicy;
  onBlocked(host: string, reason: Message): void;
}

/**
 * The only way out for one Chrome. SOCKS carries every protocol unchanged and leaves look-ups to us, so the address
 * that was checked is the address that is dialled. It is shut until it has rules.
 */
export class LoopbackProxy {
  rules: ProxyRules | undefined;
  readonly #server = createServer({ noDelay: true }, (client) => this.#serve(client));
  readonly #sockets = new Set<Socket>();
  readonly #failures = new LRUCache<string, string>({ max: 200, ttl: 30_000 });

  /** Resolves to the port. */
  async listen(): Promise<number> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  /** Chrome only learns that its proxy failed; this is why. */
  failureOf(host: string, port: number): string | undefined {
    return this.#failures.get(`${canonicalHost(host)}:${port}`);
  }

  async close(): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #own(socket: Socket): Socket {
    this.#sockets.add(socket);
    return socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
  }

  /** Chrome writes each step of the handshake whole and waits for its answer, and always gives the host as text. */
  #serve(client: Socket): void {
    this.#own(client).setTimeout(CONNECT_DEADLINE_MS, () => client.destroy());
    client.once('data', () => {
      client.write(NO_AUTHENTICATION);
      client.once('data', (request: Buffer) => {
        const [version, command, , addressType, length = 0] = request;
        const understood = version === SOCKS.version && command === SOCKS.connect && addressType === SOCKS.byName;
        if (!this.rules || !understood || request.length !== length + 7) return void client.end(FAILED);
        const [host, port] = [request.toString('latin1', 5, 5 + length), request.readUInt16BE(5 + length)];
        this.#tunnel(client, host, port, this.rules).catch(() => client.end(FAILED));
      });
    });
  }

  async #tunnel(client: Socket, host: string, port: number, rules: ProxyRules): Promise<void> {
    const key = `${canonicalHost(host)}:${port}`;
    let upstream: Socket;
    try {
      const verdict = await rules.policy.admit(host, port);
      if ('refusal' in verdict) {
        this.#failures.set(key, `It is blocked. ${verdict.refusal}`);
        rules.onBlocked(host, verdict.refusal);
        return void client.end(FAILED);
      }
      if (client.destroyed) return;
      upstream = this.#own(dial(verdict.addresses, port));
      client.once('close', () => upstream.destroy());
      await once(upstream, 'connect');
    } catch (error) {
      const code = (error as NodeJS.ErrnoException).code ?? 'unknown';
      this.#failures.set(key, NETWORK_FAULTS[code] ?? `The connection failed (${code}).`);
      throw error;
    }
    this.#failures.delete(key);
    client.setTimeout(0).write(GRANTED);
    // Node never closes a socket that is reset while it shuts down, and then spins for ever at exit.
    upstream.once('error', () => (client.writableEnded ? client.destroySoon() : client.resetAndDestroy())).pipe(client);
    client.once('data', (opening: Buffer) => {
      // WebSockets are the one kind of request that the browser does not let us judge by its page.
      const origin = rules.policy.needsLocalOrigin(host, port) ? webSocketOrigin(opening) : undefined;
      if (origin !== undefined && !isLoopbackUrl(origin)) {
        rules.onBlocked(host, FROM_PUBLIC_PAGE);
        return void client.destroy();
      }
      upstream.write(opening);
      client.pipe(upstream);
    });
  }
}

function dial(addresses: string[], port: number): Socket {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return connect({
    host: 'checked',
    port,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_host, _options, done) => process.nextTick(done, null, all),
  });
}

function webSocketOrigin(opening: Buffer): string | undefined {
  const head = opening.toString('latin1');
  // A handshake that is too long to arrive at once could hide its origin.
  if (head.startsWith('GET ') && !head.includes('\r\n\r\n')) return 'null';
  return /^upgrade: websocket/im.test(head) ? (/^origin: (\S+)/im.exec(head)?.[1] ?? 'null') : undefined;
}
