import { cpSync } from 'node:fs';

for (const name of ['voice.md', 'voice-browser.md']) cpSync(`../../prompts/${name}`, `dist/assets/prompts/${name}`);
