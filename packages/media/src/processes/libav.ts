import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as Constants from 'node-av/constants';
import type * as Library from 'node-av/lib';

export type Libav = typeof Library & typeof Constants;

export function loadLibav(packages: string): Libav {
  const require = createRequire(join(packages, 'package.json'));
  const av = { ...(require('node-av/lib') as typeof Library), ...(require('node-av/constants') as typeof Constants) };
  av.Log.setLevel(av.AV_LOG_FATAL);
  return av;
}

/** One at a time: node-av frees a `Dictionary` twice, and crashes, when one that FFmpeg was given is collected. */
export function setOptions(
  av: Libav,
  target: Library.CodecContext | Library.FormatContext,
  options: Record<string, string | number>,
): void {
  for (const [name, value] of Object.entries(options)) {
    av.FFmpegError.throwIfError(target.setOption(name, String(value)), `Setting ${name}`);
  }
}
