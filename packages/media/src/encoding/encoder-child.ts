import type { ChildProcess } from 'node:child_process';
import type { EncodeReply, EncodeRequest, EncoderSettings } from '../processes/protocol.ts';
import { startHelper } from './helper-process.ts';

const REPLY_DEADLINE_MS = 15_000;

/** One encoder process, from its start to its end. */
export class EncoderChild {
  /** Resolves, once the process has gone, with what is known of why. */
  readonly ended: Promise<Error>;
  readonly #process: ChildProcess;
  #settle: ((reply?: EncodeReply) => void) | undefined;
  #running = true;

  constructor(settings: EncoderSettings) {
    const { child, ended } = startHelper('encoder', settings);
    this.#process = child.on('message', (reply: EncodeReply) => this.#settle?.(reply));
    this.ended = ended.finally(() => {
      this.#running = false;
      this.#settle?.();
    });
  }

  /** Gives nothing if the process ends first. One that hangs is ended. */
  encode(request: EncodeRequest): Promise<EncodeReply | undefined> {
    if (!this.#running) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const deadline = setTimeout(() => void this.close(), REPLY_DEADLINE_MS);
      this.#settle = (reply) => {
        clearTimeout(deadline);
        resolve(reply);
      };
      this.#process.send(request);
    });
  }

  async close(): Promise<void> {
    this.#process.kill('SIGKILL');
    await this.ended;
  }
}
