import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import {
  MAX_FPS,
  WheelhouseError,
  approvalsSchema,
  approversSchema,
  browserSettingsSchema,
  messageOf,
  parseInput,
  parseJson,
  providerDefinitionSchema,
} from '@wheelhouse/base';
import { z } from 'zod';

const text = z.string().trim().min(1);

const DEFAULT_FILE = 'wheelhouse.config.json';

const milliseconds = z
  .int()
  .min(1)
  .max(7 * 86_400_000)
  .optional();

/** Each is also read from the environment: `MediaPort` from `WHEELHOUSE_MEDIA_PORT`. */
export const serverSettingsSchema = z.strictObject({
  Port: z.int().min(0).max(65_535).optional(),
  Host: text.optional(),
  Token: text.optional(),
  PublicUrl: z
    .url({ protocol: /^https?$/, error: 'expected an address such as https://browser.example.com' })
    .optional(),
  AllowedOrigins: z.array(text).optional(),
  AllowPrivate: z.boolean().optional(),
  ...browserSettingsSchema.shape,
  /** Added to the `Bypass` of `Proxy`, which a variable or a flag cannot hold. */
  ProxyBypass: z.array(text).optional(),
  TrustedCertificates: text.optional(),
  Chrome: text.optional(),
  DataDir: text.optional(),
  UploadDir: text.optional(),
  MediaPort: z.int().min(1).max(65_535).optional(),
  MediaAddress: text.optional(),
  VideoCodec: z.enum(['VP8', 'H264']).optional(),
  VideoFps: z.int().min(1).max(MAX_FPS).optional(),
  VideoBitrate: z.int().min(100_000).max(50_000_000).optional(),
  TurnUrls: z.array(text).optional(),
  TurnUsername: text.optional(),
  TurnCredential: text.optional(),
  TurnSecret: text.optional(),
  VoiceModel: text.optional(),
  VoiceTranscriptionModel: text.optional(),
  Voice: text.optional(),
  MaxRelaunches: z.int().min(0).max(100).optional(),
  SessionIdleMs: milliseconds,
  SessionLifetimeMs: milliseconds,
  DrainMs: milliseconds,
  HolderGraceMs: milliseconds,
  HolderIdleMs: milliseconds,
  ConfirmationTimeoutMs: milliseconds,
  Approvals: approvalsSchema.optional(),
  Approvers: approversSchema.optional(),
  MaxSessions: z.int().min(1).optional(),
  RedisUrl: z.url({ protocol: /^rediss?$/, error: 'expected an address such as redis://redis:6379' }).optional(),
  NodeUrl: z.url({ protocol: /^http$/, error: 'expected an address such as http://10.0.0.5:8787' }).optional(),
  NodeLeaseMs: z.int().min(500).max(600_000).optional(),
  MetricsToken: text.optional(),
  LogLevel: z.enum(['error', 'warn', 'info', 'debug']).optional(),
});
export type ServerSettings = z.infer<typeof serverSettingsSchema>;

const configSchema = serverSettingsSchema.extend({
  Version: z.int().min(1).max(1, 'this release reads version 1; upgrade Wheelhouse').optional(),
  Providers: z.array(providerDefinitionSchema).optional(),
});
export type ConfigFile = z.infer<typeof configSchema>;

/** `path`, else `WHEELHOUSE_CONFIG`, else `wheelhouse.config.json` in the working folder if there is one. */
export const configFilePath = (path = process.env.WHEELHOUSE_CONFIG): string | undefined =>
  path || (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined);

export async function readConfigFile(path?: string): Promise<ConfigFile> {
  const file = configFilePath(path);
  if (!file) return {};
  let data: unknown;
  try {
    data = parseJson(new TextDecoder().decode(await readFile(file)));
  } catch (error) {
    // JSON.parse quotes the text around a fault, which may be a password.
    const fault = messageOf(error).replace(/, (\.{3})?".* is not valid JSON$/s, '');
    throw new WheelhouseError('bad-input', `Cannot read ${file} as UTF-8 JSON: ${fault}`);
  }
  return parseInput(configSchema, data, `configuration in ${file}`);
}
