import type { LoadFailure } from './loads.ts';

const REMEDIES: Record<string, string | undefined> = {
  'net::ERR_CERT_AUTHORITY_INVALID':
    "the site's certificate is from no trusted authority. If a company's own issued it, the operator can add that to TrustedCertificates",
  'net::ERR_CACHE_MISS': 'the page was the answer to a form, and cannot be shown without sending that again',
  // To Chrome, a 407 that comes through our SOCKS proxy is from the site.
  'net::ERR_UNEXPECTED_PROXY_AUTH': 'the proxy answered 407. Check the Username and Password in Proxy',
};

/** Adds to Chrome's error what it means, or the setting that mends it. */
export function withRemedy(failure: LoadFailure): LoadFailure {
  const remedy = REMEDIES[failure.errorText ?? ''];
  return remedy ? { ...failure, errorText: `${failure.errorText}: ${remedy}` } : failure;
}
