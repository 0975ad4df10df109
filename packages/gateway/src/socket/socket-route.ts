import websocket from '@fastify/websocket';
import { MAX_MESSAGE_BYTES, WheelhouseError, parseInput, resumePointSchema } from '@wheelhouse/base';
import type { FastifyInstance } from 'fastify';
import { bearerOf } from '../access/tokens.ts';
import { SessionSocket, type SocketServices } from './session-socket.ts';

const MAX_SOCKETS = 10_000;
const GOODBYE_WAIT_MS = 500;

/** Comes before every hook, so that an upgrade which a hook refuses is still cleaned up. */
export async function acceptUpgrades(app: FastifyInstance): Promise<void> {
  const options = { maxPayload: MAX_MESSAGE_BYTES, closeTimeout: GOODBYE_WAIT_MS };
  await app.register(websocket, {
    options,
    errorHandler(error, socket, request) {
      request.log.debug({ err: error }, 'A WebSocket failed.');
      socket.close();
    },
  });
}

export function requireRoomForSocket({ websocketServer }: FastifyInstance): void {
  if (websocketServer.clients.size >= MAX_SOCKETS)
    throw new WheelhouseError('too-many', `${MAX_SOCKETS} WebSockets are open. Close one, or try again later.`);
}

export function addSocketRoute(app: FastifyInstance, services: SocketServices): void {
  app.route<{ Params: { SessionID: string }; Querystring: { after?: number } }>({
    method: 'GET',
    url: '/v1/sessions/:SessionID/ws',
    async onRequest({ query }) {
      query.after = parseInput(resumePointSchema, query.after, '"after"');
      requireRoomForSocket(app);
    },
    handler() {
      throw new WheelhouseError('bad-input', 'This address is a WebSocket. Open it with a WebSocket client.');
    },
    wsHandler(socket, { params, query, headers }) {
      const connection = new SessionSocket(socket, params.SessionID, services);
      if (headers.authorization) connection.greet(bearerOf(headers.authorization), query.after);
    },
  });
}
