import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import { parseInput, withCleanup } from '@wheelhouse/base';
import { ensureChrome } from '@wheelhouse/setup';
import { program } from 'commander';
import { z } from 'zod';
import { createEngine, serveSite, type Bench, type Suite } from './measuring/bench.ts';

const folder = new URL('suites/', import.meta.url);
const suiteSchema = z.enum(readdirSync(folder).map((file) => basename(file, '.js')));
const optionsSchema = z.object({
  suites: z.array(suiteSchema),
  rounds: z.int().min(1),
  only: z.array(z.string()).optional(),
  docs: z.string(),
});

program
  .name('npm run bench --')
  .option(
    '--suites <names...>',
    'what to run',
    suiteSchema.options.filter((name) => name !== 'soak' && name !== 'applications'),
  )
  .option('--rounds <count>', 'how often each server is started', '5')
  .option('--only <names...>', 'the contenders whose names hold one of these')
  .option('--docs <folder>', "Python's HTML documentation", '/usr/share/doc/python3.11/html')
  .parse();
const { suites, rounds, only, docs } = parseInput(optionsSchema, program.opts(), 'options');

const chrome = await ensureChrome();
const includes: Bench['includes'] = (name) => only?.some((part) => name.includes(part)) ?? true;

await withCleanup(async (deferToEnd) => {
  const site = await serveSite(deferToEnd, docs);
  const version = execFileSync(chrome, ['--version'], { encoding: 'utf8', stdio: 'pipe' }).trim();
  console.log(`${availableParallelism()} cores, Node ${process.version}, ${version}`);
  for (const name of suites) {
    const { default: suite } = (await import(new URL(`${name}.js`, folder).href)) as { default: Suite };
    const report = await withCleanup((defer) =>
      suite({ engine: createEngine(defer, chrome), site, chrome, rounds, includes, defer }),
    );
    console.log(`\n## ${name}\n\n${report}`);
  }
});
