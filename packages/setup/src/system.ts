import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import which from 'which';

/** Told of each slow step as it begins, in a sentence for the user. */
export type Progress = (step: string) => void;

/** Standard output is left alone, since it may carry a protocol. */
export const printProgress: Progress = (step) => console.error(step);

/** Something that could not be installed. Its message names the cause and the command that fixes it. */
export class SetupError extends Error {
  override name = 'SetupError';
}

/** `fetch` keeps the real reason, such as an unknown host, in `cause`. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error instanceof TypeError && error.cause ? reasonOf(error.cause) : error.message;
}

interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  timeoutMs?: number;
  /** The exit code that means success. */
  expectedCode?: number;
}

const MAX_QUOTED_LINES = 8;

/** Runs a program, without a shell, and gives its standard output. A failure quotes its last lines of output. */
export function run(
  command: string,
  args: string[],
  { cwd, env, timeoutMs = 20 * 60_000, expectedCode = 0 }: RunOptions = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, timeout: timeoutMs, maxBuffer: 64 * 1024 * 1024 };
    execFile(command, args, options, (error, stdout, stderr) => {
      const code = error ? (error.code ?? error.signal) : 0;
      if (code === expectedCode) return resolve(stdout);
      const said = (stderr.trim() || stdout.trim()).split('\n').slice(-MAX_QUOTED_LINES).join('\n');
      const ending = error?.killed ? 'took too long' : code === 'ENOENT' ? 'was not found' : `ended with ${code}`;
      reject(new Error(`${basename(command)} ${ending}${said && `: ${said}`}`, { cause: error }));
    }).stdin?.end();
  });
}

export const isRoot = (): boolean => process.getuid?.() === 0;
export const hasCommand = (name: string): boolean => which.sync(name, { nothrow: true }) !== null;

const APT_OPTIONS = ['-y', '-q', '-o', 'DPkg::Lock::Timeout=300'];

/** Installs those of `packages` that are missing, as root. Anyone else is told the command: nothing here runs sudo. */
export async function ensureAptPackages(packages: string[], progress: Progress): Promise<void> {
  const known = (await run('dpkg-query', ['--show', '--showformat=${db:Status-Status} ${Package}\n'])).split('\n');
  const missing = packages.filter((name) => !known.includes(`installed ${name}`));
  if (missing.length === 0) return;
  const command = `apt-get update && ${isRoot() ? '' : 'sudo '}apt-get install -y ${missing.join(' ')}`;
  if (!isRoot()) throw new SetupError(`Some system packages are missing. Run this, then try again:\n  sudo ${command}`);
  progress(`Installing ${missing.join(', ')} with apt-get...`);
  const env = { DEBIAN_FRONTEND: 'noninteractive' };
  // One unreachable source fails the update, though the packages may well be in the others.
  await Promise.allSettled([run('apt-get', ['update', ...APT_OPTIONS], { env })]);
  try {
    await run('apt-get', ['install', '--no-install-recommends', ...APT_OPTIONS, ...missing], { env });
  } catch (error) {
    throw new SetupError(`${reasonOf(error)}\nMend that, then run:\n  ${command}`, { cause: error });
  }
}

/** Node and this copy's command, by their paths. Its bare name, given to npm, would fetch somebody else's package. */
export function ownCommand(): [node: string, cli: string] {
  const asset = createRequire(import.meta.url).resolve('#assets/worker-build/Makefile');
  return [process.execPath, join(asset, '../../../cli.js')];
}

const forShell = (word: string) => (/^[\w@+./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A line to paste into a shell, in any folder. */
export const commandLine = (name: 'setup' | 'doctor'): string => [...ownCommand(), name].map(forShell).join(' ');

/** A path inside the folder that holds everything Wheelhouse downloads or builds. */
export function cachePath(...names: string[]): string {
  return resolve(process.env.WHEELHOUSE_CACHE_DIR || envPaths('wheelhouse', { suffix: '' }).cache, ...names);
}

/** Part of every cached folder's name, so that machines of different kinds can share a cache. */
export const MACHINE = `${process.platform}-${process.arch}`;

/** A lock that its owner has not refreshed for this long was left by a run that was killed. */
const STALE_LOCK_MS = 15_000;
const WAIT_FOR_LOCK = { retries: 7200, factor: 1, minTimeout: 250 };

/**
 * Makes `folder` unless it exists. `make` works in a scratch folder and returns the part to keep, which appears under
 * its real name in one step, so a folder that exists is complete. A second process waits for the first.
 */
export async function installOnce(
  folder: string,
  progress: Progress,
  make: (scratch: string) => Promise<string>,
): Promise<void> {
  if (existsSync(folder)) return;
  const release = await lock(folder, progress);
  try {
    if (existsSync(folder)) return;
    await removeScratch(folder);
    const made = await make(await mkdtemp(`${folder}.partial-`));
    // An image is often set up by one user and run by another.
    await chmod(made, 0o755);
    await rename(made, folder);
  } finally {
    await removeScratch(folder);
    await release();
  }
}

async function lock(folder: string, progress: Progress): Promise<() => Promise<unknown>> {
  const { default: lockfile } = await import('proper-lockfile');
  // The lock only avoids duplicate work. Losing it, as when the machine sleeps, cannot leave a folder half made.
  const options = { realpath: false, stale: STALE_LOCK_MS, onCompromised: () => {} };
  try {
    await mkdir(dirname(folder), { recursive: true });
    const release = await lockfile.lock(folder, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ELOCKED') throw error;
      progress(`Waiting for another process that is setting up ${basename(folder)}...`);
      return lockfile.lock(folder, { ...options, retries: WAIT_FOR_LOCK });
    });
    return () => Promise.allSettled([release()]);
  } catch (error) {
    throw new SetupError(
      `Cannot write to ${dirname(folder)}: ${reasonOf(error)}. Set WHEELHOUSE_CACHE_DIR to a folder that you can write to.`,
      { cause: error },
    );
  }
}

/** A killed run's compiler may still be writing to its scratch folder; the next run removes what is left. */
async function removeScratch(folder: string): Promise<void> {
  const parent = dirname(folder);
  const names = (await readdir(parent)).filter((name) => name.startsWith(`${basename(folder)}.partial-`));
  await Promise.allSettled(names.map((name) => rm(join(parent, name), { recursive: true, force: true })));
}
