import { cpSync } from 'node:fs';

cpSync('../../prompts/goals', 'dist/assets/prompts', { recursive: true });
