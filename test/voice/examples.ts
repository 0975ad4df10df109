import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');

export const examples = [...readFileSync(join(ROOT, 'docs/voice.md'), 'utf8').matchAll(/```ts\n(.*?)```/gs)].map(
  ([, code]) => code,
);

/** A folder from which the project's packages can be imported, until the test finishes. */
export function scratchFolder() {
  const folder = mkdtempSync(join(import.meta.dirname, '.example-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export const againstSource = (code) => code.replace("'wheelhouse/voice'", "'@wheelhouse/voice'");

/** Runs the one example of docs/voice.md that has this text, with `given` as the names that it leaves undefined. */
export function runExample(text, given, env = {}) {
  const matching = examples.filter((code) => code.includes(text));
  if (matching.length !== 1) throw new Error(`${matching.length} examples have ${text}.`);
  for (const [name, value] of Object.entries(given)) vi.stubGlobal(name, value);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllGlobals().unstubAllEnvs());
  const file = join(scratchFolder(), 'example.ts');
  writeFileSync(file, againstSource(matching[0]));
  return import(file);
}
