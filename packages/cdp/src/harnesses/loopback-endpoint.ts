import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { IRemoteBrowserDriverSession, Turn } from '@wheelhouse/base';
import { WebSocketServer } from 'ws';

export type RelayedSession = Required<Pick<IRemoteBrowserDriverSession, 'OpenCdp'>>;

/** An arbitrated CDP endpoint for one harness in this process, on a path that nobody can guess. */
export async function serveOnLoopback(session: RelayedSession, turn: Turn): Promise<{ url: string; close(): void }> {
  const path = `/${randomUUID()}`;
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, path });
  server.on('connection', (socket) => {
    const client = { Send: (message: string) => socket.send(message), Close: () => socket.terminate() };
    const relay = session.OpenCdp(client, { Turn: () => turn, OnRefused: () => undefined });
    const withRelay = (use: (peer: Awaited<typeof relay>) => void) => void relay.then(use, client.Close);
    socket.on('message', (data: Buffer) => withRelay((peer) => peer.Send(data.toString())));
    socket.on('close', () => withRelay((peer) => peer.Close('The harness has finished.')));
    socket.on('error', client.Close);
  });
  await once(server, 'listening');
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    close() {
      for (const socket of server.clients) socket.terminate();
      server.close();
    },
  };
}
