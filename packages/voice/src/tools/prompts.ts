import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const read = (name: string) =>
  readFileSync(createRequire(import.meta.url).resolve(`#assets/prompts/${name}.md`), 'utf8').trim();

/** Who the agent is, unless its host says. */
export const defaultPersona = (): string => read('voice');

/** How a voice agent should use the tools. Add it to the agent's own instructions. */
export const browserInstructions = (): string => read('voice-browser');
