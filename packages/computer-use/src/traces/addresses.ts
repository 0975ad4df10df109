import { escapeRegExp } from '@wheelhouse/base';
import { rewritten } from './variables.ts';

export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
/** Query parameters that differ on every visit. */
const VOLATILE =
  /^(utm_\w+|gclid|fbclid|_|t|ts|timestamp|nonce|sid|session_?id|jsessionid|_?csrf\w*|cb|cache_?bust\w*)$/i;
/** Stands for a part that the site makes anew on each run. Doubled braces are a secret's label. */
const GENERATED = /(?<!\{)\{(?:number|id)\d+\}/g;
/** Where a site sends what it did not accept. */
export const FAILURE_PAGE =
  /^(new|edit|create|log-?in|sign-?in|not-?found|out-of-stock|sold-?out|unavailable|retry|cancel\w*)$|(^|[-_])(error|fail\w*|denied|declined|invalid|rejected|expired)$/i;

/** The form in which two visits to one page have the same address. */
export function normalizeUrl(written: string): string {
  const url = URL.parse(written);
  if (!url?.host) return written;
  const kept = new URLSearchParams([...url.searchParams].filter(([name]) => !VOLATILE.test(name)));
  kept.sort();
  // A fragment counts only where an application routes by it.
  const route = /^#[!/]/.test(url.hash) ? url.hash : '';
  const path = url.pathname.replace(/(?<=.)\/$/, '');
  return `${url.origin}${path}${kept.size > 0 ? `?${kept}` : ''}${route}`.replace(/%7B/g, '{').replace(/%7D/g, '}');
}

/** One value in an address. Its `label` is the segment before it, or its name in the query. */
export interface AddressPart {
  label: string;
  value: string;
  inQuery: boolean;
}

export function decoded(text: string): string {
  return new URLSearchParams(`=${text}`).get('') ?? text;
}

/** Replaces each value of the path, the query and the route. */
export function withParts(address: string, replace: (part: AddressPart) => string): string {
  const origin = /^\w+:\/\/[^/?#]*/.exec(address)?.[0] ?? '';
  let label = '';
  const rest = address.slice(origin.length).replace(/(?<=(.))[^/?&#=]+(?=(=?))/g, (value, before, after) => {
    const result = after ? value : replace({ label, value, inQuery: before === '=' });
    label = value;
    return result;
  });
  return origin + rest;
}

export function partsOf(address: string): AddressPart[] {
  const parts: AddressPart[] = [];
  withParts(address, (part) => (parts.push(part), part.value));
  return parts;
}

/**
 * What each generated part stands for, if the whole address matches. `*` is any one part of it, and a pattern that is
 * a path is for any host.
 */
export function matchUrl(pattern: string, url: string): Map<string, string> | undefined {
  const expected = normalizeUrl(URL.parse(pattern, pattern.startsWith('/') ? url : undefined)?.href ?? pattern);
  const names = expected.match(GENERATED) ?? [];
  const literal = (text: string) =>
    text
      .split(/\*+/)
      .map((piece) => escapeRegExp(piece).replaceAll('\\{uuid\\}', UUID.source.replaceAll('a-f', 'a-fA-F')))
      .join('[^/?&#]*');
  const source = expected.split(GENERATED).map(literal).join('([^/?&#]+)');
  const [whole, ...values] = new RegExp(`^${source}$`).exec(normalizeUrl(url)) ?? [];
  const found = new Map(names.map((name, at) => [name, values[at] ?? '']));
  const fits = (name: string, at: number) => {
    const value = values[at] ?? '';
    return value === found.get(name) && (name.startsWith('{number') ? /\d/.test(value) : !FAILURE_PAGE.test(value));
  };
  return whole !== undefined && names.every(fits) ? found : undefined;
}

/** The ids that the site has made in one replay. Each is learnt from the first address or message that has it. */
export class GeneratedIds {
  readonly #values = new Map<string, string>();

  /** An action that stayed on the address `before` has made no id. */
  matches(pattern: string, url: string, before?: string): boolean {
    const found = matchUrl(this.#fill(pattern), url);
    if (!found || (found.size > 0 && url === before)) return false;
    for (const [name, value] of found) this.#values.set(name, value);
    return true;
  }

  /** Learns an id from the page's new lines, if all that have these words give the same one. */
  hears(words: string, lines: string[]): boolean {
    const filled = this.#fill(words);
    const [name] = filled.match(GENERATED) ?? [];
    const pattern = new RegExp(filled.split(GENERATED).map(escapeRegExp).join('([a-z\\d-]*\\d[a-z\\d-]*)'), 'i');
    const [value, other] = new Set(lines.flatMap((line) => pattern.exec(line)?.[name ? 1 : 0] ?? []));
    if (value === undefined || other !== undefined) return false;
    if (name) this.#values.set(name, value);
    return true;
  }

  /** An id that a link's own address has was not made by following it, so it must be the recorded one. */
  keepIfLinked(pattern: string, href: string, recorded: ReadonlyMap<string, string>): void {
    const names = matchUrl(this.#fill(pattern), href)?.keys() ?? [];
    for (const name of names) if (recorded.has(name)) this.#values.set(name, recorded.get(name) ?? '');
  }

  fill<T>(data: T): T {
    return rewritten(data, (text) => this.#fill(text));
  }

  #fill(text: string): string {
    return text.replace(GENERATED, (name) => this.#values.get(name) ?? name);
  }
}
