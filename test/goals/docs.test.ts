import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { FINISHED } from '@wheelhouse/fixtures/model';
import { findChrome } from '@wheelhouse/setup';
import { expect, it } from 'vitest';
import { useSetting } from './setting.ts';

const setting = useSetting();
const examples = ['goals', 'computer-use', 'approvals'].flatMap((page) =>
  [...readFileSync(`docs/${page}.md`, 'utf8').matchAll(/^```ts\n(.*?)^```/gms)].map(([, code], index) => [
    page,
    index + 1,
    code,
  ]),
);

it.each(examples)('runs %s.md example %i, which needs a model', async (_page, _number, code) => {
  setting.model.script({ controller: ({ tools }) => (tools.length > 0 ? 'It is €12.' : FINISHED) });
  const SITE_URL = setting.page(readFileSync('apps/cli/demo/index.html', 'utf8'));
  const env = { ...process.env, SITE_URL, WHEELHOUSE_CHROME: findChrome() };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', code], { env });
  expect(stdout).toMatch(/^completed/im);
});
