import { WheelhouseError, type VoiceAgentFactory } from '@wheelhouse/base';
import type { RemoteBrowserSessionHandle } from '@wheelhouse/server';
import type { FastifyInstance } from 'fastify';
import { bearerOf, type Tokens } from '../access/tokens.ts';
import type { SessionDirectory } from '../sessions/session-directory.ts';
import { requireRoomForSocket } from '../socket/socket-route.ts';
import { VoiceRoom } from './voice-room.ts';
import { VoiceSocket, type Admission } from './voice-socket.ts';

interface VoiceServices {
  tokens: Tokens;
  sessions: SessionDirectory;
  voice: VoiceAgentFactory | undefined;
}

/** `S/voice`: microphones and typed words in, the agent's voice out to everyone. */
export function addVoiceRoute(app: FastifyInstance, { tokens, sessions, voice }: VoiceServices): void {
  const rooms = new Map<RemoteBrowserSessionHandle, VoiceRoom>();

  async function admit(token: string | undefined, sessionID: string): Promise<Admission> {
    const caller = await tokens.verify(token);
    sessions.admit(caller, 'getSession', sessionID);
    const { handle, guests } = sessions.get(sessionID);
    const room = rooms.get(handle) ?? new VoiceRoom(handle, voice, app.log, () => rooms.delete(handle));
    rooms.set(handle, room);
    return { identity: caller.identity, room, watch: (onRemoved) => guests.watch(caller, onRemoved) };
  }

  app.addHook('onClose', async () => rooms.forEach((room) => room.close()));
  app.route<{ Params: { SessionID: string } }>({
    method: 'GET',
    url: '/v1/sessions/:SessionID/voice',
    onRequest: async () => requireRoomForSocket(app),
    handler() {
      throw new WheelhouseError('bad-input', 'This address is a WebSocket. Open it with a WebSocket client.');
    },
    wsHandler(socket, { params, headers }) {
      const connection = new VoiceSocket(socket, (token) => admit(token, params.SessionID), app.log);
      if (headers.authorization) connection.greet(bearerOf(headers.authorization));
    },
  });
}
