import { isIPv6 } from 'node:net';
import { WheelhouseError, type SecretDestination } from '@wheelhouse/base';
import ipaddr from 'ipaddr.js';

/** `forbidden` is what no setting opens: link-local and cloud metadata addresses, multicast and broadcast. */
export type AddressClass = 'public' | 'private' | 'loopback' | 'forbidden';

/** Metadata services that some clouds run outside the link-local range. */
const METADATA_ADDRESSES = new Set([
  'fd00:ec2::254',
  'fd20:ce::254',
  '100.100.100.200',
  '168.63.129.16',
  '192.0.0.192',
]);

export const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');
const isAddress = (host: string): boolean => ipaddr.isValid(withoutBrackets(host));
export const isLocalhostName = (host: string): boolean => host === 'localhost' || host.endsWith('.localhost');

export function classifyAddress(address: string): AddressClass {
  const parsed = ipaddr.process(withoutBrackets(address));
  if (METADATA_ADDRESSES.has(parsed.toString())) return 'forbidden';
  const bytes = parsed.toByteArray();
  switch (parsed.range()) {
    case 'unicast':
      // ::a.b.c.d is an obsolete way to write an IPv4 address.
      return bytes.length === 16 && bytes.slice(0, 12).every((byte) => byte === 0) ? 'forbidden' : 'public';
    case 'loopback':
    case 'unspecified':
      return 'loopback';
    case 'linkLocal':
    case 'multicast':
    case 'broadcast':
      return 'forbidden';
    case 'rfc6052':
    case 'rfc6145':
      return classifyAddress(bytes.slice(12).join('.'));
    case '6to4':
      return classifyAddress(bytes.slice(2, 6).join('.'));
    default:
      return 'private';
  }
}

/** The class of a host that needs no look-up: an address, or a name that always means this machine. */
export function classifyLiteral(host: string): AddressClass | undefined {
  return isLocalhostName(host) ? 'loopback' : isAddress(host) ? classifyAddress(host) : undefined;
}

/** The class of a name that only a proxy can look up, as far as the name tells. */
export function classifyName(host: string): AddressClass {
  if (/^(metadata(\.google\.internal|\.goog)?|instance-data(\..+\.internal)?)$/.test(host)) return 'forbidden';
  return /^[^.]+$|\.(internal|local|localdomain|home\.arpa)$/.test(host) ? 'private' : 'public';
}

function isInRange(address: string, range: string): boolean {
  const parsed = ipaddr.process(withoutBrackets(address));
  const cidr = ipaddr.parseCIDR(range);
  return parsed.kind() === cidr[0].kind() && parsed.match(cidr);
}

/** One spelling for a host: lower case, punycode, canonical addresses, no trailing dot. Throws if it is no host. */
export function canonicalHost(host: string): string {
  return new URL(`http://${isIPv6(host) ? `[${host}]` : host}`).hostname.replace(/\.+$/, '');
}

export const portOf = (url: URL): number => Number(url.port) || (/^(https|wss):/.test(url.protocol) ? 443 : 80);

interface HostPattern {
  host: string;
  /** `*.example.com` and `.example.com` cover the domain and everything under it. */
  subdomains: boolean;
  port?: number;
}

/** Hosts as people write them: `Example.com`, `*.example.com`, `https://example.com/`, `localhost:3000`, `10.0.0.0/8`, `*`. */
export class HostList {
  readonly #patterns: HostPattern[] = [];
  readonly #ranges: string[] = [];

  constructor(written: readonly string[], setting: string) {
    for (const entry of written) {
      if (ipaddr.isValidCIDR(entry)) this.#ranges.push(entry);
      else this.#patterns.push(parsePattern(entry, setting));
    }
  }

  get isEmpty(): boolean {
    return this.#patterns.length + this.#ranges.length === 0;
  }

  /** Request patterns that cover at least these hosts. Ranges are left to patterns for all addresses. */
  get urlPatterns(): string[] {
    return this.#patterns.map(({ host }) => `*://*${host}*`);
  }

  has(host: string, port: number): boolean {
    const named = this.#patterns.some(
      (pattern) =>
        (pattern.port ?? port) === port &&
        (pattern.host === '*' || pattern.host === host || (pattern.subdomains && host.endsWith(`.${pattern.host}`))),
    );
    return (
      named || (this.#ranges.length > 0 && isAddress(host) && this.#ranges.some((range) => isInRange(host, range)))
    );
  }

  /** Whether the host is written out in full, rather than covered by a wildcard or a range. */
  names(host: string, port: number): boolean {
    return this.#patterns.some((pattern) => pattern.host === host && (pattern.port ?? port) === port);
  }
}

function parsePattern(entry: string, setting: string): HostPattern {
  const authority = entry
    .trim()
    .replace(/^([a-z][a-z\d+.-]*|\*):\/\//i, '')
    .replace(/[/?#].*$/, '');
  const bare = authority.replace(/^\*?\./, '');
  if (bare === '*') return { host: '*', subdomains: true };
  if (!bare.includes('*') && (isIPv6(bare) || URL.canParse(`http://${bare}`))) {
    const port = isIPv6(bare) ? undefined : /:(\d+)$/.exec(bare)?.[1];
    return { host: canonicalHost(bare), subdomains: bare !== authority, port: port ? Number(port) : undefined };
  }
  throw new WheelhouseError(
    'bad-input',
    `${setting} has "${entry}", which is not a host. Write it as example.com or *.example.com.`,
  );
}

/** Reads an address as an address bar would: `example.com`, `localhost:3000`. Only the web and a blank page pass. */
export function parseWebAddress(written: string): URL {
  const text = written.trim();
  if (text.toLowerCase() === 'about:blank') return new URL('about:blank');
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(text);
  const candidate = hasScheme ? text : `http://${text.replace(/^\/\//, '')}`;
  if (!URL.canParse(candidate) || /^(\/(?!\/)|[.?#])/.test(text)) {
    throw new WheelhouseError(
      'bad-input',
      `${JSON.stringify(text.slice(0, 200))} is not a web address. Give a whole one, such as https://example.com/page.`,
      { forPeople: true },
    );
  }
  const url = new URL(candidate);
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new WheelhouseError(
      'refused',
      `${url.protocol} addresses are blocked. Only http, https and about:blank can be opened.`,
      { forPeople: true },
    );
  }
  const looksLocal = classifyLiteral(url.hostname) !== undefined || !url.hostname.includes('.') || url.port !== '';
  if (!hasScheme && (url.port === '443' || !(looksLocal || /^[^/]*:80\b/.test(text)))) url.protocol = 'https:';
  return url;
}

/** A page's address or origin, as a place where secrets may or may not be put. */
export function destinationOf(address: string | undefined): SecretDestination {
  const url = URL.parse(address ?? '');
  if (!url || !/^https?:$/.test(url.protocol)) return { host: '', isAmong: () => false };
  return {
    host: url.host,
    isAmong: (domains) => new HostList(domains, 'ContextDomains').has(canonicalHost(url.hostname), portOf(url)),
  };
}
