import { isIPv6 } from 'node:net';

/** The address of a server that listens on `host`. If that is every address, it is reached at `instead`. */
export function httpUrl(host: string, port: number, instead = '127.0.0.1'): string {
  const reachable = host === '0.0.0.0' || host === '::' ? instead : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}
