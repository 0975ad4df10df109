import { VOICE_BYTES_PER_MS } from '@wheelhouse/base';
import type { Send } from './protocol.ts';

const MAX_KEPT_BYTES = 10_000 * VOICE_BYTES_PER_MS;
const GAP_MS = 1000;
const SILENCE = new Uint8Array(2000 * VOICE_BYTES_PER_MS);

/** A microphone's audio on its way to the model. The last seconds are kept while there is no connection. */
export class MicrophoneFeed {
  #send: Send | undefined;
  #kept: Uint8Array[] = [];
  #keptBytes = 0;
  #gap: NodeJS.Timeout | undefined;

  connect(send: Send): void {
    this.#send = send;
    this.#keptBytes = 0;
    for (const audio of this.#kept.splice(0)) this.add(audio);
  }

  disconnect(): void {
    this.#send = undefined;
    clearTimeout(this.#gap);
  }

  add(audio: Uint8Array): void {
    if (audio.length === 0) return;
    if (!this.#send) return this.#keep(audio);
    this.#append(audio);
    clearTimeout(this.#gap);
    // The service ends a turn on hearing silence, which a microphone that is turned off mid-sentence never sends.
    this.#gap = setTimeout(() => this.#append(SILENCE), GAP_MS);
  }

  #append({ buffer, byteOffset, length }: Uint8Array): void {
    const audio = Buffer.from(buffer, byteOffset, length).toString('base64');
    this.#send?.({ type: 'input_audio_buffer.append', audio });
  }

  #keep(audio: Uint8Array): void {
    // A copy, since a capture library may fill the same buffer again.
    this.#kept.push(Uint8Array.from(audio));
    this.#keptBytes += audio.length;
    while (this.#keptBytes > MAX_KEPT_BYTES) this.#keptBytes -= this.#kept.shift()?.length ?? 0;
  }
}
