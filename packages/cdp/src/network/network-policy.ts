import { lookup } from 'node:dns/promises';
import { networkInterfaces } from 'node:os';
import { WheelhouseError, hint, say, toolFor, type BrowserOptions } from '@wheelhouse/base';
import {
  HostList,
  canonicalHost,
  classifyAddress,
  classifyLiteral,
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

/** Where one session's browser may go. Its refusals are sentences that name the setting behind them. */
export class NetworkPolicy {
  readonly #allowed: HostList;
  readonly #blocked: HostList;
  readonly #private: HostList;
  readonly #startHost: string | undefined;

  constructor(
    private readonly options: BrowserOptions,
    private readonly resolve: Resolver = systemResolver,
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

  /** The checked addresses, which are the only ones to connect to, or the refusal. Throws if the name is unknown. */
  async admit(writtenHost: string, port: number): Promise<{ addresses: string[] } | { refusal: string }> {
    const host = canonicalHost(writtenHost);
    const early =
      this.#refuseHost(host, port) ?? (this.options.StrictNetwork ? this.#refuseUnlisted(host, port) : undefined);
    if (early) return { refusal: early };
    if (isLocalhostName(host)) return { addresses: ['127.0.0.1', '::1'] };
    if (classifyLiteral(host)) return { addresses: [withoutBrackets(host)] };
    const addresses = await this.resolve(host);
    const refusal = addresses
      .map((address) => this.#refuseAddress(host, address, classifyAddress(address), port))
      .find(Boolean);
    return refusal ? { refusal } : { addresses };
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
    return `${host} is a ${kind} address. To allow private addresses, list it in PrivateHosts or use --allow-private.`;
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
