import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { serveSite } from '@wheelhouse/fixtures';
import { expect, it, onTestFinished } from 'vitest';
import { CLI, cleanEnvironment } from '../../fixtures/src/command.ts';

/** A project in which the command is a link, as npm installs it. */
function project(extra) {
  const { env, folder, remove } = cleanEnvironment(extra);
  onTestFinished(remove);
  symlinkSync(CLI, join(folder, 'linked'));
  return { folder, run: (...args) => promisify(execFile)(process.execPath, ['linked', ...args], { env, cwd: folder }) };
}

it('prints an MCP configuration that starts the same server from another folder, and holds no key', async () => {
  const { folder, run } = project({ WHEELHOUSE_DATA_DIR: '', WHEELHOUSE_TOKEN: 'admin-token' });
  for (const name of ['my files', 'elsewhere']) mkdirSync(join(folder, name));
  writeFileSync(join(folder, 'my files/note.txt'), 'Hello');
  writeFileSync(join(folder, 'wheelhouse.config.json'), '{"DataDir": "data"}');
  const { stdout } = await run('mcp', '--print-config', '--upload-dir', 'my files', '--profile', 'work');
  expect(stdout).not.toContain('admin-token');
  const { command, args, env } = JSON.parse(stdout).mcpServers.wheelhouse;
  expect(env.WHEELHOUSE_CONFIG).toMatch(/^\/.*wheelhouse\.config\.json$/);

  const site = await serveSite({ '/': '<input type="file">' });
  onTestFinished(() => site.close());
  const client = new Client({ name: 'test', version: '1' });
  const cwd = join(folder, 'elsewhere');
  await client.connect(new StdioClientTransport({ command, args, env: { ...env, TMPDIR: process.env.TMPDIR }, cwd }));
  onTestFinished(() => client.close());
  await client.callTool({ name: 'browser_OpenUrl', arguments: { url: site.url } });
  const reply = await client.callTool({ name: 'browser_Upload', arguments: { files: [{ name: 'note.txt' }] } });
  expect(reply.isError, JSON.stringify(reply)).toBeFalsy();
  expect(existsSync(join(folder, 'data/profiles/work/profile.json'))).toBe(true);
});

it('gives a remedy that runs this very copy, from any folder', async () => {
  const { stdout } = await project({ WHEELHOUSE_CACHE_DIR: 'empty' })
    .run('doctor')
    .catch((error) => error);
  const [, remedy] = /Run: (.+ setup)$/m.exec(stdout);
  expect(remedy).toContain(CLI);
  expect(execFileSync('/bin/sh', ['-c', `${remedy} --help`], { cwd: '/', env: {}, encoding: 'utf8' })).toContain(
    'Usage: wheelhouse setup',
  );
});

/** A package manager's verb, its flags and perhaps other packages, and then our name as a registry would read it. */
const FETCHES =
  /\b(?:p?npx|bunx|(?:p?npm|yarn|bun)["',\s]+(?:install|i|add|exec|x|dlx|global add))\b(?:["',\s[:]+(?:args\b|[-@][\w@/.=-]*))*["',\s[:=]+wheelhouse(?![\w/.-])/;

it.each([
  ['npx NAME setup', true],
  ['npx -y NAME@latest mcp', true],
  ['npx --package=NAME serve', true],
  ['npm install -g NAME', true],
  ['npm exec -- NAME', true],
  ['pnpm dlx NAME', true],
  ['{ "command": "npx",\n "args": ["-y", "NAME", "mcp"] }', true],
  ['npm install ./NAME-0.1.0.tgz', false],
  ['npm install git+file:///path/to/NAME', false],
])('knows whether %j would fetch the name', (line, fetches) => {
  expect(FETCHES.test(line.replace('NAME', 'wheelhouse'))).toBe(fetches);
});

it('no file gives a command that would fetch our name from a registry, where it is not ours', () => {
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    encoding: 'utf8',
  })
    .split('\0')
    .filter(existsSync);
  expect(files).toContain('Dockerfile');
  expect(files.filter((file) => FETCHES.test(readFileSync(file, 'utf8')))).toEqual([]);
});

it("prints the browser's settings in an MCP configuration, but not the proxy's credentials", async () => {
  const { run } = project({ WHEELHOUSE_PROXY: 'http://ada:hunter2@proxy.test:3128', WHEELHOUSE_TIME_ZONE: 'utc' });
  const { stdout } = await run('mcp', '--print-config', '--locale', 'en_gb', '--trusted-certificates', 'ca.pem');
  const { args, env } = JSON.parse(stdout).mcpServers.wheelhouse;
  expect(args.slice(2).join(' ')).toMatch(/^--locale en-GB --time-zone UTC --trusted-certificates \/.*\/ca\.pem$/);
  expect(env.WHEELHOUSE_PROXY).toBe('http://USERNAME:PASSWORD@proxy.test:3128');
});
