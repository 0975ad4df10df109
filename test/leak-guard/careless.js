import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';

it('passes, and cleans up nothing', () => {
  // It ends by itself when this process does.
  expect(spawn('cat').pid).toBeDefined();
  createServer().listen(0, '127.0.0.1');
  mkdtempSync(join(tmpdir(), 'forgotten-'));
});
