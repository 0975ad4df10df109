import {
  VOICE_BYTES_PER_MS,
  WheelhouseError,
  parseInput,
  roleMay,
  voiceClientMessageSchema,
  type Identity,
  type VoiceServerMessage,
  type VoiceState,
} from '@wheelhouse/base';
import type { FastifyBaseLogger } from 'fastify';
import type { WebSocket } from 'ws';
import { toProblem } from '../calls/problems.ts';
import { readJson } from '../calls/read-json.ts';
import { HELLO_WAIT_MS } from '../socket/session-socket.ts';
import type { RoomMember, VoiceRoom } from './voice-room.ts';

const MAX_FRAME_BYTES = 1000 * VOICE_BYTES_PER_MS;
/** A listener who is further behind than this misses audio, and holds up nobody else. */
const MAX_UNSENT_BYTES = 120_000 * VOICE_BYTES_PER_MS;
const HEARTBEAT_MS = 15_000;

export interface Admission {
  identity: Identity;
  room: VoiceRoom;
  /** Tells if the person is removed, or their link revoked. Returns the function that stops watching. */
  watch: (onRemoved: (reason: WheelhouseError) => void) => () => void;
}

interface Seat {
  room: VoiceRoom;
  member: RoomMember;
  unwatch: () => void;
}

/** One person's WebSocket to a session's voice agent. */
export class VoiceSocket {
  readonly #helloDeadline: NodeJS.Timeout;
  /** Undefined inside once the caller has been turned away. */
  #seat: Promise<Seat | undefined> | undefined;
  #heard = true;

  constructor(
    private readonly socket: WebSocket,
    private readonly admit: (token: string | undefined) => Promise<Admission>,
    private readonly log: FastifyBaseLogger,
  ) {
    this.#helloDeadline = setTimeout(() => this.#turnAway(helloFirst()), HELLO_WAIT_MS);
    const heartbeat = setInterval(() => {
      if (!this.#heard) return socket.terminate();
      this.#heard = false;
      socket.ping();
    }, HEARTBEAT_MS);
    socket.on('pong', () => (this.#heard = true));
    socket.on('message', (bytes: Buffer, isAudio) => {
      const isFirst = !this.#seat;
      this.#receive(bytes, isAudio).catch((error: unknown) => (isFirst ? this.#turnAway(error) : this.#report(error)));
    });
    socket.once('close', () => {
      clearTimeout(this.#helloDeadline);
      clearInterval(heartbeat);
      void this.#seat?.then((seat) => {
        seat?.unwatch();
        seat?.room.leave(seat.member);
      });
    });
  }

  greet(token: string | undefined): void {
    clearTimeout(this.#helloDeadline);
    this.#seat = this.#takeSeat(token).catch((error: unknown) => {
      this.#turnAway(error);
      return undefined;
    });
  }

  async #takeSeat(token: string | undefined): Promise<Seat> {
    const { identity, room, watch } = await this.admit(token);
    const member = this.#memberFor(identity);
    const unwatch = watch((reason) => {
      this.#turnAway(reason);
      // A client that does not answer the closing must not go on talking.
      room.leave(member);
    });
    room.join(member);
    return { room, member, unwatch };
  }

  #memberFor(identity: Identity): RoomMember {
    const { socket } = this;
    const mayTalk = roleMay(identity.Role, ['Participant']);
    return {
      identity,
      mayTalk,
      show: (State: VoiceState, Talking) => this.#send({ Type: 'state', State, MayTalk: mayTalk, Talking }),
      play: (audio) => {
        if (socket.bufferedAmount < MAX_UNSENT_BYTES) socket.send(audio);
      },
      hush: () => this.#send({ Type: 'hush' }),
      dismiss: () => socket.close(1000, 'The session has ended.'),
    };
  }

  async #receive(bytes: Buffer, isAudio: boolean): Promise<void> {
    if (bytes.length > MAX_FRAME_BYTES) {
      throw new WheelhouseError(
        'too-large',
        `A message may hold ${MAX_FRAME_BYTES} bytes, which is a second of audio. Send less at a time.`,
      );
    }
    const message = isAudio ? undefined : parseInput(voiceClientMessageSchema, readJson(bytes), 'message');
    if (message?.Type === 'hello') return this.#seat ? undefined : this.greet(message.Token);
    if (!this.#seat) throw helloFirst();
    const seat = await this.#seat;
    if (!seat) return;
    const { room, member } = seat;
    if (!message) room.hear(member, bytes);
    else if (message.Type === 'say') room.read(member, message.Text);
    else room.setMicrophone(member, message.On);
  }

  #send(message: VoiceServerMessage): void {
    if (this.socket.bufferedAmount > 2 * MAX_UNSENT_BYTES) this.socket.terminate();
    else this.socket.send(JSON.stringify(message));
  }

  #report(error: unknown): void {
    this.#send({ Type: 'problem', Problem: toProblem(error, this.log) });
  }

  #turnAway(error: unknown): void {
    const Problem = toProblem(error, this.log);
    this.#send({ Type: 'problem', Problem });
    this.socket.close(4000 + Problem.status, Problem.title);
  }
}

function helloFirst(): WheelhouseError {
  return new WheelhouseError('unauthenticated', 'The first message must be {"Type": "hello", "Token": "..."}.');
}
