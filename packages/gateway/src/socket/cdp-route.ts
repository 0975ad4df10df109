import { WheelhouseError, messageOf, type CdpPeer } from '@wheelhouse/base';
import { partsOf } from '@wheelhouse/server';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { bearerOf, type Tokens } from '../access/tokens.ts';
import type { SessionDirectory } from '../sessions/session-directory.ts';

const MAX_UNSENT_BYTES = 128 * 1024 * 1024;
/** What a WebSocket's closing frame has room for. */
const MAX_REASON_LENGTH = 120;

type CdpRoute = { Params: { SessionID: string }; Querystring: { token?: unknown } };

/** Its token opens this endpoint and nothing else, since many CDP clients can send no header. */
export function cdpEndpointOf(url: string, sessionID: string, tokens: Tokens): string {
  return `${url.replace(/^http/, 'ws')}/v1/sessions/${sessionID}/cdp?token=${tokens.cdpKeyFor(sessionID)}`;
}

/** Arbitrated CDP, for the admin. */
export function addCdpRoute(app: FastifyInstance, tokens: Tokens, sessions: SessionDirectory): void {
  async function onRequest({ params: { SessionID }, query, headers }: FastifyRequest<CdpRoute>): Promise<void> {
    const token = typeof query.token === 'string' ? query.token : bearerOf(headers.authorization);
    if (!tokens.isCdpKey(token, SessionID)) sessions.admit(await tokens.verify(token), 'getAdminLinks', SessionID);
    sessions.get(SessionID).handle.Session.GetCdpEndpoint();
  }

  // Clients that are given an http address ask here first.
  app.get<CdpRoute>('/v1/sessions/:SessionID/cdp/json/version', { onRequest }, ({ params }) => ({
    'Protocol-Version': '1.3',
    webSocketDebuggerUrl: sessions.get(params.SessionID).handle.Session.GetCdpEndpoint(),
  }));

  app.route<CdpRoute>({
    method: 'GET',
    url: '/v1/sessions/:SessionID/cdp',
    onRequest,
    handler() {
      throw new WheelhouseError('bad-input', 'This address is a WebSocket. Give it to a CDP client.');
    },
    wsHandler(socket, { params }) {
      const client: CdpPeer = {
        Send: (message) => (socket.bufferedAmount > MAX_UNSENT_BYTES ? socket.terminate() : socket.send(message)),
        Close: (reason) => socket.close(1000, reason.replace(/[^ -~]/g, '?').slice(0, MAX_REASON_LENGTH)),
      };
      const relay = partsOf(sessions.get(params.SessionID).handle).cdp.open(client);
      const withRelay = (use: (peer: CdpPeer) => void) =>
        void relay.then(use, (error: unknown) => client.Close(messageOf(error)));
      withRelay(() => undefined);
      socket.on('message', (data: Buffer) => withRelay((peer) => peer.Send(data.toString())));
      socket.on('close', () => withRelay((peer) => peer.Close('It closed its connection.')));
    },
  });
}
