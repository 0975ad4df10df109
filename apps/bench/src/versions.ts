import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { RemoteBrowserChannel, RemoteBrowserEngine } from '@wheelhouse/server';
import { folderFor } from './peers.ts';
import { createEngine, type Bench } from './measuring/bench.ts';

export const [CHECKOUT, RELEASE] = ['this checkout', '0.1.0'];
const FOLDERS = { [CHECKOUT]: () => '.', [RELEASE]: () => buildRelease('5745ca45b203cf31266ef04a0de48df1c0c74198') };

export interface Version {
  name: string;
  built: { RemoteBrowserEngine: typeof RemoteBrowserEngine; RemoteBrowserChannel: typeof RemoteBrowserChannel };
  engine: RemoteBrowserEngine;
}

/** The builds of this checkout and of the last release, each with an engine. */
export async function openVersions({ defer, chrome, includes }: Bench): Promise<Version[]> {
  const versions: Version[] = [];
  for (const [name, folder] of Object.entries(FOLDERS)) {
    if (!includes(name)) continue;
    const built = (await import(pathToFileURL(resolve(folder(), 'dist/index.js')).href)) as Version['built'];
    versions.push({ name, built, engine: createEngine(defer, chrome, {}, built.RemoteBrowserEngine) });
  }
  return versions;
}

/** Builds one of this repository's commits in the cache, with its own lockfile, unless it is there. Returns its folder. */
function buildRelease(commit: string): string {
  const folder = folderFor([`wheelhouse@${commit}`]);
  const stamp = join(folder, '.built');
  if (existsSync(stamp)) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const input = execFileSync('git', ['archive', commit], { maxBuffer: Infinity });
  execFileSync('tar', ['-x', '-f', '-', '-C', folder], { input });
  execFileSync(process.execPath, ['scripts/bootstrap.mjs'], { cwd: folder, stdio: ['ignore', 2, 2] });
  writeFileSync(stamp, '');
  return folder;
}
