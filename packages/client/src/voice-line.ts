import {
  MAX_TYPED_CHARACTERS,
  WheelhouseError,
  errorFrom,
  type SessionAddress,
  type VoiceClientMessage,
  type VoiceServerMessage,
  type VoiceState,
} from '@wheelhouse/base';
import { openSocket } from './transport.ts';

/** About five seconds. Later than that, speech is no use to a conversation. */
const MAX_UNSENT_BYTES = 256 * 1024;

export interface VoiceLineListener {
  /** The agent's voice, as 16-bit mono PCM at 24 kHz. It comes faster than it plays. */
  onAudio?(audio: ArrayBuffer): void;
  /** Drop whatever has not been played. */
  onHush?(): void;
  /** `state` or `talking` is new. */
  onChange?(): void;
  /** The server refused something that was sent. */
  onProblem?(error: WheelhouseError): void;
  onClose?(): void;
}

/** A line to a session's voice agent: everyone can listen, and facilitators and participants can talk or type. */
export class VoiceLine {
  state!: VoiceState;
  mayTalk = false;
  /** Whether this line's microphone is the one that the agent hears. */
  talking = false;

  #socket!: WebSocket;
  readonly #unconfirmed = new Map<number, (delivered: boolean) => void>();
  #linesSaid = 0;

  private constructor() {}

  static async open(address: SessionAddress, listener: VoiceLineListener = {}): Promise<VoiceLine> {
    const line = new VoiceLine();
    await openSocket<VoiceServerMessage, 'state'>(
      address,
      { path: 'voice', greeting: 'state' },
      {
        opened(socket, state) {
          line.#socket = socket;
          line.#receive(state, {});
        },
        received: (_socket, message) => line.#receive(message, listener),
        closed() {
          line.talking = false;
          for (const settle of line.#unconfirmed.values()) settle(false);
          listener.onClose?.();
        },
      },
    );
    return line;
  }

  /** The agent hears one microphone, so turning this one on turns off whichever it heard. */
  setMicrophone(On: boolean): void {
    this.#send({ Type: 'microphone', On });
  }

  /** Takes 16-bit mono PCM at 24 kHz, at most a second at a time. It is dropped while the line is congested. */
  sendAudio(audio: ArrayBuffer | Uint8Array<ArrayBuffer>): void {
    const socket = this.#socket;
    if (socket.readyState === socket.OPEN && socket.bufferedAmount < MAX_UNSENT_BYTES) socket.send(audio);
  }

  /** Resolves to whether the agent is known to have got it. `state` or `onProblem` says why not. */
  say(Text: string): Promise<boolean> {
    const ID = ++this.#linesSaid;
    // The server refuses these before it reads the id.
    const isAnswered = Text.trim().length > 0 && Text.trim().length <= MAX_TYPED_CHARACTERS;
    this.#send({ Type: 'say', Text, ID });
    if (!isAnswered) return Promise.resolve(false);
    return new Promise<boolean>((resolve) => this.#unconfirmed.set(ID, resolve)).finally(() =>
      this.#unconfirmed.delete(ID),
    );
  }

  close(): void {
    this.#socket.close();
  }

  #send(message: VoiceClientMessage): void {
    if (this.#socket.readyState !== this.#socket.OPEN)
      throw new WheelhouseError('unavailable', 'This voice line has closed. Open another.');
    this.#socket.send(JSON.stringify(message));
  }

  #receive(message: VoiceServerMessage | ArrayBuffer, listener: VoiceLineListener): void {
    if (message instanceof ArrayBuffer) return listener.onAudio?.(message);
    if (message.Type === 'hush') return listener.onHush?.();
    if (message.Type === 'said') return this.#unconfirmed.get(message.ID)?.(message.Delivered);
    if (message.Type === 'problem') return listener.onProblem?.(errorFrom(message.Problem));
    ({ State: this.state, MayTalk: this.mayTalk, Talking: this.talking } = message);
    listener.onChange?.();
  }
}
