import { WheelhouseError } from '@wheelhouse/base';
import { VoiceLine, type SessionConnection } from '@wheelhouse/client';
import { Loudspeaker } from './loudspeaker.ts';
import { openMicrophone } from './microphone.ts';

const REDIAL_MS = 1500;

/** This page's line to the voice agent, with its microphone and its loudspeaker. The line mends itself. */
export class VoiceDesk {
  readonly loudspeaker: Loudspeaker;
  /** Undefined while it is being opened. */
  line: VoiceLine | undefined;
  /** `close` is missing while the browser asks for permission. */
  #microphone: { close?: () => void; heard?: boolean } | undefined;
  #redial: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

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

  async open(): Promise<void> {
    try {
      const line = await VoiceLine.open(this.connection.address, {
        onAudio: (audio) => this.loudspeaker.play(audio),
        onHush: () => this.loudspeaker.hush(),
        onChange: () => this.#follow(),
        onProblem: (error) => {
          if (!this.line?.talking) this.stopTalking();
          this.onFault(error);
        },
        onClose: () => this.#lose(),
      });
      if (this.#closed) return line.close();
      this.line = line;
      if (this.#microphone?.close) line.setMicrophone(true);
      this.#follow();
    } catch (error) {
      if (error instanceof WheelhouseError && error.Code === 'unavailable') this.#lose();
    }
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
    if (!this.#closed) this.line?.setMicrophone(false);
    this.onChange();
  }

  say(text: string): void {
    this.loudspeaker.wake();
    this.line?.say(text);
  }

  setSound(on: boolean): void {
    this.loudspeaker.muted = !on;
    if (on) this.loudspeaker.wake();
    this.loudspeaker.hush();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#redial);
    this.stopTalking();
    this.line?.close();
    this.loudspeaker.close();
  }

  /** A microphone that the agent no longer hears does not stay open. */
  #follow(): void {
    const microphone = this.#microphone;
    if (this.line?.state.Status === 'on') this.loudspeaker.wake();
    if (microphone?.heard && !this.line?.talking) return this.stopTalking();
    if (microphone?.close) microphone.heard = this.line?.talking;
    this.onChange();
  }

  #lose(): void {
    this.line = undefined;
    if (this.#closed) return;
    if (this.#microphone) this.#microphone.heard = false;
    this.#redial = setTimeout(() => void this.open(), REDIAL_MS);
    this.onChange();
  }
}
