import { ignore, messageOf, type CdpPeer } from '@wheelhouse/base';
import { partsOf } from '@wheelhouse/server';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { bearerOf, type Tokens } from '../access/tokens.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';
import { addWebSocketRoute, type SocketRoute } from './authenticated-socket.ts';

const MAX_UNSENT_BYTES = 128 * 1024 * 1024;
/** What a WebSocket's closing frame has room for. */
const MAX_REASON_LENGTH = 120;

/** Its token opens this endpoint and nothing else, since many CDP clients can send no header. */
export function cdpEndpointOf(url: string, sessionID: string, tokens: Tokens): string {
  return `${url.replace(/^http/, 'ws')}/v1/sessions/${sessionID}/cdp?token=${tokens.cdpKeyFor(sessionID)}`;
}

/** Arbitrated CDP, for the admin. */
export function addCdpRoute(app: FastifyInstance, sessions: SessionRegistry): void {
  async function onRequest({ params: { SessionID }, query, headers }: FastifyRequest<SocketRoute>): Promise<void> {
    const token = typeof query.token === 'string' ? query.token : bearerOf(headers.authorization);
    if (!sessions.tokens.isCdpKey(token, SessionID)) await sessions.authorize(token, 'getAdminLinks', SessionID);
    sessions.get(SessionID).handle.Session.GetCdpEndpoint();
  }

  // Clients that are given an http address ask here first.
  app.get<SocketRoute>('/v1/sessions/:SessionID/cdp/json/version', { onRequest }, ({ params }) => ({
    'Protocol-Version': '1.3',
    webSocketDebuggerUrl: sessions.get(params.SessionID).handle.Session.GetCdpEndpoint(),
  }));

  function relayCdp(socket: WebSocket, { params }: FastifyRequest<SocketRoute>): void {
    const client: CdpPeer = {
      Send: (message) => (socket.bufferedAmount > MAX_UNSENT_BYTES ? socket.terminate() : socket.send(message)),
      Close: (reason) => socket.close(1000, reason.replace(/[^ -~]/g, '?').slice(0, MAX_REASON_LENGTH)),
    };
    const relay = partsOf(sessions.get(params.SessionID).handle).cdp.open(client);
    const withRelay = (use: (peer: CdpPeer) => void) =>
      void relay.then(use, (error: unknown) => client.Close(messageOf(error)));
    withRelay(ignore);
    socket.on('message', (data: Buffer) => withRelay((peer) => peer.Send(data.toString())));
    socket.on('close', () => withRelay((peer) => peer.Close('It closed its connection.')));
  }

  addWebSocketRoute(app, 'cdp', onRequest, relayCdp, 'Give it to a CDP client.');
}
