import {
  VOICE_BYTES_PER_MS,
  WheelhouseError,
  inWordsOf,
  isGoalOver,
  messageOf,
  rateLimit,
  type Identity,
  type Person,
  type VoiceAgent,
  type VoiceAgentFactory,
  type VoiceState,
} from '@wheelhouse/base';
import { RemoteBrowserChannel, partsOf, type RemoteBrowserSessionHandle } from '@wheelhouse/server';
import type { FastifyBaseLogger } from 'fastify';

/** The model is billed while connected, so it is disconnected when idle, and sooner when nobody who may talk is left. */
export const IDLE_MS = 10 * 60_000;
export const EMPTY_MS = 30_000;
const AUDIO_BURST_MS = 30_000;
const LINES_BURST = 30;

const NO_VOICE = 'The voice agent is off. Set OPENAI_API_KEY on the server, and start wheelhouse serve again.';

export interface RoomMember {
  identity: Identity;
  mayTalk: boolean;
  show(state: VoiceState, talking: boolean): void;
  play(audio: Uint8Array): void;
  hush(): void;
  disconnect(): void;
}

/** One session's voice agent and its listeners. The agent starts when somebody first addresses it. */
export class VoiceRoom {
  readonly #members = new Set<RoomMember>();
  readonly #audio = rateLimit(AUDIO_BURST_MS * VOICE_BYTES_PER_MS, 2000 * VOICE_BYTES_PER_MS);
  readonly #lines = rateLimit(LINES_BURST, 1);
  readonly #unsubscribe: () => void;
  /** Typed lines by what the model was given of them, until it transcribes them. Their author is shown their own words. */
  readonly #typed = new Map<string, string>();
  #state: Omit<VoiceState, 'Talker'>;
  #talker: RoomMember | undefined;
  /** `agent` resolves to undefined if it failed to start. */
  #call: { agent: Promise<VoiceAgent | undefined>; hangUp: AbortController } | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(
    private readonly handle: RemoteBrowserSessionHandle,
    private readonly factory: VoiceAgentFactory | undefined,
    private readonly log: FastifyBaseLogger,
    private readonly onClosed: () => void,
  ) {
    this.#state = factory ? { Status: 'off' } : { Status: 'unavailable', Reason: NO_VOICE };
    this.#unsubscribe = handle.Events.Subscribe((event) => {
      const { Type } = event;
      // The talker may have been renamed.
      if (Type === 'presence' && event.Person.ParticipantID === this.#talker?.identity.ParticipantID) this.#show();
      if (Type === 'ended') this.close();
      if (Type === 'speech' || Type === 'goal') this.#restartIdleTimer();
    });
  }

  join(member: RoomMember): void {
    this.#members.add(member);
    member.show(this.#publicState, false);
    if (member.mayTalk) this.#restartIdleTimer();
  }

  leave(member: RoomMember): void {
    this.#members.delete(member);
    if (member === this.#talker) this.setMicrophone(member, false);
    if (member.mayTalk) this.#restartIdleTimer();
  }

  setMicrophone(member: RoomMember, on: boolean): void {
    if (on) this.#engageAgent(member);
    else if (member !== this.#talker) return;
    this.#talker = on ? member : undefined;
    this.#show();
  }

  /** Audio from anyone but the talker is dropped: it may have been on its way when another took over. */
  hear(member: RoomMember, audio: Uint8Array): void {
    if (member !== this.#talker) return;
    if (audio.length % 2 !== 0)
      throw new WheelhouseError('bad-input', 'Audio is 16-bit PCM, so send an even number of bytes.');
    if (!this.#audio.tryRemoveTokens(audio.length))
      throw new WheelhouseError('too-many', 'Audio is arriving over twice as fast as it plays. Send 24 kHz mono.');
    void this.#call?.agent.then((agent) => agent?.hear(audio, this.#personOf(member)));
  }

  /** A secret that someone types reaches the model as its label. */
  read(member: RoomMember, text: string): void {
    this.#engageAgent(member);
    const masked = partsOf(this.handle).session.secrets.Redact(text, inWordsOf(Date.now()));
    if (masked !== text) this.#typed.set(`${member.identity.ParticipantID} ${masked.trim()}`, text);
    void this.#call?.agent.then((agent) => agent?.read(masked, this.#personOf(member)));
  }

  close(): void {
    this.#unsubscribe();
    this.#hangUp();
    for (const member of this.#members) member.disconnect();
    this.#members.clear();
    this.onClosed();
  }

  get #publicState(): VoiceState {
    return { ...this.#state, Talker: this.#talker ? this.#personOf(this.#talker) : null };
  }

  /** A guest can change their name while this socket stays open. */
  #personOf({ identity: { ParticipantID, Name } }: RoomMember): Person {
    const present = this.handle.State.People.find((person) => person.ParticipantID === ParticipantID);
    return { ParticipantID, Name: present?.Name ?? Name };
  }

  #engageAgent(member: RoomMember): void {
    if (!this.#members.has(member)) throw new WheelhouseError('forbidden', 'You are no longer in this session.');
    if (!member.mayTalk) {
      const reason = `The ${member.identity.Role} role may only listen. Use a participant's or a facilitator's token.`;
      partsOf(this.handle).session.recordRefusal('talk', reason, member.identity);
      throw new WheelhouseError('forbidden', reason);
    }
    if (!this.factory) throw new WheelhouseError('unavailable', NO_VOICE);
    if (!this.#lines.tryRemoveTokens(1))
      throw new WheelhouseError('too-many', 'The agent is being addressed too often. Wait a second, and try again.');
    if (!this.#call) this.#start(this.factory);
    this.#restartIdleTimer();
  }

  #start(factory: VoiceAgentFactory): void {
    const { handle } = this;
    const channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
    const hangUp = new AbortController();
    const { signal } = hangUp;
    signal.addEventListener('abort', () => channel.Dispose());
    const fail = (err: unknown) => {
      if (signal.aborted) return;
      this.log.warn({ err }, 'The voice agent stopped.');
      this.#hangUp(err instanceof WheelhouseError ? messageOf(err) : "It failed. The server's log has the cause.");
    };
    this.#show({ Status: 'connecting' });
    const agent = factory(channel, {
      signal,
      onAudio: (audio) => this.#members.forEach((member) => member.play(audio)),
      onInterrupt: () => this.#members.forEach((member) => member.hush()),
      onTranscript: ({ speaker, text }) => {
        const key = `${speaker?.ParticipantID} ${text.trim()}`;
        partsOf(handle).session.recordSpeech(speaker, this.#typed.get(key) ?? text);
        this.#typed.delete(key);
      },
      onError: (err) => {
        this.log.warn({ err }, 'The voice model reported a fault.');
        if (err instanceof WheelhouseError) this.#show({ ...this.#state, Reason: err.message });
      },
      onStatus: (status, reason) => {
        if (status === 'closed') fail(reason);
        else this.#show({ Status: status === 'connected' ? 'on' : 'connecting' });
      },
    }).catch((error: unknown) => {
      fail(error);
      return undefined;
    });
    this.#call = { agent, hangUp };
  }

  #hangUp(Reason?: string): void {
    const call = this.#call;
    clearTimeout(this.#idle);
    this.#call = this.#talker = undefined;
    if (!call) return;
    call.hangUp.abort();
    void call.agent.then((agent) => agent?.close());
    this.#show({ Status: 'off', Reason });
  }

  #restartIdleTimer(): void {
    clearTimeout(this.#idle);
    if (!this.#call) return;
    const isEmpty = ![...this.#members].some(({ mayTalk }) => mayTalk);
    // A goal is left to finish: its end starts this timer again.
    const expire = () => {
      const goal = this.handle.Goals.Get();
      if (!goal || isGoalOver(goal)) this.#hangUp();
    };
    this.#idle = setTimeout(expire, isEmpty ? EMPTY_MS : IDLE_MS);
  }

  #show(state = this.#state): void {
    this.#state = state;
    const shown = this.#publicState;
    for (const member of this.#members) member.show(shown, member === this.#talker);
  }
}
