// Takes a fresh clone to a built one. It runs before anything is installed, so it imports only Node's own modules.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const [major, minor] = process.versions.node.split('.').map(Number);
if (!((major === 20 && minor >= 19) || (major === 22 && minor >= 12) || major > 22)) {
  console.error(`Wheelhouse needs Node 20.19+ or 22.12+, and this is ${process.version}. See https://nodejs.org.`);
  process.exit(1);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', process.stderr, process.stderr] });
  if (error) console.error(`Cannot run ${command}: ${error.message}`);
  if (status !== 0) process.exit(1);
}

const STAMP = 'node_modules/.wheelhouse-installed';
const lockHash = () => createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== lockHash()) {
  console.error('Installing dependencies...');
  // No dependency needs its install script: `wheelhouse setup` fetches the native programs.
  run(
    'npm',
    'install',
    '--no-save',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  );
  writeFileSync(STAMP, lockHash());
}

if (!existsSync('dist/cli.js')) console.error('Building...');
run(process.execPath, 'scripts/build.mjs');
