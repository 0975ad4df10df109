import { connect, isIP, type Socket } from 'node:net';

/** Connects to one of these addresses, with no look-up. `signal` ends the connection, also once it is made. */
export function dial(addresses: string[], port: number, signal: AbortSignal): Socket {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    host: 'checked',
    port,
    signal,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_host, _options, done) => process.nextTick(done, null, all),
  });
  return socket.on('error', () => socket.destroy());
}

export const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? 'unknown';
