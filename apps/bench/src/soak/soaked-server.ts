import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { WheelhouseClient } from '@wheelhouse/client';
import { descendantsOf } from '../../../../fixtures/src/processes.ts';

/** Loaded into the server, so that it can be asked for its memory after a collection. */
const PROBE = `process.on('message', () => { gc(); gc(); process.send(process.memoryUsage()); }); process.channel.unref();`;

const EXIT_DEADLINE_MS = 30_000;

export interface SoakedServer {
  admin: WheelhouseClient;
  pid: number;
  memory(): Promise<NodeJS.MemoryUsage>;
  /** Stops it, and says what it left: processes, and temporary files. */
  stop(): Promise<string[]>;
}

/** The built `wheelhouse serve`, with temporary and data folders of its own. */
export async function startServer(chrome: string): Promise<SoakedServer> {
  const folder = mkdtempSync(join(tmpdir(), 'soak-'));
  const scratch = join(folder, 'tmp');
  mkdirSync(scratch);
  const token = randomUUID();
  const env = {
    ...process.env,
    TMPDIR: scratch,
    WHEELHOUSE_DATA_DIR: folder,
    WHEELHOUSE_TOKEN: token,
    WHEELHOUSE_CHROME: chrome,
  };
  const flags = [
    '--expose-gc',
    '--import',
    `data:text/javascript,${encodeURIComponent(`if (globalThis.gc && process.channel) { ${PROBE} }`)}`,
  ];
  const child = spawn(process.execPath, [...flags, resolve('dist/cli.js'), 'serve', '--port', '0', '--allow-private'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');
  const [said] = (await once(child.stdout ?? child, 'data')) as [Buffer];
  const pid = child.pid ?? 0;
  return {
    admin: new WheelhouseClient({ url: /listening on (\S+)/.exec(said.toString())?.[1] ?? '', token }),
    pid,
    async memory() {
      child.send('memory');
      return ((await once(child, 'message')) as [NodeJS.MemoryUsage])[0];
    },
    async stop() {
      const children = descendantsOf(pid).map((found) => found.pid);
      child.kill('SIGINT');
      const deadline = setTimeout(() => child.kill('SIGKILL'), EXIT_DEADLINE_MS);
      await exited;
      clearTimeout(deadline);
      const alive = descendantsOf(0).filter((found) => children.includes(found.pid) || found.command.includes(scratch));
      const left = [...alive.map(({ command }) => command.slice(0, 80)), ...readdirSync(scratch)];
      rmSync(folder, { recursive: true, force: true });
      return child.signalCode === 'SIGKILL' ? ['the server, which did not exit', ...left] : left;
    },
  };
}
