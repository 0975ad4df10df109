import { isIPv6 } from 'node:net';
import { WheelhouseError } from '@wheelhouse/base';
import { isAddress, isInRange, isRange } from './addresses.ts';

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
      if (isRange(entry)) this.#ranges.push(entry);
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
