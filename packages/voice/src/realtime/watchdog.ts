import { WheelhouseError, type VoiceListener } from '@wheelhouse/base';
import type { RealtimeServerEvent } from '../protocol.ts';

export interface Patience {
  /** A model that owes an answer and is silent for this long is reported to `onError`. Default: 5000. */
  slowAfterMs?: number;
  /** After this long, `openVoiceAgent` connects anew and asks again. Default: 30,000. */
  hungAfterMs?: number;
}

export interface WatchdogOptions extends Patience, Pick<VoiceListener, 'onError' | 'onRecovered'> {
  onHung?(): void;
}

/** Notices a model that keeps its connection open and does not answer, and says when any trouble is over. */
export class Watchdog {
  /** A `sign` of life is any event at all. */
  #awaited: 'response' | 'sign' | undefined;
  #timers: NodeJS.Timeout[] = [];
  #isSlow = false;
  #isResponding = false;
  #respondsToSpeech = false;

  constructor(private readonly options: WatchdogOptions) {}

  get awaitsResponse(): boolean {
    return this.#awaited === 'response';
  }

  get isWaiting(): boolean {
    return this.#awaited !== undefined;
  }

  /** Asking again does not give the model more time. */
  expect(what: 'response' | 'sign'): void {
    if (!this.#awaited) this.#restart();
    if (!this.awaitsResponse) this.#awaited = what;
  }

  follow(event: RealtimeServerEvent): void {
    if (event.type === 'session.updated' && event.session.type === 'realtime') {
      const detection = event.session.audio?.input?.turn_detection;
      this.#respondsToSpeech = Boolean(detection) && detection?.create_response !== false;
    }
    const isOutput = event.type.startsWith('response.') && event.type.endsWith('.delta');
    const hasAnswered = isOutput || (event.type === 'response.done' && event.response.status === 'completed');
    if (hasAnswered || (this.#isSlow && this.#awaited === 'sign')) {
      this.#isSlow = false;
      this.options.onRecovered?.();
    }
    if (event.type === 'response.created' || event.type === 'response.done')
      this.#isResponding = event.type === 'response.created';
    // An error may be all the answer that comes. A person who speaks again is answered when they have finished.
    const endsWait =
      !this.#isResponding && ['response.done', 'error', 'input_audio_buffer.speech_started'].includes(event.type);
    if (endsWait || this.#awaited === 'sign') this.stop();
    else if (isOutput && this.#awaited) this.#restart();
    if (event.type === 'response.created') this.expect('response');
    if (event.type === 'input_audio_buffer.speech_stopped' && this.#respondsToSpeech) this.expect('response');
  }

  stop(): void {
    this.#timers.forEach(clearTimeout);
    this.#awaited = undefined;
  }

  #restart(): void {
    const { slowAfterMs = 5000, hungAfterMs = 30_000 } = this.options;
    const report = () => {
      this.#isSlow = true;
      this.options.onError?.(
        new WheelhouseError('unavailable', `The voice model has not answered for ${slowAfterMs / 1000} s.`, {
          forPeople: 'The voice agent is not answering. Still waiting for it…',
        }),
      );
    };
    this.#timers.forEach(clearTimeout);
    this.#timers = [setTimeout(report, slowAfterMs), setTimeout(() => this.options.onHung?.(), hungAfterMs)];
  }
}
