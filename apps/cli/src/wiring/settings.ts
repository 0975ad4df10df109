import { parseInput } from '@wheelhouse/base';
import { readConfigFile, serverSettingsSchema, type ConfigFile, type ServerSettings } from '@wheelhouse/server';
import { z } from 'zod';

export interface Flags {
  port?: string;
  host?: string;
  allowPrivate?: boolean;
  uploadDir?: string;
}

/** Every setting has a variable: `PublicUrl` has `WHEELHOUSE_PUBLIC_URL`. A list is split at commas and spaces. */
function fromEnvironment(env: NodeJS.ProcessEnv): ServerSettings {
  const entries = Object.entries(serverSettingsSchema.shape).flatMap(([setting, schema]) => {
    const variable = `WHEELHOUSE${setting.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
    const text = env[variable]?.trim();
    // Kubernetes sets WHEELHOUSE_PORT to tcp://… wherever there is a service of that name.
    if (!text || (setting === 'Port' && text.startsWith('tcp://'))) return [];
    const value = schema.unwrap() instanceof z.ZodArray ? text.split(/[\s,]+/).filter(Boolean) : text;
    return [[setting, parseInput(schema, value, variable)]];
  });
  return Object.fromEntries(entries) as ServerSettings;
}

/** Flags outrank the environment, which outranks the configuration file. */
export async function readSettings(flags: Flags = {}, env = process.env): Promise<ConfigFile> {
  const options = { Port: flags.port, Host: flags.host, AllowPrivate: flags.allowPrivate, UploadDir: flags.uploadDir };
  return {
    ...(await readConfigFile(env.WHEELHOUSE_CONFIG)),
    ...fromEnvironment(env),
    ...parseInput(serverSettingsSchema, options, 'options'),
  };
}
