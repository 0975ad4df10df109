const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi;
/** Query parameters that differ on every visit. */
const VOLATILE =
  /^(utm_\w+|gclid|fbclid|_|t|ts|timestamp|nonce|sid|session_?id|jsessionid|_?csrf\w*|cb|cache_?bust\w*)$/i;

/** The form in which two visits to one page have the same address. */
export function normalizeUrl(written: string): string {
  const url = URL.parse(written);
  if (!url?.host) return written;
  const kept = new URLSearchParams([...url.searchParams].filter(([name]) => !VOLATILE.test(name)));
  kept.sort();
  // A fragment counts only where an application routes by it.
  const route = /^#[!/]/.test(url.hash) ? url.hash : '';
  const path = url.pathname.replace(/(?<=.)\/$/, '');
  return `${url.origin}${path}${kept.size > 0 ? `?${kept}` : ''}${route}`
    .replace(UUID, '{uuid}')
    .replace(/%7B/g, '{')
    .replace(/%7D/g, '}');
}

/** The whole address must match. `*` stands for any one part of it, and a pattern that is a path for any host. */
export function matchesUrl(pattern: string, url: string): boolean {
  const expected = normalizeUrl(URL.parse(pattern, pattern.startsWith('/') ? url : undefined)?.href ?? pattern);
  const source = expected.replace(/[.+?^${}()|[\]\\]/g, '\\$&').replace(/\*+/g, '[^/?&#]*');
  return new RegExp(`^${source}$`).test(normalizeUrl(url));
}
