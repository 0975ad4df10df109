import { execSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { VERSION } from '@wheelhouse/base';
import { SessionClient, WheelhouseClient } from '@wheelhouse/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readSettings } from '../../apps/cli/src/options.ts';
import { CLI, cleanEnvironment, serveCommand } from '../../fixtures/src/command.ts';

it('serves a sample whose printed call works, keeps pages from its own port, and tells viewers when it stops', async () => {
  const { url, said, stop } = await serveCommand(['--demo']);
  onTestFinished(() => stop());
  const [curl] = /curl .*browser_Fill(.*\\\n)+.*/.exec(said.out);
  expect(JSON.parse(execSync(curl, { encoding: 'utf8', stdio: 'pipe' }))).toEqual({
    Success: true,
    Output: expect.stringContaining('Filled 3 fields'),
  });
  const admin = new WheelhouseClient({ url, token: /Admin token.*: (\S+)/.exec(said.out)[1] });
  await expect(admin.call('createSession', { StartUrl: url })).rejects.toThrow("Wheelhouse's own port");
  const viewer = await (await SessionClient.join(/Viewer +(\S+)/.exec(said.out)[1])).connect();
  expect(await stop()).toBe(0);
  await expect.poll(() => viewer.reason?.message).toContain('shutting down');
  expect(said.err).toBe('');
});

it("has the package's version", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
});

describe('settings', () => {
  function withConfig(text) {
    const { env, folder, remove } = cleanEnvironment();
    onTestFinished(remove);
    writeFileSync(join(folder, 'config.json'), text);
    return { ...env, WHEELHOUSE_CONFIG: join(folder, 'config.json') };
  }

  it('come from flags, then the environment, then the file, as people write them', async () => {
    const env = withConfig(
      '\ufeff{\r\n"version": 1, "port": "1", "Host": "file", "max_sessions": 3, "Token": "file"\r\n}',
    );
    const variables = {
      WHEELHOUSE_PORT: '2',
      WHEELHOUSE_HOST: 'env',
      WHEELHOUSE_TOKEN: '',
      WHEELHOUSE_ALLOWED_ORIGINS: 'https://a.test, https://b.test',
    };
    expect(await readSettings({ port: '3' }, { ...env, ...variables })).toMatchObject({
      Port: 3,
      Host: 'env',
      Token: 'file',
      MaxSessions: 3,
      AllowedOrigins: ['https://a.test', 'https://b.test'],
    });
  });

  it.each([
    ['{"Prot": 1}', {}, [], 'unknown field "Prot"'],
    ['{"Version": 2}', {}, [], 'upgrade Wheelhouse'],
    ['{', {}, [], 'config.json'],
    ['{}', { WHEELHOUSE_PUBLIC_URL: 'example' }, [], 'WHEELHOUSE_PUBLIC_URL'],
    ['{}', {}, ['--port', 'http'], 'Port'],
    ['{}', {}, ['--approvals', 'off'], 'Approvals'],
    ['{}', {}, ['--approvers', 'anyone'], 'Approvers'],
    ['{}', {}, ['--upload-dir', 'nowhere'], 'not a folder'],
  ])('refuse %s with %j and %j by name', (text, variables, flags, cause) => {
    const { status, stderr } = spawnSync(process.execPath, [CLI, 'serve', ...flags], {
      env: { ...withConfig(text), ...variables },
      encoding: 'utf8',
    });
    expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
    expect(stderr).not.toContain('    at ');
  });
});
