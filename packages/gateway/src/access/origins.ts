import { isIP } from 'node:net';
import { WheelhouseError } from '@wheelhouse/base';

export function webUrl(written: string, setting: string): URL {
  const url = URL.parse(written.trim());
  if (url && /^https?:$/.test(url.protocol) && !url.hostname.includes('*')) return url;
  throw new WheelhouseError(
    'bad-input',
    `${setting} has "${written}". Write a full address, such as https://meet.example.com.`,
  );
}

/** Keeps other sites' pages from reaching the server through a visitor's browser. */
export class OriginPolicy {
  /** The other sites that may call the server and embed the console. */
  readonly allowedOrigins: string[];
  readonly #hostnames: Set<string>;

  constructor(
    listenHost: string,
    private readonly publicUrl: URL | undefined,
    allowedOrigins: readonly string[],
  ) {
    this.allowedOrigins = allowedOrigins.map((origin) => webUrl(origin, 'WHEELHOUSE_ALLOWED_ORIGINS').origin);
    this.#hostnames = new Set(['localhost', listenHost.toLowerCase(), publicUrl?.hostname ?? 'localhost']);
  }

  refusalOf({ host = '', origin }: { host?: string; origin?: string }): WheelhouseError | undefined {
    const hostname = URL.parse(`http://${host}`)?.hostname ?? '';
    // DNS rebinding needs a name, so an address is always safe to answer.
    if (!this.#hostnames.has(hostname) && !isIP(hostname.replace(/^\[|\]$/g, ''))) {
      return new WheelhouseError(
        'forbidden',
        `This server does not answer to the host "${host}". Set WHEELHOUSE_PUBLIC_URL to the address that people use.`,
      );
    }
    if (origin === undefined || origin === this.publicUrl?.origin || this.allowedOrigins.includes(origin))
      return undefined;
    if (URL.parse(origin)?.host === host.toLowerCase()) return undefined;
    return new WheelhouseError(
      'forbidden',
      `Pages from "${origin}" may not call this server. Add that origin to WHEELHOUSE_ALLOWED_ORIGINS.`,
    );
  }
}
