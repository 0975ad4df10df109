import { fork, type ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';

const KEPT_CHARACTERS_OF_STDERR = 1000;

export interface HelperProcess {
  child: ChildProcess;
  /** Resolves, once the process has gone, with what is known of why. */
  ended: Promise<Error>;
}

/** Runs one of the programs that hold FFmpeg, so that a crash in native code is not the server's. */
export function startHelper(name: 'encoder' | 'recorder', settings: object): HelperProcess {
  const program = createRequire(import.meta.url).resolve(`#assets/${name}.js`);
  const child = fork(program, [JSON.stringify(settings)], {
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let said = '';
  child.stderr?.on('data', (text) => (said = `${said}${String(text)}`.slice(-KEPT_CHARACTERS_OF_STDERR)));
  child.on('error', (error) => (said ||= error.message));
  const ended = new Promise<Error>((resolve) => {
    child.on('close', (code, signal) =>
      resolve(new Error(`The video ${name} ended with ${signal ?? code}. ${said}`.trim())),
    );
  });
  return { child, ended };
}
