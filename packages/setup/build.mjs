import { cpSync } from 'node:fs';

cpSync('worker-build', 'dist/assets/worker-build', { recursive: true });
