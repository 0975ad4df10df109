import { approvalsSchema, parseInput, proxyFields, type ApprovalMode } from '@wheelhouse/base';
import { readConfigFile, serverSettingsSchema, type ConfigFile, type ServerSettings } from '@wheelhouse/server';
import { Option, type Command } from 'commander';
import { z } from 'zod';

export interface Flags extends Partial<Record<Uncapitalize<keyof typeof BROWSER_FLAGS>, string>> {
  port?: string;
  host?: string;
  allowPrivate?: boolean;
  uploadDir?: string;
  approvals?: string;
  approvers?: string;
}

/** The settings that every command with a browser takes as flags, with each flag's value and help. */
export const BROWSER_FLAGS = {
  Locale: ['tag', "the browser's language, such as en-GB"],
  TimeZone: ['name', 'its time zone, such as Europe/Paris'],
  Geolocation: ['latitude,longitude', 'the position that pages are given'],
  UserAgent: ['text', "another browser's user agent"],
  Proxy: ['address', 'an http, https or socks5 proxy (with a password, set WHEELHOUSE_PROXY instead)'],
  ProxyBypass: ['hosts', 'hosts to reach without the proxy, separated by commas'],
  TrustedCertificates: ['file', "a PEM file of further authorities to trust, such as a company's"],
} as const;

export const flagOf = (setting: string): string => `-${setting.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

export function withBrowserOptions(command: Command): Command {
  for (const [setting, [value, help]] of Object.entries(BROWSER_FLAGS))
    command.option(`${flagOf(setting)} <${value}>`, help);
  return command;
}

/** The browser's settings, as an engine takes them. */
export function browserSettingsOf(settings: ServerSettings) {
  const { UserAgent, Locale, TimeZone, Geolocation, ProxyBypass = [], TrustedCertificates } = settings;
  const proxy = settings.Proxy ? proxyFields(settings.Proxy) : undefined;
  const Proxy = proxy && { ...proxy, Bypass: [...(proxy.Bypass ?? []), ...ProxyBypass] };
  return { UserAgent, Locale, TimeZone, Geolocation, Proxy, TrustedCertificates };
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
  const options = {
    Port: flags.port,
    Host: flags.host,
    AllowPrivate: flags.allowPrivate,
    UploadDir: flags.uploadDir,
    Approvals: flags.approvals,
    Approvers: flags.approvers,
    Locale: flags.locale,
    TimeZone: flags.timeZone,
    Geolocation: flags.geolocation,
    UserAgent: flags.userAgent,
    Proxy: flags.proxy,
    ProxyBypass: flags.proxyBypass,
    TrustedCertificates: flags.trustedCertificates,
  };
  return {
    ...(await readConfigFile(env.WHEELHOUSE_CONFIG)),
    ...fromEnvironment(env),
    ...parseInput(serverSettingsSchema, options, 'options'),
  };
}

/** The flags that `run` and `replay` share. */
export interface GoalFlags {
  url?: string;
  model?: string;
  timeout?: string;
  headed?: boolean;
  allowDomain?: string[];
  blockDomain?: string[];
  secret?: string[];
  secretDomain?: string[];
  var?: string[];
  heal?: 'off' | 'deterministic' | 'llm';
  approvals?: ApprovalMode;
  approveAll?: boolean;
  uploadDir?: string;
  json?: boolean;
  saveTrace?: string;
  report?: string;
}

const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];

export function withGoalOptions(command: Command): Command {
  return withBrowserOptions(command)
    .option('--url <address>', "where to start (default: the trace's own)")
    .option('--model <vendor/id>', 'anthropic/ID, openai/ID or openai-compatible/ID (default: WHEELHOUSE_MODEL)')
    .option('--timeout <seconds>', 'the time budget')
    .option('--headed', "show Chrome's window")
    .option('--allow-domain <host>', 'open only these hosts (repeatable)', repeatable)
    .option('--block-domain <host>', 'never reach this host (repeatable)', repeatable)
    .option(
      '--secret <label=VARIABLE>',
      'let {{label}} type the value of an environment variable (repeatable)',
      repeatable,
    )
    .option('--secret-domain <host>', "where secrets may be typed (repeatable; default: the start's host)", repeatable)
    .option('--var <name=value>', 'a value that a trace holds as %name% (repeatable)', repeatable)
    .addOption(
      new Option('--heal <mode>', 'how to find an element that has moved (default: deterministic)').choices([
        'off',
        'deterministic',
        'llm',
      ]),
    )
    .addOption(
      new Option(
        '--approvals <mode>',
        'when a step that pays, cancels or deletes needs approval (default: goals)',
      ).choices(approvalsSchema.options),
    )
    .option('--upload-dir <folder>', 'the folder whose files may be uploaded by name')
    .option('--approve-all', 'approve every confirmation without asking')
    .option('--json', 'print the result as JSON')
    .option('--save-trace <file>', 'on success, write the trace')
    .option('--report <file>', "write one HTML file with each step's picture and reasoning");
}
