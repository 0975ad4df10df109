import { mkdtempSync, writeFileSync } from 'node:fs';
import { readFile, readdir, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const WRITER_FILE = 'wheelhouse-writer';
/** Past this, the process id has most likely gone to another program. */
const MAX_EXIT_WAIT_MS = 10_000;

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
  const folders = names.map((name) => join(tmpdir(), name));
  await Promise.allSettled(folders.map((folder) => writerExited(folder).then(() => removeScratchDir(folder))));
}

/** Keeps a process's id in a file, until the returned function is called. */
export function notePid(file: string, pid: number): () => Promise<void> {
  writeFileSync(file, `${hostname()} ${pid}`);
  return () => rm(file, { force: true });
}

/** Undefined if there is no such file, or another machine wrote it. */
export async function notedPid(file: string): Promise<number | undefined> {
  const [host, pid] = (await readFile(file, 'utf8').catch(() => '')).split(' ');
  return host === hostname() ? Number(pid) : undefined;
}

/** Notes the process group that writes to a folder, until the returned function is called. */
export const noteWriter = (folder: string, group: number): (() => Promise<void>) =>
  notePid(join(folder, WRITER_FILE), group);

/** A killed server's Chrome outlives it for a moment, in which it saves its profile and makes deleted folders anew. */
export async function writerExited(folder: string): Promise<void> {
  const group = await notedPid(join(folder, WRITER_FILE));
  if (!group) return;
  const deadline = performance.now() + MAX_EXIT_WAIT_MS;
  while (!hasExited(-group) && performance.now() < deadline) await sleep(20);
}

/** A negative id stands for a process group. */
export function hasExited(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
