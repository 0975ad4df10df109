import { bundleAsset } from '../../scripts/bundle-asset.mjs';

for (const name of ['encoder', 'recorder']) {
  await bundleAsset(`src/processes/${name}-main.ts`, `${name}.js`, { platform: 'node', format: 'esm' });
}
