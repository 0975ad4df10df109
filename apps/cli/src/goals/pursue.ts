import { access, constants, mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Secrets, WheelhouseError, messageOf, parseInput } from '@wheelhouse/base';
import { CdpBrowserAdapter, type ComputerUseResult, type RunOptions } from '@wheelhouse/computer-use';
import type { ConfigFile } from '@wheelhouse/server';
import { ensureChrome } from '@wheelhouse/setup';
import { z } from 'zod';
import { stopRequested } from '../wiring/lifetime.ts';
import type { GoalFlags } from './goal-options.ts';
import { figuresOf, reportOf } from './report.ts';
import { confirmAtTerminal, printable } from './terminal.ts';

const INTERRUPTED = 130;

/** Runs a goal or a trace in a Chrome of its own. Progress goes to standard error, and the result to standard output. */
export async function pursue(
  { goal, startUrl }: { goal: string; startUrl: string | undefined },
  flags: GoalFlags,
  { Chrome, AllowPrivate }: ConfigFile,
  work: (params: RunOptions) => Promise<ComputerUseResult>,
): Promise<void> {
  const { allowDomain: AllowedDomains, blockDomain: BlockedDomains, saveTrace, report } = flags;
  const seconds = parseInput(z.number().positive().optional(), flags.timeout, '--timeout');
  const Context = secretsOf(flags.secret);
  const VariableValues = Object.fromEntries(pairsOf(flags.var, '--var takes name=value.'));
  for (const path of [saveTrace, report]) if (path) await requireWritable(path);
  const stop = new AbortController();
  const ExecutablePath = await ensureChrome(Chrome);
  void stopRequested().then(() => stop.abort());
  const result = await work({
    Goal: goal,
    StartUrl: flags.url,
    ControllerModel: flags.model,
    MaxExecutionTimeMs: seconds && Math.ceil(seconds * 1000),
    Headless: !flags.headed,
    BrowserConfig: { ExecutablePath },
    BrowserAdapter: new CdpBrowserAdapter({
      StartUrl: startUrl,
      AllowedDomains,
      BlockedDomains,
      AllowPrivate,
      AllowLoopbackOnPurpose: true,
    }),
    Context,
    ContextDomains: flags.secretDomain,
    VariableValues,
    ReplayHeal: flags.heal ?? 'deterministic',
    Signal: stop.signal,
    Confirm: flags.approveAll ? () => true : confirmAtTerminal,
    OnProgress: ({ Step, Message }) => console.error(printable(`${String(Step).padStart(3)}  ${Message}`)),
  });
  process.exitCode = result.Success ? 0 : stop.signal.aborted ? INTERRUPTED : 1;
  print(result, flags.json);
  const secrets = new Secrets();
  secrets.Add(Context, []);
  if (report) await save(report, reportOf(secrets.Redact(goal), result), 'report');
  if (saveTrace && result.Trace) await save(saveTrace, `${JSON.stringify(result.Trace, undefined, 2)}\n`, 'trace');
  else if (saveTrace)
    console.error(
      `No trace was written: ${result.Success ? 'a step could not be recorded' : 'the goal was not reached'}.`,
    );
}

function print(result: ComputerUseResult, asJson = false): void {
  const leftOut = new Set(['Screenshot', 'FinalScreenshot', 'History', 'OriginalError']);
  if (asJson)
    return console.log(JSON.stringify(result, (key, value: unknown) => (leftOut.has(key) ? undefined : value), 2));
  const outcome = printable(`${result.Status} (${figuresOf(result)}). ${result.Detail}`);
  if (!result.Success) return console.error(outcome);
  console.log(result.Answer ? `${outcome}\n${printable(result.Answer)}` : outcome);
}

function pairsOf(written: string[] = [], usage: string): [string, string][] {
  return written.map((pair) => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!name) throw new WheelhouseError('bad-input', usage);
    return [name.trim().replace(/^(\{\{|%)|(\}\}|%)$/g, ''), value];
  });
}

/** Values come from the environment, since a command line is seen by every user of the machine. */
function secretsOf(written: string[] | undefined): Record<string, string> {
  const usage = '--secret takes a label and the name of an environment variable, as in password=PORTAL_PASSWORD.';
  const entries = pairsOf(written, usage).map(([label, variable]): [string, string] => {
    const value = process.env[variable];
    // What was written may be the secret itself, so it is not repeated.
    if (!value) throw new WheelhouseError('bad-input', `The variable given for ${label} is not set. ${usage}`);
    return [label, value];
  });
  return Object.fromEntries(entries);
}

/** Checked first, so that a run is not paid for and then lost. */
async function requireWritable(path: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    const existing = await stat(path).catch(() => undefined);
    if (existing?.isDirectory()) throw new Error('it is a folder');
    await access(existing ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw new WheelhouseError('bad-input', `Cannot write ${path}: ${messageOf(error)}. Choose another file.`);
  }
}

async function save(path: string, text: string, what: string): Promise<void> {
  await writeFile(path, text);
  console.error(`Wrote the ${what} to ${path}`);
}
