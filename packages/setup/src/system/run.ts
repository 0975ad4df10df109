import { execFile } from 'node:child_process';
import { basename } from 'node:path';

interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  timeoutMs?: number;
  /** The exit code that means success. */
  expectedCode?: number;
}

const LINES_OF_OUTPUT_IN_ERRORS = 8;

/** Runs a program, without a shell, and gives its standard output. A failure quotes the last that it said. */
export function run(
  command: string,
  args: string[],
  { cwd, env, timeoutMs = 20 * 60_000, expectedCode = 0 }: RunOptions = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, timeout: timeoutMs, maxBuffer: 64 * 1024 * 1024 };
    execFile(command, args, options, (error, stdout, stderr) => {
      const code = error ? (error.code ?? error.signal) : 0;
      if (code === expectedCode) return resolve(stdout);
      const said = (stderr.trim() || stdout.trim()).split('\n').slice(-LINES_OF_OUTPUT_IN_ERRORS).join('\n');
      const ending = error?.killed ? 'took too long' : code === 'ENOENT' ? 'was not found' : `ended with ${code}`;
      reject(new Error(`${basename(command)} ${ending}${said && `: ${said}`}`, { cause: error }));
    }).stdin?.end();
  });
}
