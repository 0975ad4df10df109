import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { RecorderSettings } from './protocol.ts';
import type * as Constants from 'node-av/constants';
import type * as Library from 'node-av/lib';

// Ctrl-C reaches the whole process group. These processes end only when their parent closes them or dies.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});

/** What the server started this process with. Only a recorder has a `path`. */
export const settings = JSON.parse(process.argv[2] ?? '') as RecorderSettings;

const require = createRequire(join(settings.packages, 'package.json'));
export const av = {
  ...(require('node-av/lib') as typeof Library),
  ...(require('node-av/constants') as typeof Constants),
};
av.Log.setLevel(av.AV_LOG_FATAL);

/** node-av's packets, frames and graphs hold nothing until they are allocated. */
export function allocated<Holder extends { alloc(): void }>(holder: Holder): Holder {
  holder.alloc();
  return holder;
}

/** Throws if FFmpeg's result is an error code. */
export const check = (result: number, doing: string): void => av.FFmpegError.throwIfError(result, doing);

/** One at a time: node-av frees a `Dictionary` twice, and crashes, when one that FFmpeg was given is collected. */
export function setOptions(
  target: Library.CodecContext | Library.FormatContext,
  options: Record<string, string | number>,
): void {
  for (const [name, value] of Object.entries(options)) {
    check(target.setOption(name, String(value)), `Setting ${name}`);
  }
}
