import { messageOf } from '@wheelhouse/base';

const REMEDIES: Partial<Record<string, string>> = {
  NotAllowedError: "The microphone is blocked. Allow it in this site's settings, or type instead.",
  NotFoundError: 'No microphone was found. Connect one, or type instead.',
  NotReadableError: 'Another program is using the microphone. Close it, or type instead.',
};

/** Sends the microphone's audio to `onAudio` until the returned function is called, or `onLost` says that it is gone. */
export async function openMicrophone(onAudio: (audio: ArrayBuffer) => void, onLost: () => void): Promise<() => void> {
  if (!isSecureContext) throw new Error('Browsers allow a microphone only over HTTPS or on localhost. Type instead.');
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
    throw new Error(remedy ?? `The microphone did not start: ${messageOf(cause)}`, { cause });
  }
}
