// The recorder's own process. It outlives a server that crashes just long enough to finish the file.
import { loadLibav } from './libav.ts';
import type { RecorderMessage, RecorderSettings } from './protocol.ts';
import { VideoFile } from './video-file.ts';

let file: VideoFile | undefined;
const settings = JSON.parse(process.argv[2] ?? '') as RecorderSettings;
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
const av = loadLibav(settings.packages);

function finish(endMs?: number): never {
  file?.finish(endMs);
  process.exit(0);
}

process.on('message', (message: RecorderMessage) => {
  if ('endMs' in message) finish(message.endMs);
  (file ??= new VideoFile(av, settings, message)).add(message);
});
process.on('disconnect', () => finish());
