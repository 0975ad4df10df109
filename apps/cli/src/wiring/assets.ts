import { createRequire } from 'node:module';
import { dirname } from 'node:path';

export const assetPath = (name: string): string => createRequire(import.meta.url).resolve(`#assets/${name}`);

export const consoleDir = (): string => dirname(assetPath('console/index.html'));
