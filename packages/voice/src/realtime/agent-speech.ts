import { VOICE_BYTES_PER_MS, type VoiceListener } from '@wheelhouse/base';
import { Playback } from './playback.ts';
import { newID, type RealtimeServerEvent, type Send } from './protocol.ts';

const G711_BYTES_PER_MS = 8;

/** The agent's voice on its way to the listeners. When it is cut off, the model's memory is cut at the same place. */
export class AgentSpeech {
  readonly #playback = new Playback();
  /** The item whose audio is still arriving. */
  #arriving: string | undefined;
  readonly #truncated = new Set<string>();
  /** Over WebRTC and SIP the service plays the audio, and only says when. */
  #serviceIsPlaying = false;
  #serviceStoppedAt = 0;

  constructor(
    private readonly send: Send,
    private readonly listener: VoiceListener,
  ) {}

  /** When it fell silent, or will. */
  get endsAt(): number {
    return this.#serviceIsPlaying ? Infinity : Math.max(this.#serviceStoppedAt, this.#playback.endsAt);
  }

  /** `isCutOff` says that the event's response has been interrupted. */
  follow(event: RealtimeServerEvent, isCutOff: boolean): void {
    switch (event.type) {
      case 'session.updated': {
        const format = event.session.type === 'realtime' ? event.session.audio?.output?.format?.type : undefined;
        const isG711 = format === 'audio/pcmu' || format === 'audio/pcma';
        this.#playback.bytesPerMs = isG711 ? G711_BYTES_PER_MS : VOICE_BYTES_PER_MS;
        return;
      }
      case 'response.output_audio.delta':
        return isCutOff ? this.#truncate(event.item_id, 0) : this.#play(event.item_id, event.delta);
      case 'response.output_audio.done':
      case 'response.done':
        this.#arriving = undefined;
        return;
      case 'response.created':
        return this.#truncated.clear();
      case 'output_audio_buffer.started':
        this.#serviceIsPlaying = true;
        return;
      case 'output_audio_buffer.stopped':
      case 'output_audio_buffer.cleared':
        this.#serviceIsPlaying = false;
        this.#serviceStoppedAt = performance.now();
        return;
      default:
    }
  }

  cutOff(): void {
    const heard = this.#playback.cut(performance.now(), (itemID) => itemID === this.#arriving);
    this.listener.onInterrupt?.();
    for (const [itemID, ms] of heard) this.#truncate(itemID, ms);
    if (this.#serviceIsPlaying) this.send({ type: 'output_audio_buffer.clear', event_id: newID() });
  }

  #play(itemID: string, base64: string): void {
    const audio = Buffer.from(base64, 'base64');
    this.#arriving = itemID;
    this.#playback.add(itemID, audio.length, performance.now());
    this.listener.onAudio?.(audio);
  }

  #truncate(item_id: string, audio_end_ms: number): void {
    if (this.#truncated.has(item_id)) return;
    this.#truncated.add(item_id);
    this.send({ type: 'conversation.item.truncate', event_id: newID(), item_id, content_index: 0, audio_end_ms });
  }
}
