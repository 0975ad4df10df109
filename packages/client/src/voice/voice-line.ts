import {
  WheelhouseError,
  errorFrom,
  type SessionAddress,
  type VoiceClientMessage,
  type VoiceServerMessage,
  type VoiceState,
} from '@wheelhouse/base';
import { endpoint, unreachable } from '../http/request.ts';

const STATE_WAIT_MS = 10_000;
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

  private constructor(private readonly socket: WebSocket) {}

  static async open({ url, sessionID, token }: SessionAddress, listener: VoiceLineListener = {}): Promise<VoiceLine> {
    // Node 20 has no WebSocket of its own.
    const Socket =
      'WebSocket' in globalThis ? WebSocket : ((await import('ws')).WebSocket as unknown as typeof WebSocket);
    const path = `/v1/sessions/${encodeURIComponent(sessionID)}/voice`;
    const line = new VoiceLine(new Socket(endpoint(url, path).replace(/^http/i, 'ws')));
    await line.#greet(url, token, listener);
    return line;
  }

  /** Turning it on takes the agent's ear from whoever had it. */
  setMicrophone(On: boolean): void {
    this.#send({ Type: 'microphone', On });
  }

  /** Takes 16-bit mono PCM at 24 kHz, at most a second at a time. It is dropped while the line is congested. */
  sendAudio(audio: ArrayBuffer | Uint8Array<ArrayBuffer>): void {
    const { socket } = this;
    if (socket.readyState === socket.OPEN && socket.bufferedAmount < MAX_UNSENT_BYTES) socket.send(audio);
  }

  say(Text: string): void {
    this.#send({ Type: 'say', Text });
  }

  close(): void {
    this.socket.close();
  }

  #send(message: VoiceClientMessage): void {
    if (this.socket.readyState !== this.socket.OPEN)
      throw new WheelhouseError('unavailable', 'This voice line has closed. Open another.');
    this.socket.send(JSON.stringify(message));
  }

  #greet(url: string, Token: string, listener: VoiceLineListener): Promise<void> {
    const { socket } = this;
    socket.binaryType = 'arraybuffer';
    return new Promise((resolve, reject) => {
      let greeted = false;
      const fail = (error: Error) => {
        clearTimeout(deadline);
        socket.close();
        reject(error);
      };
      const deadline = setTimeout(() => fail(unreachable(url, 'it timed out')), STATE_WAIT_MS);
      socket.addEventListener('open', () => this.#send({ Type: 'hello', Token }));
      socket.addEventListener('error', () => fail(unreachable(url, 'the connection failed')));
      socket.addEventListener('close', () => {
        this.talking = false;
        if (greeted) listener.onClose?.();
        else fail(unreachable(url, 'it closed the connection'));
      });
      socket.addEventListener('message', ({ data }: MessageEvent<string | ArrayBuffer>) => {
        if (typeof data !== 'string') return listener.onAudio?.(data);
        const message = JSON.parse(data) as VoiceServerMessage;
        if (message.Type === 'hush') return listener.onHush?.();
        if (message.Type === 'problem')
          return greeted ? listener.onProblem?.(errorFrom(message.Problem)) : fail(errorFrom(message.Problem));
        ({ State: this.state, MayTalk: this.mayTalk, Talking: this.talking } = message);
        if (greeted) return listener.onChange?.();
        greeted = true;
        clearTimeout(deadline);
        resolve();
      });
    });
  }
}
