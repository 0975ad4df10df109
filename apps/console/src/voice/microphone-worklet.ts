import { VOICE_SAMPLE_RATE } from '@wheelhouse/base';

declare const sampleRate: number;
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: new () => AudioWorkletProcessor): void;

const FRAME_SAMPLES = VOICE_SAMPLE_RATE / 50;

/** Turns a microphone's samples into 20 ms frames of the agent's PCM. Not every browser can capture at its rate. */
class Microphone extends AudioWorkletProcessor {
  readonly #step = sampleRate / VOICE_SAMPLE_RATE;
  #frame = new Int16Array(FRAME_SAMPLES);
  #length = 0;
  #sum = 0;
  /** How much of the next output sample's span has been summed, in input samples. */
  #covered = 0;

  process([channels]: Float32Array[][]): boolean {
    for (const sample of channels?.[0] ?? []) {
      let left = 1;
      while (this.#covered + left >= this.#step) {
        const part = this.#step - this.#covered;
        this.#emit((this.#sum + sample * part) / this.#step);
        left -= part;
        this.#sum = this.#covered = 0;
      }
      this.#sum += sample * left;
      this.#covered += left;
    }
    return true;
  }

  #emit(level: number): void {
    this.#frame[this.#length++] = Math.max(-1, Math.min(1, level)) * 0x7fff;
    if (this.#length < FRAME_SAMPLES) return;
    this.port.postMessage(this.#frame.buffer, [this.#frame.buffer]);
    this.#frame = new Int16Array(FRAME_SAMPLES);
    this.#length = 0;
  }
}

registerProcessor('microphone', Microphone);
