import { execFile } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { operations } from '@wheelhouse/base';
import { serveSite } from '@wheelhouse/fixtures';
import { serverSettingsSchema } from '@wheelhouse/server';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { cleanEnvironment, serveCommand } from '../fixtures/src/command.ts';
import { startDebuggableChrome } from '../fixtures/src/debuggable-chrome.ts';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(page, 'utf8');

describe('each js example runs', () => {
  let site, server, chrome;
  beforeAll(async () => {
    [site, server, chrome] = await Promise.all([
      serveSite({ '/': read('apps/cli/demo/index.html') }),
      serveCommand(['--allow-private'], { WHEELHOUSE_TOKEN: 'admin-token' }),
      startDebuggableChrome(),
    ]);
  });
  afterAll(() => Promise.all([site.close(), server.stop(), chrome.close()]));

  const examples = pages.flatMap((page) =>
    [...read(page).matchAll(/^```js\n(.*?)^```/gms)].map(([, code], index) => [page, index + 1, code]),
  );
  it.each(examples)('%s, number %i', async (_page, _number, code) => {
    const { env, remove } = cleanEnvironment({
      WHEELHOUSE_URL: server.url,
      WHEELHOUSE_TOKEN: 'admin-token',
      SITE_URL: `${site.url}/`,
      CHROME_URL: chrome.http,
    });
    onTestFinished(remove);
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', code], { env });
    // A comment that begins with an arrow says what is printed.
    const promised = [...code.matchAll(/\/\/ → (.+)/g)].map(([, text]) => text);
    expect(
      promised.filter((text) => !stdout.includes(text)),
      stdout,
    ).toEqual([]);
  });
});

it.each(pages)('%s links only to files and headings that exist', (page) => {
  const slugsOf = (file) =>
    [...read(file).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...read(page).matchAll(/]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, heading]) => {
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (heading && !slugsOf(file).includes(heading));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

it('the README lists every page', () => {
  expect(pages.filter((page) => page.startsWith('docs/') && !read('README.md').includes(`(${page}`))).toEqual([]);
});

it('the configuration page has every setting', () => {
  expect(
    Object.keys(serverSettingsSchema.shape).filter((name) => !read('docs/configuration.md').includes(`\`${name}\``)),
  ).toEqual([]);
});

// `npx vitest run test/docs -t operation -u` writes it anew.
it('the operation reference is what the table says', async () => {
  const fieldsOf = ({ shape }, path = '') =>
    shape
      ? Object.entries(shape)
          .filter(([name]) => !path.includes(`:${name}`))
          .map(([name, field]) => `\`${name}${field.safeParse(undefined).success ? '?' : ''}\``)
          .join(', ')
      : '[one input](console.md)';
  const rows = Object.entries(operations).map(([name, { Http, Roles, Input, Summary }]) => {
    const call = Http
      ? `\`${Http.Method} ${Http.Path.replace('/v1/sessions/:SessionID', 'S').replace(/:(\w+)/, '{$1}')}\``
      : 'WebSocket only';
    return `| \`${name}\` | ${call} | ${Roles.length === 4 ? 'any' : Roles.join(', ') || 'Admin'} | ${fieldsOf(Input, Http?.Path)} | ${Summary} |`;
  });
  const page = [
    '# Operations',
    '',
    'Generated from the operation table. `S` is `/v1/sessions/{SessionID}`. The admin may call everything, and a facilitator all that a participant may. A field with `?` is optional. [HTTP and WebSocket](http-api.md) says how to call them.',
    '',
    '| Name | HTTP | Role | Input | What it does |',
    '| --- | --- | --- | --- | --- |',
    ...rows,
    '',
  ];
  await expect(page.join('\n')).toMatchFileSnapshot('../docs/operations.md');
});
