import { resolve } from 'node:path';
import envPaths from 'env-paths';

/** A path inside the folder that holds everything Wheelhouse downloads or builds. */
export function cachePath(...names: string[]): string {
  return resolve(process.env.WHEELHOUSE_CACHE_DIR || envPaths('wheelhouse', { suffix: '' }).cache, ...names);
}

/** Part of every cached folder's name, so that machines of different kinds can share a cache. */
export const MACHINE = `${process.platform}-${process.arch}`;
