import {
  VOICE_BYTES_PER_MS,
  WheelhouseError,
  parseInput,
  roleMay,
  voiceClientMessageSchema,
  type VoiceAgentFactory,
  type VoiceClientMessage,
  type VoiceServerMessage,
} from '@wheelhouse/base';
import type { RemoteBrowserSessionHandle } from '@wheelhouse/server';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import type { Caller } from '../access/tokens.ts';
import { readJson } from '../http/app.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';
import {
  AuthenticatedSocket,
  addWebSocketRoute,
  requireRoomForSocket,
  type SocketRoute,
} from '../socket/authenticated-socket.ts';
import { VoiceRoom, type RoomMember } from './voice-room.ts';

const MAX_FRAME_BYTES = 1000 * VOICE_BYTES_PER_MS;
/** A listener who is further behind than this misses audio, and holds up nobody else. */
const MAX_UNSENT_AUDIO_BYTES = 120_000 * VOICE_BYTES_PER_MS;

type Incoming = Exclude<VoiceClientMessage, { Type: 'hello' }> | { Type: 'audio'; bytes: Buffer };

/** The voice endpoint: microphones and typed words in, the agent's voice out to everyone. */
export function addVoiceRoute(
  app: FastifyInstance,
  sessions: SessionRegistry,
  voice: VoiceAgentFactory | undefined,
): void {
  const rooms = new Map<RemoteBrowserSessionHandle, VoiceRoom>();
  function roomOf(handle: RemoteBrowserSessionHandle): VoiceRoom {
    const room = rooms.get(handle) ?? new VoiceRoom(handle, voice, app.log, () => rooms.delete(handle));
    rooms.set(handle, room);
    return room;
  }
  app.addHook('onClose', async () => rooms.forEach((room) => room.close()));
  addWebSocketRoute(
    app,
    'voice',
    requireRoomForSocket,
    (socket, request) => new VoiceSocket(socket, request, sessions, roomOf),
  );
}

/** One person's WebSocket to a session's voice agent. */
class VoiceSocket extends AuthenticatedSocket<Incoming, VoiceServerMessage> {
  protected readonly maxUnsentBytes = 2 * MAX_UNSENT_AUDIO_BYTES;
  #joined: { room: VoiceRoom; member: RoomMember; unwatch: () => void } | undefined;

  constructor(
    socket: WebSocket,
    request: FastifyRequest<SocketRoute>,
    sessions: SessionRegistry,
    private readonly roomOf: (handle: RemoteBrowserSessionHandle) => VoiceRoom,
  ) {
    super(socket, request, sessions);
  }

  protected parse(bytes: Buffer, isAudio: boolean): Incoming | VoiceClientMessage {
    if (bytes.length > MAX_FRAME_BYTES) {
      throw new WheelhouseError(
        'too-large',
        `A message may hold ${MAX_FRAME_BYTES} bytes, which is a second of audio. Send less at a time.`,
      );
    }
    return isAudio ? { Type: 'audio', bytes } : parseInput(voiceClientMessageSchema, readJson(bytes), 'message');
  }

  protected welcome(caller: Caller): void {
    const { socket } = this;
    const room = this.roomOf(this.sessions.get(this.sessionID).handle);
    const mayTalk = roleMay(caller.identity.Role, ['Participant']);
    const member: RoomMember = {
      identity: caller.identity,
      mayTalk,
      show: (State, Talking) => this.send({ Type: 'state', State, MayTalk: mayTalk, Talking }),
      play: (audio) => socket.bufferedAmount < MAX_UNSENT_AUDIO_BYTES && socket.send(audio),
      hush: () => this.send({ Type: 'hush' }),
      disconnect: () => socket.close(1000, 'The session has ended.'),
    };
    this.#joined = { room, member, unwatch: this.watchToken(caller) };
    room.join(member);
  }

  protected async receive(message: Incoming): Promise<void> {
    await this.caller;
    if (!this.#joined) return;
    const { room, member } = this.#joined;
    if (message.Type === 'audio') room.hear(member, message.bytes);
    else if (message.Type === 'say') await this.#say(message, () => room.read(member, message.Text));
    else room.setMicrophone(member, message.On);
  }

  async #say({ ID }: { ID?: number }, read: () => Promise<boolean>): Promise<void> {
    let Delivered = false;
    try {
      Delivered = await read();
    } finally {
      if (ID !== undefined) this.send({ Type: 'said', ID, Delivered });
    }
  }

  protected dispose(): void {
    this.#joined?.unwatch();
    this.#joined?.room.leave(this.#joined.member);
  }
}
