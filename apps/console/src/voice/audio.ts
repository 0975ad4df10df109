import { VOICE_SAMPLE_RATE, WheelhouseError, messageOf } from '@wheelhouse/base';

/** Covers the gaps between the first few chunks of an utterance. */
const LEAD_SECONDS = 0.04;

/** Plays the agent's voice in order, without gaps. */
export class Loudspeaker {
  muted = false;
  #context: AudioContext | undefined;
  readonly #queued = new Set<AudioBufferSourceNode>();
  #endsAt = 0;

  constructor(private readonly onChange: () => void) {}

  get isSpeaking(): boolean {
    return this.#queued.size > 0;
  }

  /** A browser plays nothing until the person has pressed something on the page. */
  get isBlocked(): boolean {
    return this.#context?.state === 'suspended';
  }

  /** Call it from a press, or to find out whether one is needed. */
  wake(): AudioContext {
    if (!this.#context) {
      this.#context = new AudioContext({ sampleRate: VOICE_SAMPLE_RATE });
      this.#context.addEventListener('statechange', this.onChange);
    }
    void this.#context.resume().catch(this.onChange);
    return this.#context;
  }

  play(audio: ArrayBuffer): void {
    const context = this.#context ?? this.wake();
    const samples = Float32Array.from(new Int16Array(audio, 0, audio.byteLength >> 1), (sample) => sample / 0x8000);
    // What is queued while the page is blocked would all be played late.
    if (this.muted || samples.length === 0 || (this.isBlocked && !navigator.userActivation.hasBeenActive)) return;
    const buffer = context.createBuffer(1, samples.length, VOICE_SAMPLE_RATE);
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    const startsAt = this.#endsAt > context.currentTime ? this.#endsAt : context.currentTime + LEAD_SECONDS;
    source.start(startsAt);
    this.#endsAt = startsAt + buffer.duration;
    source.addEventListener('ended', () => this.#queued.delete(source) && !this.isSpeaking && this.onChange());
    if (this.#queued.add(source).size === 1) this.onChange();
  }

  hush(): void {
    for (const source of this.#queued) source.stop();
    this.#queued.clear();
    this.#endsAt = 0;
    this.onChange();
  }

  close(): void {
    void this.#context?.close();
  }
}

const REMEDIES: Partial<Record<string, string>> = {
  NotAllowedError: "The microphone is blocked. Allow it in this site's settings, or type instead.",
  NotFoundError: 'No microphone was found. Connect one, or type instead.',
  NotReadableError: 'Another program is using the microphone. Close it, or type instead.',
};

/** Sends the microphone's audio to `onAudio` until the returned function is called, or `onLost` says that it is gone. */
export async function openMicrophone(onAudio: (audio: ArrayBuffer) => void, onLost: () => void): Promise<() => void> {
  if (!isSecureContext)
    throw new WheelhouseError(
      'unsupported',
      'Browsers allow a microphone only over HTTPS or on localhost. Type instead.',
      { forPeople: true },
    );
  const context = new AudioContext();
  try {
    // This comes first, so that no word is lost once the microphone is live.
    await context.audioWorklet.addModule(new URL('microphone.js', import.meta.url));
    const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: 'explicit' } as const;
    const capture = new AudioWorkletNode(context, 'microphone', options);
    capture.port.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => onAudio(data);
    const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: true };
    const stream = await navigator.mediaDevices.getUserMedia({ audio });
    const source = context.createMediaStreamSource(stream);
    source.connect(capture);
    for (const track of stream.getTracks()) track.addEventListener('ended', onLost);
    return () => {
      source.disconnect();
      for (const track of stream.getTracks()) track.stop();
      void context.close();
    };
  } catch (cause) {
    void context.close();
    const remedy = cause instanceof DOMException ? REMEDIES[cause.name] : undefined;
    throw new WheelhouseError('unavailable', messageOf(cause), {
      cause,
      forPeople: remedy ?? 'The microphone did not start. Type instead.',
    });
  }
}
