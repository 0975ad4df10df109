import which from 'which';
import { SetupError, reasonOf, type Progress } from '../progress.ts';
import { run } from './run.ts';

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
