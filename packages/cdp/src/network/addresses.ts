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
export const isAddress = (host: string): boolean => ipaddr.isValid(withoutBrackets(host));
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

export function isInRange(address: string, range: string): boolean {
  const parsed = ipaddr.process(withoutBrackets(address));
  const cidr = ipaddr.parseCIDR(range);
  return parsed.kind() === cidr[0].kind() && parsed.match(cidr);
}

export const isRange = (text: string): boolean => ipaddr.isValidCIDR(text);
