import { mkdtempSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A temporary folder that only this user can read. Its name says which process owns it. */
export function makeScratchDir(): string {
  // Whatever cannot be removed belongs to another user, or is tried again next time.
  void clearLeftovers().catch(() => undefined);
  return mkdtempSync(join(tmpdir(), `wheelhouse-${process.pid}-`));
}

export const removeScratchDir = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 10, retryDelay: 20 });

/** A process that was killed could not remove its own. */
async function clearLeftovers(): Promise<void> {
  const names = (await readdir(tmpdir())).filter((name) =>
    hasExited(Number(/^wheelhouse-(\d+)-\w{6}$/.exec(name)?.[1])),
  );
  await Promise.allSettled(names.map((name) => removeScratchDir(join(tmpdir(), name))));
}

export function hasExited(pid: number): boolean {
  try {
    return pid > 0 && !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
