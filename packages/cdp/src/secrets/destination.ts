import type { SecretDestination } from '@wheelhouse/base';
import { HostList, canonicalHost, portOf } from '../network/host-list.ts';

/** A page's address or origin, as a place where secrets may or may not be put. */
export function destinationOf(address: string | undefined): SecretDestination {
  const url = URL.parse(address ?? '');
  if (!url || !/^https?:$/.test(url.protocol)) return { host: '', isAmong: () => false };
  return {
    host: url.host,
    isAmong: (domains) => new HostList(domains, 'ContextDomains').has(canonicalHost(url.hostname), portOf(url)),
  };
}
