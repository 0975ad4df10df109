// Bundles the program that parses downloads, with a chunk for each format and the licences of what it includes.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';

import { join } from 'node:path';
import { build } from 'rolldown';

const dir = 'dist/assets/file-reader';
const { output } = await build({
  input: 'src/file-reader/main.ts',
  platform: 'node',
  output: { dir, format: 'esm', minify: true, cleanDir: true },
});

const folders = output
  .flatMap(({ moduleIds = [] }) => moduleIds)
  .flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []);
const licences = [...new Set(folders)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
    '\n\n',
  );
});
writeFileSync(join(dir, 'LICENSES.txt'), licences.join('\n\n'));
