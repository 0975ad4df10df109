import { approvalsSchema, parseInput, type ApprovalMode } from '@wheelhouse/base';
import { readConfigFile, serverSettingsSchema, type ConfigFile, type ServerSettings } from '@wheelhouse/server';
import { Option, type Command } from 'commander';
import { z } from 'zod';

export interface Flags {
  port?: string;
  host?: string;
  allowPrivate?: boolean;
  uploadDir?: string;
  approvals?: string;
  approvers?: string;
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
  return command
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
