import { spawn, type ChildProcess } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { makeScratchDir, removeScratchDir } from '../files/scratch.ts';
import { LoopbackProxy } from '../network/loopback-proxy.ts';
import { PREFERENCES, chromeFlags } from './chrome-flags.ts';

export interface LaunchOptions {
  executable: string;
  headed: boolean;
  /** A named profile's folder. Default: a temporary one. */
  userDataDir?: string;
}

/** Chrome has no use for the server's keys, and a page that broke out of it must not find them. */
const SECRET_VARIABLE = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|^WHEELHOUSE_/i;

/** Owns one Chrome process, its proxy and its temporary folder. Started over a pipe, it exits when we do. */
export class LocalChrome {
  readonly exited: Promise<void>;
  #stderr = '';
  #closed: Promise<void> | undefined;

  private constructor(
    private readonly child: ChildProcess,
    readonly proxy: LoopbackProxy,
    readonly scratchDir: string,
  ) {
    child.stderr?.on('data', (chunk: Buffer) => (this.#stderr = (this.#stderr + chunk.toString()).slice(-1500)));
    this.exited = new Promise((resolve) => {
      child.once('exit', () => resolve());
      child.once('error', (error) => {
        this.#stderr += error.message;
        resolve();
      });
    });
  }

  static async launch({ executable, headed, userDataDir }: LaunchOptions): Promise<LocalChrome> {
    const scratchDir = makeScratchDir();
    const profileDir = userDataDir ?? join(scratchDir, 'profile');
    mkdirSync(join(profileDir, 'Default'), { recursive: true });
    writeFileSync(join(profileDir, 'Default', 'Preferences'), JSON.stringify(PREFERENCES));
    const proxy = new LoopbackProxy();
    const variables = Object.entries(process.env).filter(([name]) => !SECRET_VARIABLE.test(name));
    const child = spawn(executable, chromeFlags(profileDir, await proxy.listen(), headed), {
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
      env: { ...Object.fromEntries(variables), TMPDIR: scratchDir },
      // A process group of its own, which can be ended whole and does not get the terminal's Ctrl+C.
      detached: true,
    });
    return new LocalChrome(child, proxy, scratchDir);
  }

  get pipes(): [commands: Writable, replies: Readable] {
    return [this.child.stdio[3] as Writable, this.child.stdio[4] as Readable];
  }

  /** The end of what Chrome has complained of. */
  get diagnostics(): string {
    return this.#stderr.trim();
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    try {
      // A named profile has been saved by now, and any other is about to be deleted.
      if (this.child.pid) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // It has exited already.
    }
    await Promise.all([this.exited, this.proxy.close()]);
    for (const stream of this.child.stdio) stream?.destroy();
    await removeScratchDir(this.scratchDir);
  }
}
