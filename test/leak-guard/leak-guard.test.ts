import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';

it('fails a test file that leaves a process, a socket or a temporary folder behind', () => {
  const vitest = join(dirname(createRequire(import.meta.url).resolve('vitest/package.json')), 'vitest.mjs');
  const { status, stdout, stderr } = spawnSync(process.execPath, [vitest, 'run', '--root', import.meta.dirname], {
    encoding: 'utf8',
  });
  expect(status).toBe(1);
  for (const leak of [/^process cat/m, /^socket TCP/m, /^temporary forgotten-/m]) expect(stdout + stderr).toMatch(leak);
});
