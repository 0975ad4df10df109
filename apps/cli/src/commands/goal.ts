import { access, constants, mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { setTimeout } from 'node:timers/promises';
import {
  Secrets,
  WheelhouseError,
  childController,
  describeUnchecked,
  messageOf,
  parseInput,
  parseJson,
  type ConfirmationAnswer,
} from '@wheelhouse/base';
import {
  CdpBrowserAdapter,
  ComputerUseEngine,
  OnStagnationFrequency,
  parseTrace,
  type ComputerUseResult,
  type ComputerUseTrace,
  type RunOptions,
} from '@wheelhouse/computer-use';
import type { ConfigFile } from '@wheelhouse/server';
import { ensureChrome } from '@wheelhouse/setup';
import { z } from 'zod';
import { browserSettingsOf, type GoalFlags } from '../options.ts';
import { stopRequested } from '../wiring.ts';
import { figuresOf, reportOf } from './goal-report.ts';

export interface RunFlags extends GoalFlags {
  judgeModel?: string;
  maxSteps?: string;
  trace?: string;
}

export async function run(goal: string, settings: ConfigFile, flags: RunFlags): Promise<void> {
  const MaxSteps = parseInput(z.int().min(1).optional(), flags.maxSteps, '--max-steps');
  const Trace = flags.trace === undefined ? undefined : await readTrace(flags.trace);
  const judging = { JudgeModel: flags.judgeModel, JudgeFrequency: new OnStagnationFrequency() };
  await runInOwnChrome({ goal, startUrl: flags.url ?? Trace?.StartUrl }, flags, settings, (params) =>
    new ComputerUseEngine().Run({
      ...params,
      ...judging,
      MaxSteps,
      Trace,
      ScreenshotHistoryDepth: 2,
      EarlierScreenshots: 'needed',
    }),
  );
}

export async function replay(path: string, settings: ConfigFile, flags: GoalFlags): Promise<void> {
  const trace = await readTrace(path);
  const startUrl = flags.url ?? trace.StartUrl;
  if (!startUrl && trace.Steps[0]?.Action.Method !== 'navigate')
    throw new WheelhouseError('bad-input', 'The trace does not say where it starts. Give --url.');
  await runInOwnChrome({ goal: trace.Goal ?? path, startUrl }, flags, settings, (params) =>
    new ComputerUseEngine().Replay(trace, params),
  );
}

const INTERRUPTED = 130;

/** Runs a goal or a trace in a Chrome of its own. Progress goes to standard error, and the result to standard output. */
async function runInOwnChrome(
  { goal, startUrl }: { goal: string; startUrl: string | undefined },
  flags: GoalFlags,
  settings: ConfigFile,
  work: (params: RunOptions) => Promise<ComputerUseResult>,
): Promise<void> {
  const { Chrome, AllowPrivate, UploadDir, Approvals = 'goals' } = settings;
  const { Proxy: DefaultProxy, ...browser } = browserSettingsOf(settings);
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
      ...browser,
      DefaultProxy,
      StartUrl: startUrl,
      AllowedDomains,
      BlockedDomains,
      AllowPrivate,
      UploadDir: flags.uploadDir ?? UploadDir,
      AllowLoopbackOnPurpose: true,
    }),
    Context,
    ContextDomains: flags.secretDomain,
    VariableValues,
    ReplayHeal: flags.heal ?? 'deterministic',
    Signal: stop.signal,
    Confirm: flags.approveAll ? () => true : confirmAtTerminal,
    Approvals: flags.approvals ?? Approvals,
    Ask: askAtTerminal,
    OnProgress({ Step, Message, Unchecked }) {
      console.error(printable(`${String(Step).padStart(3)}  ${Message}`));
      if (Unchecked) console.error(printable(`     ${describeUnchecked(Unchecked)}`));
    },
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

/** A page's or a model's words must not be able to drive the terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');

export async function confirmAtTerminal(reason: string, signal: AbortSignal): Promise<ConfirmationAnswer> {
  const answer = await askAtTerminal(`Approve? ${reason} [y/N]`, signal);
  if (answer === undefined)
    return { Approved: false, Detail: 'No terminal answered; --approve-all approves in advance.' };
  const Approved = /^y(es)?$/i.test(answer.trim());
  return { Approved, Detail: `It was ${Approved ? 'approved' : 'denied'} at the terminal.` };
}

/** What was typed before the question arrives within this time, and must not pass for its answer. */
const TYPE_AHEAD_MS = 100;

/** Undefined where there is no terminal, or it is closed. */
export async function askAtTerminal(question: string, signal: AbortSignal): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined;
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = childController(signal);
  terminal.once('close', () => ended.abort());
  try {
    await setTimeout(TYPE_AHEAD_MS, undefined, { signal: ended.signal });
    return await terminal.question(`${printable(question)} `, { signal: ended.signal });
  } catch {
    return undefined;
  } finally {
    terminal.close();
  }
}

export async function readTrace(path: string): Promise<ComputerUseTrace> {
  let data: unknown;
  try {
    data = parseJson(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path)));
  } catch (error) {
    const remedy = 'Give a file that `wheelhouse run --save-trace` wrote.';
    throw new WheelhouseError('bad-input', `Cannot read ${path} as UTF-8 JSON: ${messageOf(error)}. ${remedy}`);
  }
  return parseTrace(data);
}
