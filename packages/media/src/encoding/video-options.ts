import { DEFAULT_FPS, MAX_FPS, parseInput } from '@wheelhouse/base';
import { ensureMediaPackages } from '@wheelhouse/setup';
import { z } from 'zod';
import type { VideoOptions } from '../screen.ts';

const videoSchema = z.object({
  codec: z.enum(['VP8', 'H264']).default('VP8'),
  maxFps: z.int().min(1).max(MAX_FPS).default(DEFAULT_FPS),
  maxBitrate: z.int().min(100_000).max(50_000_000).default(4_000_000),
});

export type VideoSettings = z.infer<typeof videoSchema> & { onError: (error: unknown) => void };

export function videoSettings({ codec, maxFps, maxBitrate, onError }: VideoOptions): VideoSettings {
  const parsed = parseInput(videoSchema, { codec, maxFps, maxBitrate }, 'video options');
  return { ...parsed, onError: onError ?? ((error) => process.emitWarning(String(error))) };
}

export type FeedSettings = VideoSettings & { packages: string };

/** Installs the encoder if need be. */
export async function installedSettings(options: VideoOptions): Promise<FeedSettings> {
  return { ...videoSettings(options), packages: await ensureMediaPackages() };
}
