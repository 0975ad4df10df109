import { VOICE_BYTES_PER_MS, type VoiceListener } from '@wheelhouse/base';
import { newID, type RealtimeServerEvent, type Send } from '../protocol.ts';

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

interface Chunk {
  itemID: string;
  startsAt: number;
  ms: number;
  /** How much of its item comes before it. */
  offsetMs: number;
}

/** Works out what has been heard of audio that is played in order, as soon as it arrives. */
export class Playback {
  bytesPerMs = VOICE_BYTES_PER_MS;
  /** The last chunk, and those before it that may be unplayed. */
  #chunks: Chunk[] = [];

  /** When what has arrived will have been played. */
  get endsAt(): number {
    const last = this.#chunks.at(-1);
    return last ? last.startsAt + last.ms : 0;
  }

  add(itemID: string, bytes: number, now: number): void {
    const last = this.#chunks.at(-1);
    const offsetMs = last?.itemID === itemID ? last.offsetMs + last.ms : 0;
    const chunk = { itemID, startsAt: Math.max(now, this.endsAt), ms: bytes / this.bytesPerMs, offsetMs };
    this.#chunks = [...this.#chunks.filter(({ startsAt, ms }) => startsAt + ms > now), chunk];
  }

  /**
   * Stops. Gives the milliseconds that were heard of each item that is cut short, which the last one also is if more
   * of it is to come.
   */
  cut(now: number, moreToCome: (itemID: string) => boolean): Map<string, number> {
    const heard = new Map<string, number>();
    for (const chunk of this.#chunks) {
      const { itemID, startsAt, ms, offsetMs } = chunk;
      const isCutShort = startsAt + ms > now || (chunk === this.#chunks.at(-1) && moreToCome(itemID));
      if (isCutShort && !heard.has(itemID))
        heard.set(itemID, Math.floor(offsetMs + Math.min(ms, Math.max(0, now - startsAt))));
    }
    this.#chunks = [];
    return heard;
  }
}

/** About a thirtieth of full scale. */
const LOUD = 1000;

export function hasSound({ buffer, byteOffset, length }: Uint8Array): boolean {
  const samples = new DataView(buffer, byteOffset, length);
  for (let at = 0; at + 1 < length; at += 2) if (Math.abs(samples.getInt16(at, true)) > LOUD) return true;
  return false;
}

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
