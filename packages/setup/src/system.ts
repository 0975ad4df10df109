import { execFile } from 'node:child_process';
import { basename } from 'node:path';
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
