import { WheelhouseError, ignore } from '@wheelhouse/base';
import { VoiceLine, type SessionConnection } from '@wheelhouse/client';
import pRetry from 'p-retry';
import { Loudspeaker, openMicrophone } from './audio.ts';

const RECONNECT = { retries: Infinity, factor: 1, minTimeout: 1500 };

/** This page's line to the voice agent, with its microphone and its loudspeaker. It reconnects by itself. */
export class VoiceClient {
  readonly loudspeaker: Loudspeaker;
  /** Undefined while it is being opened. */
  line: VoiceLine | undefined;
  /** `close` is missing while the browser asks for permission. */
  #microphone: { close?: () => void; heard?: boolean } | undefined;
  readonly #lifetime = new AbortController();

  constructor(
    private readonly connection: SessionConnection,
    private readonly onChange: () => void,
    private readonly onFault: (error: Error) => void,
  ) {
    this.loudspeaker = new Loudspeaker(onChange);
  }

  get microphoneIsOn(): boolean {
    return this.#microphone !== undefined;
  }

  open(): void {
    // A line that has closed is opened again, like one that could not be opened.
    const untilClosed = () => new Promise((_resolve, reject) => void this.#connect(reject).catch(reject));
    pRetry(untilClosed, {
      ...RECONNECT,
      signal: this.#lifetime.signal,
      onFailedAttempt: () => this.#lose(),
      shouldRetry: ({ error }) => error instanceof WheelhouseError && error.Code === 'unavailable',
    }).catch(ignore);
  }

  async #connect(onClosed: (reason: Error) => void): Promise<void> {
    // Firefox holds a socket back for longer after each failure, and the session's own would queue behind it.
    if (this.connection.status !== 'open') throw new WheelhouseError('unavailable', 'The session is offline.');
    const line = await VoiceLine.open(this.connection.address, {
      onAudio: (audio) => this.loudspeaker.play(audio),
      onHush: () => this.loudspeaker.hush(),
      onChange: () => this.#follow(),
      onProblem: (error) => {
        if (!this.line?.talking) this.stopTalking();
        this.onFault(error);
      },
      onClose: () => onClosed(new WheelhouseError('unavailable', 'The voice line closed.')),
    });
    if (this.#lifetime.signal.aborted) return line.close();
    this.line = line;
    if (this.#microphone?.close) line.setMicrophone(true);
    this.#follow();
  }

  async startTalking(): Promise<void> {
    const microphone: { close?: () => void } = (this.#microphone = {});
    this.loudspeaker.wake();
    this.onChange();
    try {
      const close = await openMicrophone(
        (audio) => this.line?.sendAudio(audio),
        () => this.stopTalking(),
      );
      if (this.#microphone !== microphone) return close();
      microphone.close = close;
      this.line?.setMicrophone(true);
    } catch (error) {
      if (this.#microphone === microphone) this.stopTalking();
      throw error;
    }
  }

  stopTalking(): void {
    this.#microphone?.close?.();
    this.#microphone = undefined;
    if (!this.#lifetime.signal.aborted) this.line?.setMicrophone(false);
    this.onChange();
  }

  /** Resolves to whether the agent got it. */
  async say(text: string): Promise<boolean> {
    this.loudspeaker.wake();
    try {
      return (await this.line?.say(text)) ?? false;
    } catch {
      // The line is closing.
      return false;
    }
  }

  setSound(on: boolean): void {
    this.loudspeaker.muted = !on;
    if (on) this.loudspeaker.wake();
    this.loudspeaker.hush();
  }

  close(): void {
    this.#lifetime.abort();
    this.stopTalking();
    this.line?.close();
    this.loudspeaker.close();
  }

  /** Closes the microphone once the agent has switched to someone else's. */
  #follow(): void {
    const microphone = this.#microphone;
    if (this.line?.state.Status === 'on') this.loudspeaker.wake();
    if (microphone?.heard && !this.line?.talking) return this.stopTalking();
    if (microphone?.close) microphone.heard = this.line?.talking;
    this.onChange();
  }

  #lose(): void {
    this.line = undefined;
    if (this.#microphone) this.#microphone.heard = false;
    this.onChange();
  }
}
