import { once } from 'node:events';
import { createServer, request, type IncomingMessage } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { connect as connectTls, rootCertificates } from 'node:tls';
import {
  TIMED_OUT,
  WheelhouseError,
  ignore,
  messageOf,
  proxyFields,
  readProxyAddress,
  within,
  type BrowserOptions,
  type ProxyServer,
  type ProxySetting,
  type Secrets,
} from '@wheelhouse/base';
import { SocksClient } from 'socks';
import { codeOf, dial } from './dial.ts';
import { HostList, canonicalHost, withoutBrackets } from './hosts.ts';
import { NetworkPolicy, type Resolver, type Upstream } from './network-policy.ts';

/** Chrome's own limit. */
const MAX_HEADER_BYTES = 256 * 1024;
/** Less than a navigation waits, so that the proxy is blamed and not the site. */
const ANSWER_TIMEOUT_MS = 15_000;
const FOR_THE_OPERATOR = 'The operator can allow it, with the Proxy setting or --allow-private.';
const CHECK_CREDENTIALS = 'Check the Username and Password in Proxy.';

/** A message's headers as they were written, but for the last message of a connection. */
function closing({ rawHeaders }: IncomingMessage): string[] {
  const kept = rawHeaders.filter((_, at) => !/^(connection|keep-alive)$/i.test(rawHeaders[at - (at % 2)] ?? ''));
  return [...kept, 'Connection', 'close'];
}

/** A session's `Proxy`. It is given only what the network policy has admitted. */
export class UpstreamProxy implements Upstream {
  readonly #server: ProxyServer;
  readonly #bypass: HostList;
  /** Judges the proxy's own address, by the operator's settings alone. */
  readonly #policy: NetworkPolicy;

  constructor(
    setting: ProxySetting,
    { Proxy, AllowPrivate, AllowLoopbackOnPurpose, ReservedPorts }: BrowserOptions,
    /** Further authorities for an `https` proxy, as PEM. */
    private readonly authorities: readonly string[] = [],
    resolve?: Resolver,
  ) {
    const { Server, Username, Password, Bypass = [] } = proxyFields(setting);
    const server = readProxyAddress(Server);
    if (!server) throw new WheelhouseError('bad-input', 'Proxy is not an address such as http://proxy.example:3128.');
    this.#server = { ...server, username: Username ?? server.username, password: Password ?? server.password };
    const bypassed = Bypass.flatMap((entry) => entry.split(/[\s,;]+/)).filter(Boolean);
    this.#bypass = new HostList(bypassed, "Proxy's Bypass");
    const isOperators = setting !== Proxy;
    const allowed = { AllowPrivate: isOperators || AllowPrivate, AllowLoopbackOnPurpose, ReservedPorts };
    this.#policy = new NetworkPolicy(allowed, resolve, FOR_THE_OPERATOR);
  }

  get takesRequests(): boolean {
    return this.#server.protocol.startsWith('http');
  }

  bypasses(host: string, port: number): boolean {
    return this.#bypass.has(canonicalHost(host), port);
  }

  /** A proxy's error page may repeat what it was sent. */
  protect(secrets: Secrets): void {
    const { username, password } = this.#server;
    for (const value of password ? [password, `${username}:${password}`] : [])
      if (!secrets.Known(value)) secrets.Protect('proxy', value);
  }

  /** Where the proxy is. Throws if it is nowhere, or where the session may not go. */
  async locate(): Promise<string[]> {
    const { host, port } = this.#server;
    const verdict = await this.#policy.admit(host, port).catch((error: unknown) => {
      throw this.#error(`could not be looked up (${codeOf(error)}). Check Proxy.`);
    });
    if ('addresses' in verdict) return verdict.addresses;
    throw new WheelhouseError('refused', `Proxy is refused. ${verdict.refusal}`);
  }

  async open(signal: AbortSignal): Promise<Socket> {
    const { protocol, host, port } = this.#server;
    const socket = dial(await this.locate(), port, signal);
    const connected = once(socket, 'connect').catch((error: unknown) => {
      throw this.#error(`could not be reached (${codeOf(error)}). Check Proxy, and that it is running.`);
    });
    await this.#inTime(connected, 'could not be reached');
    if (protocol !== 'https') return socket;
    const name = withoutBrackets(host);
    const ca = this.authorities.length > 0 ? [...rootCertificates, ...this.authorities] : undefined;
    const secured = connectTls({ socket, host: name, servername: isIP(name) ? undefined : name, ca });
    const shaken = once(secured.on('error', ignore), 'secureConnect').catch((error: unknown) => {
      throw this.#error(`failed at TLS (${codeOf(error)}). Check that it speaks https, and TrustedCertificates.`);
    });
    await this.#inTime(shaken, 'did not answer');
    return secured;
  }

  /** The proxy is given the name, by which it filters, and which perhaps only it can look up. */
  async tunnel(host: string, port: number, signal: AbortSignal): Promise<Socket> {
    const socket = await this.open(signal);
    const target = `${canonicalHost(host)}:${port}`;
    const made = this.takesRequests ? this.#connect(socket, target) : this.#socks(socket, host, port);
    return this.#inTime(made, `did not connect to ${target}`);
  }

  /** A connection carries one request, so that Chrome never sends another to a proxy that has hung up. */
  forward(client: Socket, socket: Socket, host: string, port: number): void {
    const origin = new URL(`http://${canonicalHost(host)}:${port}`).origin;
    const hangUp = () => client.destroy();
    socket.once('close', hangUp);
    const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, (asked, answer) => {
      socket.off('close', hangUp);
      const sent = request({
        createConnection: () => socket,
        maxHeaderSize: MAX_HEADER_BYTES,
        method: asked.method,
        path: origin + asked.url,
        headers: [...closing(asked), ...Object.entries(this.#authorization).flat()],
      });
      sent.on('error', hangUp).once('response', (response) => {
        try {
          answer.writeHead(response.statusCode ?? 502, response.statusMessage, closing(response)).flushHeaders();
          pipeline(response, answer, ignore);
        } catch {
          // Node reads some replies that it refuses to write.
          hangUp();
        }
      });
      asked.pipe(sent);
    });
    server.emit('connection', client);
  }

  get #authorization(): Record<string, string> {
    const { username, password } = this.#server;
    if (!username && !password) return {};
    return { 'proxy-authorization': `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` };
  }

  async #connect(socket: Socket, target: string): Promise<Socket> {
    const headers = { host: target, connection: 'keep-alive', ...this.#authorization };
    const asked = request({ createConnection: () => socket, method: 'CONNECT', path: target, headers }).end();
    const [{ statusCode = 0 }, , rest] = (await once(asked, 'connect').catch((error: unknown) => {
      throw this.#error(`gave no HTTP answer (${codeOf(error)}). Check the scheme and port in Proxy.`);
    })) as [IncomingMessage, Socket, Buffer];
    if (statusCode === 407) throw this.#error(`answered 407. ${CHECK_CREDENTIALS}`);
    if (statusCode >= 300)
      throw this.#error(`${statusCode < 500 ? 'refused' : 'could not reach'} ${target} (HTTP ${statusCode}).`);
    socket.unshift(rest);
    return socket;
  }

  async #socks(socket: Socket, host: string, port: number): Promise<Socket> {
    const { protocol, username: userId, password, ...address } = this.#server;
    await SocksClient.createConnection({
      command: 'connect',
      existing_socket: socket,
      proxy: { ...address, type: protocol === 'socks4' ? 4 : 5, userId, password },
      destination: { host: withoutBrackets(canonicalHost(host)), port },
    }).catch((error: unknown) => {
      // Only its message is kept: the error itself holds the password.
      const said = messageOf(error);
      throw this.#error(
        /auth/i.test(said) ? `refused the sign-in. ${CHECK_CREDENTIALS}` : `did not connect to ${host}: ${said}.`,
      );
    });
    return socket;
  }

  async #inTime<T>(step: Promise<T>, otherwise: string): Promise<T> {
    const result = await within(step, ANSWER_TIMEOUT_MS);
    if (result === TIMED_OUT) throw this.#error(`${otherwise} within ${ANSWER_TIMEOUT_MS / 1000} s. Check Proxy.`);
    return result;
  }

  #error(what: string): WheelhouseError {
    return new WheelhouseError('unavailable', `The proxy ${this.#server.host}:${this.#server.port} ${what}`);
  }
}
