import { bundleAsset } from '../../scripts/bundle-asset.mjs';
import { buildPdfAssets } from './pdf-assets.mjs';

for (const world of ['main-world', 'isolated-world']) {
  await bundleAsset(`src/${world}/start.ts`, `${world}.js`, { format: 'iife', minify: true });
}
await buildPdfAssets();
