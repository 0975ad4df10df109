// Makes the published package's dist/ from the workspaces. With --types, makes its declarations instead.
import { chmodSync, cpSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'rolldown';

const { values } = parseArgs({ options: { types: { type: 'boolean' } } });
const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const libraries = {
  index: 'src/index.ts',
  base: 'src/base.ts',
  cdp: 'src/cdp.ts',
  playwright: 'packages/computer-use/src/playwright/index.ts',
  ...Object.fromEntries(
    ['computer-use', 'media', 'voice', 'gateway', 'client'].map((name) => [name, `packages/${name}/src/index.ts`]),
  ),
};

const shared = {
  // Not 'node', whose helpers import node:module: `wheelhouse/base` and `wheelhouse/client` also run in browsers.
  platform: 'neutral',
  resolve: { mainFields: ['browser', 'module', 'main'] },
  external: (id) =>
    isBuiltin(id) ||
    Object.keys({ ...dependencies, ...peerDependencies }).some((name) => id === name || id.startsWith(`${name}/`)),
  onLog(level, log, report) {
    // An import left unresolved would otherwise fail only once the package is installed elsewhere.
    report(log.code === 'UNRESOLVED_IMPORT' ? 'error' : level, log);
  },
};
const output = { dir: 'dist', format: 'esm', chunkFileNames: 'chunks/[name]-[hash].js' };

if (values.types) {
  const { dts } = await import('rolldown-plugin-dts');
  await build({ ...shared, input: libraries, plugins: [dts({ emitDtsOnly: true, eager: true })], output });
} else {
  await build({
    ...shared,
    input: { ...libraries, cli: 'apps/cli/src/main.ts' },
    output: { ...output, cleanDir: true },
  });
  chmodSync('dist/cli.js', 0o755);
  for (const group of ['packages', 'apps']) {
    for (const workspace of readdirSync(group)) {
      const assets = join(group, workspace, 'dist/assets');
      if (existsSync(assets)) cpSync(assets, 'dist/assets', { recursive: true });
    }
  }
}
