import type { Protocol } from 'puppeteer-core';

/**
 * The address to show while a page is on its way. The query of one that a page asked for is left out: it may hold a
 * token, and lead to a redirect or a download that no address bar would ever show.
 */
export function destinationOf({ request, initiator }: Protocol.Network.RequestWillBeSentEvent): string {
  const url = URL.parse(request.url);
  if (!url?.protocol.startsWith('http')) return '';
  const wasEntered = initiator.type === 'other' && !initiator.url && !request.headers.Referer;
  return url.origin + url.pathname + (wasEntered ? url.search + (request.urlFragment ?? '') : '');
}
