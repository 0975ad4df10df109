import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { confirmAtTerminal } from '../../apps/cli/src/commands/goal.ts';

test('what was typed before a question does not answer it', async () => {
  const keyboard = Object.assign(new PassThrough(), { isTTY: true });
  const spies = [
    vi.spyOn(process, 'stdin', 'get').mockReturnValue(keyboard),
    vi.spyOn(process.stderr, 'write').mockImplementation(() => setImmediate(() => keyboard.write('n\n'))),
  ];
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  keyboard.write('y\ny\n');
  const answer = await confirmAtTerminal('Pay?', new AbortController().signal);
  expect(answer).toEqual({ Approved: false, Detail: 'It was denied at the terminal.' });
});
