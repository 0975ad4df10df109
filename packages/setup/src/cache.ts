import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { SetupError, reasonOf, type Progress } from './system.ts';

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
  // The lock only saves work. Losing it, as when the machine sleeps, cannot leave a folder half made.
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
