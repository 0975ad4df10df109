// The PDF viewer, and the parts of PDF.js that it loads when a file needs them.
import { cpSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { bundleAsset } from '../../scripts/bundle-asset.mjs';

const library = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));

// Text in the other standard fonts is drawn with the system's.
const PARTS = [
  'LICENSE',
  'cmaps',
  ...['FoxitDingbats.pfb', 'FoxitSymbol.pfb', 'LICENSE_FOXIT'].map((name) => `standard_fonts/${name}`),
  ...['jbig2', 'openjpeg'].flatMap((name) => [
    `wasm/${name}.wasm`,
    `wasm/LICENSE_${name.toUpperCase()}`,
    `wasm/LICENSE_PDFJS_${name.toUpperCase()}`,
  ]),
];

export async function buildPdfAssets() {
  // Both are evaluated as plain scripts, which have no `import.meta`.
  const options = { format: 'iife', minify: true, transform: { define: { 'import.meta.url': '"about:blank"' } } };
  await bundleAsset('src/pdf/start.ts', 'pdf/viewer.js', options);
  await bundleAsset(join(library, 'legacy/build/pdf.worker.mjs'), 'pdf/parser.js', { ...options, name: 'pdfjsWorker' });
  for (const part of PARTS) cpSync(join(library, part), join('dist/assets/pdf', part), { recursive: true });
}
