import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderFor } from '../peers.ts';

/** Builds one of this repository's commits in the cache, with its own lockfile, unless it is there. Returns its folder. */
export function buildRelease(commit: string): string {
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
