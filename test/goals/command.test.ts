import { execFile, execSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NEVER } from '@wheelhouse/fixtures/model';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { CLI, cleanEnvironment, serveCommand } from '../../fixtures/src/command.ts';
import { FORM, click, finishing, useSetting } from './setting.ts';

const setting = useSetting();
const { env, folder, remove } = cleanEnvironment({ PORTAL_NAME: 'hidden-customer' });
afterAll(remove);

function wheelhouse(args, extra = {}) {
  let child;
  const ended = new Promise((resolve) => {
    child = execFile(process.execPath, [CLI, ...args], { cwd: folder, env: { ...env, ...extra } }, (error, out, err) =>
      resolve({ code: error?.code ?? 0, out, err }),
    );
  });
  return Object.assign(ended, { child });
}
const read = (name) => readFileSync(join(folder, name), 'utf8');

describe('wheelhouse run and replay', () => {
  it('reach a goal, save its trace and report, and replay it with no model', async () => {
    const secret = ['--secret', 'user.name=PORTAL_NAME'];
    setting.model.script({
      controller: ({ ref }) => ({
        ...finishing({ Type: 'Type', Ref: ref('"Name"'), Text: '{{user.name}}' }, click('Send')),
        reasoning: 'Sending <script>it</script>\u001b[2J.',
        answer: 'They thanked us.',
      }),
    });
    const saving = ['--save-trace', 'out/trace.json', '--report', 'report.html'];
    const first = await wheelhouse(
      [
        'run',
        'Send the form',
        '--url',
        setting.page(FORM, { '/sent': '<h1>Thank you, hidden-customer</h1>' }),
        ...secret,
        ...saving,
      ],
      setting.model.env,
    );
    expect(first.code, first.err).toBe(0);
    expect(first.err).toContain('  1  Sending <script>it</script>[2J.');
    expect(first.out).toMatch(/^Completed \(1 step, .* 2 model calls, 300 tokens\).*\nThey thanked us\.\n$/);
    expect(read('report.html')).toContain('Sending &#60;script&#62;');
    expect(read('report.html').match(/<img /g)).toHaveLength(2);

    const second = await wheelhouse(['replay', 'out/trace.json', '--json', ...secret]);
    expect(JSON.parse(second.out)).toMatchObject({
      Status: 'Completed',
      Usage: { ModelCalls: 0 },
      Replay: { Tier: 'replay' },
    });
    expect(setting.site.requests.filter((url) => url.includes('name=hidden-customer'))).toHaveLength(2);
    expect(read('report.html') + read('out/trace.json') + second.out).not.toContain('hidden-customer');
  });

  it('stop at Ctrl+C, and write no trace', async () => {
    setting.model.script({ controller: NEVER });
    const running = wheelhouse(
      ['run', 'Wait', '--url', setting.page('Page'), '--save-trace', 'none.json'],
      setting.model.env,
    );
    await expect.poll(() => setting.model.requests.length).toBe(1);
    running.child.kill('SIGINT');
    expect(await running).toMatchObject({ code: 130, err: expect.stringContaining('Cancelled') });
    expect(existsSync(join(folder, 'none.json'))).toBe(false);
  });

  it('name the cause and the remedy of bad input', async () => {
    writeFileSync(join(folder, 'newer.json'), '\ufeff{"Version": 3, "Steps": []}');
    const cases = [
      [['run', 'Goal'], /Set ANTHROPIC_API_KEY or OPENAI_API_KEY/],
      [['run', 'Goal', '--secret', 'password=hunter2'], /^(?!.*hunter2).*given for password is not set/],
      [['run', 'Goal', '--report', '.'], /Cannot write \.: it is a folder/],
      [['replay', 'newer.json'], /Version: expected 2 or lower\. A newer Wheelhouse/],
    ];
    for (const [args, message] of cases)
      expect(await wheelhouse(args)).toEqual({ code: 1, out: '', err: expect.stringMatching(message) });
  });
});

it('replays the sample goal from the printed command, with no key', async () => {
  const { said, stop } = await serveCommand(['--demo']);
  onTestFinished(() => stop());
  const [curl, address, token] = /curl (\S+\/goals) .*\n.*Bearer (\S+)'(?:.*\\\n)+.*/.exec(said.out);
  const { GoalID, Replay } = JSON.parse(execSync(curl, { encoding: 'utf8', stdio: 'pipe' }));
  const state = async () =>
    (await fetch(`${address}/${GoalID}`, { headers: { authorization: `Bearer ${token}` } })).json();
  expect(Replay).toBe(true);
  await expect.poll(state).toMatchObject({ Status: 'Completed', Detail: 'Replayed 5 recorded steps.' });
});
