import { createInterface } from 'node:readline/promises';
import type { ConfirmationAnswer } from '@wheelhouse/base';

/** A page's or a model's words must not be able to drive the terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');

export async function confirmAtTerminal(reason: string, signal: AbortSignal): Promise<ConfirmationAnswer> {
  if (!process.stdin.isTTY)
    return { Approved: false, Detail: 'There is no terminal to ask at; --approve-all approves in advance.' };
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new AbortController();
  terminal.once('close', () => ended.abort(new Error('The terminal gave no answer.')));
  try {
    const answer = await terminal.question(`Approve? ${printable(reason)} [y/N] `, {
      signal: AbortSignal.any([signal, ended.signal]),
    });
    return { Approved: /^y(es)?$/i.test(answer.trim()), Detail: 'It was answered at the terminal.' };
  } finally {
    terminal.close();
  }
}
