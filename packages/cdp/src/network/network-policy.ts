import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import {
  TIMED_OUT,
  WheelhouseError,
  hint,
  say,
  toolFor,
  within,
  type BrowserOptions,
  type Message,
} from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';
import { codeOf, dial } from './dial.ts';
import {
  HostList,
  canonicalHost,
  classifyAddress,
  classifyLiteral,
  classifyName,
  isLocalhostName,
  parseWebAddress,
  portOf,
  withoutBrackets,
  type AddressClass,
} from './hosts.ts';

export type Resolver = (host: string) => Promise<string[]>;

const systemResolver: Resolver = async (host) => (await lookup(host, { all: true })).map(({ address }) => address);

const isOwnAddress = (address: string) =>
  Object.values(networkInterfaces()).some((entries) => entries?.some((entry) => entry.address === address));

/** Where only a proxy can look names up, this machine's attempts may hang. */
const MAX_LOOKUP_BEHIND_PROXY_MS = 2000;

/** Where one session's browser may go. Each refusal names the setting that caused it. */
export class NetworkPolicy {
  readonly #allowed: HostList;
  readonly #blocked: HostList;
  readonly #private: HostList;
  readonly #startHost: string | undefined;
  readonly #unknownNames = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });

  constructor(
    private readonly options: BrowserOptions,
    private readonly resolve: Resolver = systemResolver,
    private readonly privateRemedy = 'To allow private addresses, list it in PrivateHosts or use --allow-private.',
  ) {
    this.#allowed = new HostList(options.AllowedDomains ?? [], 'AllowedDomains');
    this.#blocked = new HostList(options.BlockedDomains ?? [], 'BlockedDomains');
    this.#private = new HostList(options.PrivateHosts ?? [], 'PrivateHosts');
    // Refused now, rather than when a secret is first typed.
    new HostList(options.ContextDomains ?? [], 'ContextDomains');
    this.#startHost = options.StartUrl && parseWebAddress(options.StartUrl).hostname.replace(/\.+$/, '');
    if (options.StrictNetwork && this.#allowed.isEmpty) {
      throw new WheelhouseError(
        'bad-input',
        'StrictNetwork allows only AllowedDomains, and there are none. List them.',
      );
    }
  }

  /** Whether this request is allowed only if the agent, or a page that is itself on loopback, made it. */
  needsLocalOrigin(writtenHost: string, port: number): boolean {
    const host = canonicalHost(writtenHost);
    return this.guardsLoopback && classifyLiteral(host) === 'loopback' && !this.#opensPrivately(host, host, port);
  }

  get guardsLoopback(): boolean {
    return this.options.AllowLoopbackOnPurpose === true && !this.options.AllowPrivate;
  }

  /** Why this may not be a tab's page, as far as can be told without a look-up. */
  refusePage(url: URL): string | undefined {
    if (url.hostname === '') return undefined;
    const [host, port] = [canonicalHost(url.hostname), portOf(url)];
    return this.#refuseHost(host, port) ?? this.#refuseUnlisted(host, port);
  }

  /** For a browser without our proxy: why this may not be requested at all, as far as its address tells. */
  refuseRequest(url: URL): string | undefined {
    return this.#refuseHost(canonicalHost(url.hostname), portOf(url));
  }

  /** Request patterns that cover at least all that `refuseRequest` refuses. */
  get refusablePatterns(): string[] {
    const addresses = [...Array.from({ length: 10 }, (_, digit) => `*://${digit}*`), '*://[*'];
    return [...addresses, '*://*localhost*', '*://*@*', ...this.#blocked.urlPatterns];
  }

  /**
   * The checked addresses, which are the only ones to connect to, or the refusal. Throws if the name is unknown, unless
   * a proxy will look it up: then only the name is judged.
   */
  async admit(
    writtenHost: string,
    port: number,
    byProxy = false,
  ): Promise<{ addresses: string[] } | { refusal: string }> {
    const host = canonicalHost(writtenHost);
    const early =
      this.#refuseHost(host, port) ?? (this.options.StrictNetwork ? this.#refuseUnlisted(host, port) : undefined);
    if (early) return { refusal: early };
    if (isLocalhostName(host)) return { addresses: ['127.0.0.1', '::1'] };
    if (classifyLiteral(host)) return { addresses: [withoutBrackets(host)] };
    const addresses = await (byProxy ? this.#resolveIfKnown(host) : this.resolve(host));
    const refusal =
      addresses.length > 0
        ? addresses.map((address) => this.#refuseAddress(host, address, classifyAddress(address), port)).find(Boolean)
        : this.#refuseAddress(host, host, classifyName(host), port);
    return refusal ? { refusal } : { addresses };
  }

  async #resolveIfKnown(host: string): Promise<string[]> {
    if (this.#unknownNames.has(host)) return [];
    const addresses = await within(this.resolve(host), MAX_LOOKUP_BEHIND_PROXY_MS).catch(() => undefined);
    if (addresses && addresses !== TIMED_OUT) return addresses;
    this.#unknownNames.set(host, true);
    return [];
  }

  #refuseHost(host: string, port: number): string | undefined {
    if (this.#blocked.has(host, port)) return `${host} is in BlockedDomains.`;
    const literal = classifyLiteral(host);
    return literal && this.#refuseAddress(host, withoutBrackets(host), literal, port);
  }

  #refuseUnlisted(host: string, port: number): string | undefined {
    return this.#allowed.isEmpty || this.#allowed.has(host, port) ? undefined : `${host} is not in AllowedDomains.`;
  }

  #refuseAddress(host: string, address: string, kind: AddressClass, port: number): string | undefined {
    if (kind === 'forbidden') return `${host} is a link-local or reserved address, which no setting allows.`;
    if (this.options.ReservedPorts?.has(port) && (kind === 'loopback' || isOwnAddress(address))) {
      return `${host}:${port} is Wheelhouse's own port, which no setting allows.`;
    }
    if (address !== host && this.#blocked.has(canonicalHost(address), port))
      return `The address of ${host} is in BlockedDomains.`;
    if (kind === 'public' || this.#opensPrivately(host, address, port)) return undefined;
    if (this.guardsLoopback && classifyLiteral(host) === 'loopback') return undefined;
    return `${host} is a ${kind} address. ${this.privateRemedy}`;
  }

  #opensPrivately(host: string, address: string, port: number): boolean {
    if (this.options.AllowPrivate || this.#private.has(host, port) || this.#private.has(canonicalHost(address), port))
      return true;
    // A name could be pointed anywhere later, so only what the creator wrote as an address counts.
    return classifyLiteral(host) !== undefined && (host === this.#startHost || this.#allowed.names(host, port));
  }
}

export const FROM_PUBLIC_PAGE = say`A public page may not reach this machine. ${hint`Open the address with ${toolFor('navigate')}, or use --allow-private.`}`;

export function isLoopbackUrl(url: string | undefined): boolean {
  const origin = url && URL.canParse(url) ? new URL(url).origin : 'null';
  return origin !== 'null' && classifyLiteral(new URL(origin).hostname) === 'loopback';
}

const SOCKS = { version: 5, connect: 1, byName: 3 };
const reply = (status: number) => Buffer.from([SOCKS.version, status, 0, 1, 0, 0, 0, 0, 0, 0]);
const NO_AUTHENTICATION = Buffer.from([SOCKS.version, 0]);
const GRANTED = reply(0);
const FAILED = reply(1);
const CONNECT_TIMEOUT_MS = 20_000;

const NETWORK_ERRORS: Record<string, string | undefined> = {
  ENOTFOUND: 'There is no site of that name. Check the spelling.',
  EAI_AGAIN: 'The name could not be looked up. Check the spelling, and that the server is online.',
  ECONNREFUSED: 'The connection was refused: nothing is listening on that port.',
  ETIMEDOUT: 'The connection timed out.',
};

/** A further proxy, behind ours. `signal` ends a connection, also once it is made. */
export interface Upstream {
  /** Whether plain http goes to it as requests. Many allow a tunnel only to port 443. */
  readonly takesRequests: boolean;
  bypasses(host: string, port: number): boolean;
  tunnel(host: string, port: number, signal: AbortSignal): Promise<Socket>;
  /** Connects to the proxy itself, for `forward`. */
  open(signal: AbortSignal): Promise<Socket>;
  forward(client: Socket, socket: Socket, host: string, port: number): void;
}

export interface ProxyRules {
  policy: NetworkPolicy;
  onBlocked(host: string, reason: Message): void;
}

/**
 * The only way out for one Chrome. SOCKS carries every protocol unchanged and leaves look-ups to us, so the address
 * that was checked is the address that is dialled. It refuses every connection until `rules` is set.
 */
export class LoopbackProxy {
  rules: ProxyRules | undefined;
  upstream: Upstream | undefined;
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #failures = new LRUCache<string, string>({ max: 200, ttl: 30_000 });

  /** Resolves to a port. SOCKS does not say what a connection is for, so plain http has a port of its own. */
  async listen({ forPlainHttp = false } = {}): Promise<number> {
    const server = createServer({ noDelay: true }, (client) => this.#serve(client, forPlainHttp));
    this.#servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  }

  /** Chrome only learns that its proxy failed; this is why. */
  failureOf(host: string, port: number): string | undefined {
    return this.#failures.get(`${canonicalHost(host)}:${port}`);
  }

  async close(): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(this.#servers.map((server) => new Promise((resolve) => server.close(resolve))));
  }

  #own(socket: Socket): Socket {
    this.#sockets.add(socket);
    return socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
  }

  /** Chrome writes each step of the handshake whole and waits for its answer, and always gives the host as text. */
  #serve(client: Socket, isPlainHttp: boolean): void {
    this.#own(client).setTimeout(CONNECT_TIMEOUT_MS, () => client.destroy());
    client.once('data', () => {
      client.write(NO_AUTHENTICATION);
      client.once('data', (request: Buffer) => {
        const [version, command, , addressType, length = 0] = request;
        const understood = version === SOCKS.version && command === SOCKS.connect && addressType === SOCKS.byName;
        if (!this.rules || !understood || request.length !== length + 7) return void client.end(FAILED);
        const [host, port] = [request.toString('latin1', 5, 5 + length), request.readUInt16BE(5 + length)];
        this.#tunnel(client, host, port, this.rules, isPlainHttp).catch(() => client.end(FAILED));
      });
    });
  }

  async #tunnel(client: Socket, host: string, port: number, rules: ProxyRules, isPlainHttp: boolean): Promise<void> {
    const key = `${canonicalHost(host)}:${port}`;
    const proxy = this.upstream?.bypasses(host, port) ? undefined : this.upstream;
    const forwards = isPlainHttp && proxy?.takesRequests;
    const gone = new AbortController();
    client.once('close', () => gone.abort());
    let upstream: Socket;
    try {
      const verdict = await rules.policy.admit(host, port, proxy !== undefined);
      if ('refusal' in verdict) {
        this.#failures.set(key, `It is blocked. ${verdict.refusal}`);
        rules.onBlocked(host, verdict.refusal);
        return void client.end(FAILED);
      }
      if (client.destroyed) return;
      if (proxy)
        upstream = this.#own(await (forwards ? proxy.open(gone.signal) : proxy.tunnel(host, port, gone.signal)));
      else await once((upstream = this.#own(dial(verdict.addresses, port, gone.signal))), 'connect');
    } catch (error) {
      const code = codeOf(error);
      const reason = NETWORK_ERRORS[code] ?? `The connection failed (${code}).`;
      if (!gone.signal.aborted) this.#failures.set(key, error instanceof WheelhouseError ? error.message : reason);
      throw error;
    }
    this.#failures.delete(key);
    client.setTimeout(0).write(GRANTED);
    if (forwards) return proxy.forward(client, upstream, host, port);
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

function webSocketOrigin(opening: Buffer): string | undefined {
  const head = opening.toString('latin1');
  // A handshake that is too long to arrive at once could hide its origin.
  if (head.startsWith('GET ') && !head.includes('\r\n\r\n')) return 'null';
  return /^upgrade: websocket/im.test(head) ? (/^origin: (\S+)/im.exec(head)?.[1] ?? 'null') : undefined;
}
