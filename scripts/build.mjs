// Builds whatever is out of date. With --types, builds all that is published, declarations included.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const { values } = parseArgs({ options: { types: { type: 'boolean' } } });
const root = join(import.meta.dirname, '..');

// Turbo restores cached files without removing older ones, which must not be published.
if (values.types) rmSync(join(root, 'dist'), { recursive: true, force: true });

const turbo = createRequire(import.meta.url).resolve('turbo/bin/turbo');
const task = values.types ? '//#declarations' : '//#bundle';
const { status, stdout, stderr } = spawnSync(process.execPath, [turbo, 'run', task, '--output-logs=errors-only'], {
  cwd: root,
  env: { ...process.env, TURBO_TELEMETRY_DISABLED: '1' },
  encoding: 'utf8',
});
if (status !== 0) {
  console.error(`${stdout}${stderr}The build failed.`);
  process.exit(1);
}
