import {
  VOICE_BYTES_PER_MS,
  WheelhouseError,
  inWordsOf,
  isGoalOver,
  plainWordsOf,
  rateLimit,
  roleMay,
  type Identity,
  type Person,
  type TranscriptLine,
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

export const SLOW_CONNECTION_MS = 4000;
/** A fault of which nothing more is heard is old news after this. */
export const FAULT_SHOWN_MS = 30_000;

const NO_VOICE = new WheelhouseError(
  'unavailable',
  'The voice agent is off. Set OPENAI_API_KEY on the server, and start wheelhouse serve again.',
  { forPeople: 'The voice agent is not set up on this server.' },
);
const SLOW_CONNECTION = { Notice: 'The voice agent is slow to connect. Still trying…' };

type Trouble = Pick<VoiceState, 'Reason' | 'Notice'>;

const troubleOf = (error: WheelhouseError): Trouble => ({ Reason: error.message, Notice: plainWordsOf(error) });

function whyStopped(error: unknown): Trouble {
  const isExpected = error instanceof WheelhouseError;
  const Reason = isExpected ? error.message : "It failed. The server's log has the cause.";
  return isExpected && error.Code !== 'unavailable'
    ? { Reason, Notice: 'The voice agent is not set up correctly. Tell whoever runs this server.' }
    : { Reason, Notice: 'The voice agent cannot be reached. Try again in a moment.' };
}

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
  #nextNotice: NodeJS.Timeout | undefined;
  /** What stays wrong for as long as the model is connected. */
  #lasting: Trouble = {};
  /** Each is told whether a connection that was being made came about. */
  readonly #awaitingConnection: ((isConnected: boolean) => void)[] = [];

  constructor(
    private readonly handle: RemoteBrowserSessionHandle,
    private readonly factory: VoiceAgentFactory | undefined,
    private readonly log: FastifyBaseLogger,
    private readonly onClosed: () => void,
  ) {
    this.#state = factory ? { Status: 'off' } : { Status: 'unavailable', ...troubleOf(NO_VOICE) };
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

  /** Resolves to whether the model got it. A secret that someone types reaches it as its label. */
  async read(member: RoomMember, text: string): Promise<boolean> {
    this.#engageAgent(member);
    const speaker = this.#personOf(member);
    // A goal must not run on while the model connects, or fails to.
    if (this.#state.Status !== 'on') this.#stopGoalFor(speaker);
    const masked = partsOf(this.handle).session.secrets.Redact(text, inWordsOf(Date.now()));
    if (masked !== text) this.#typed.set(`${member.identity.ParticipantID} ${masked.trim()}`, text);
    const agent = await this.#call?.agent;
    agent?.read(masked, speaker);
    if (this.#state.Status !== 'connecting') return agent !== undefined && this.#state.Status === 'on';
    return new Promise((resolve) => this.#awaitingConnection.push(resolve));
  }

  close(): void {
    this.#unsubscribe();
    this.#hangUp();
    clearTimeout(this.#nextNotice);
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
    if (!this.factory) throw NO_VOICE;
    if (!this.#lines.tryRemoveTokens(1))
      throw new WheelhouseError('too-many', 'The agent is being addressed too often. Wait a second, and try again.', {
        forPeople: true,
      });
    if (!this.#call) this.#start(this.factory);
    this.#restartIdleTimer();
  }

  /** A facilitator's word stops any goal, as their Stop button does, unless it is waiting for a person or its judge. */
  #stopGoalFor({ ParticipantID, Name }: Person): boolean {
    const { Goal, Confirmations } = this.handle.State;
    const speaker = [...this.#members].find(({ identity }) => identity.ParticipantID === ParticipantID);
    if (!speaker || !roleMay(speaker.identity.Role, ['Facilitator'])) return false;
    if (Goal?.Status !== 'Running' || Goal.Unchecked || Confirmations.some(({ GoalID }) => GoalID)) return false;
    void this.handle.Goals.Stop(Goal.GoalID, `It was stopped because ${Name} spoke to the agent.`);
    return true;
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
      this.#hangUp(whyStopped(err));
    };
    const { session } = partsOf(handle);
    const numbers = new WeakMap<TranscriptLine, number>();
    this.#lasting = {};
    this.#setStatus('connecting');
    const agent = factory(channel, {
      signal,
      onAudio: (audio) => this.#members.forEach((member) => member.play(audio)),
      onInterrupt: () => this.#members.forEach((member) => member.hush()),
      onBargeIn: (speaker) => this.#stopGoalFor(speaker),
      onTranscript: (line) => {
        const { speaker, text } = line;
        numbers.set(line, session.events.sequence + 1);
        const key = `${speaker?.ParticipantID} ${text.trim()}`;
        session.recordSpeech(speaker, this.#typed.get(key) ?? text);
        this.#typed.delete(key);
      },
      onCutShort: (line) => session.events.publish({ Type: 'speech-cut', Line: numbers.get(line) ?? 0 }),
      onRecovered: () => this.#state.Notice !== this.#lasting.Notice && this.#setStatus(this.#state.Status),
      onError: (err) => {
        this.log.warn({ err }, 'The voice model reported a fault.');
        if (!(err instanceof WheelhouseError) || signal.aborted) return;
        if (err.Code === 'unsupported') this.#lasting = troubleOf(err);
        this.#setStatus(this.#state.Status, troubleOf(err));
      },
      onStatus: (status, reason) => {
        if (status === 'closed') fail(reason);
        else this.#setStatus(status === 'connected' ? 'on' : 'connecting');
      },
    }).then(
      (opened) => {
        if (!signal.aborted && this.#state.Status !== 'on') this.#setStatus('on');
        return opened;
      },
      (error: unknown) => {
        fail(error);
        return undefined;
      },
    );
    this.#call = { agent, hangUp };
  }

  #hangUp(trouble?: Trouble): void {
    const call = this.#call;
    clearTimeout(this.#idle);
    this.#call = this.#talker = undefined;
    if (!call) return;
    call.hangUp.abort();
    void call.agent.then((agent) => agent?.close());
    this.#lasting = {};
    this.#typed.clear();
    this.#setStatus('off', trouble);
  }

  #setStatus(Status: VoiceState['Status'], trouble?: Trouble): void {
    const later = (ms: number, next: Trouble) => setTimeout(() => this.#show({ Status, ...next }), ms);
    clearTimeout(this.#nextNotice);
    if (Status === 'connecting') this.#nextNotice = later(SLOW_CONNECTION_MS, SLOW_CONNECTION);
    else if (trouble) this.#nextNotice = later(FAULT_SHOWN_MS, this.#lasting);
    this.#show({ Status, ...(trouble ?? this.#lasting) });
    if (Status !== 'connecting') for (const settle of this.#awaitingConnection.splice(0)) settle(Status === 'on');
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
