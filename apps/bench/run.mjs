// Node 20 cannot run TypeScript, so the benchmark is bundled first: beside the package, whose assets it shares.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'rolldown';

const suites = readdirSync('apps/bench/src/suites').map((file) => [
  `suites/${basename(file, '.ts')}`,
  `apps/bench/src/suites/${file}`,
]);
await build({
  input: { main: 'apps/bench/src/main.ts', ...Object.fromEntries(suites) },
  platform: 'node',
  external: (id) => /^[\w@]/.test(id) && !/^(@wheelhouse|apps)\//.test(id),
  output: { dir: '.bench', cleanDir: true },
});
await import('../../.bench/main.js');
