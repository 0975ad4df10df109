import { cpSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { bundleAsset } from '../../scripts/bundle-asset.mjs';

const out = 'dist/assets/console';
const options = { format: 'esm', minify: true };

await bundleAsset('src/main.tsx', 'console/console.js', options);
await bundleAsset('src/view.ts', 'console/view.js', options);
await bundleAsset('src/voice/microphone-worklet.ts', 'console/microphone.js', options);
cpSync('public', out, { recursive: true });
// In the order of their names, which puts base.css first.
const sheets = readdirSync('styles').sort();
writeFileSync(`${out}/console.css`, sheets.map((name) => readFileSync(`styles/${name}`, 'utf8')).join(''));
