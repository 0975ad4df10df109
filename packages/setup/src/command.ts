import { createRequire } from 'node:module';
import { join } from 'node:path';

/** Node and this copy's command, by their paths. Its bare name, given to npm, would fetch somebody else's package. */
export function ownCommand(): [node: string, cli: string] {
  const asset = createRequire(import.meta.url).resolve('#assets/worker-build/Makefile');
  return [process.execPath, join(asset, '../../../cli.js')];
}

const forShell = (word: string) => (/^[\w@+./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A line to paste into a shell, in any folder. */
export const commandLine = (name: 'setup' | 'doctor'): string => [...ownCommand(), name].map(forShell).join(' ');
