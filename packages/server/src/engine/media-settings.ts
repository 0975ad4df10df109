import { MAX_FPS } from '@wheelhouse/base';
import { z } from 'zod';

const text = z.string().trim().min(1);

/** Each is also read from the environment: `MediaPort` from `WHEELHOUSE_MEDIA_PORT`. */
export const mediaSettingsSchema = z.strictObject({
  MediaPort: z.int().min(1).max(65_535).optional(),
  MediaAddress: text.optional(),
  VideoCodec: z.enum(['VP8', 'H264']).optional(),
  VideoFps: z.int().min(1).max(MAX_FPS).optional(),
  VideoBitrate: z.int().min(100_000).max(50_000_000).optional(),
  TurnUrls: z.array(text).optional(),
  TurnUsername: text.optional(),
  TurnCredential: text.optional(),
  TurnSecret: text.optional(),
});
