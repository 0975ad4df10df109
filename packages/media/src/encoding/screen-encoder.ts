import { fork, type ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';
import { TIMED_OUT, within } from '@wheelhouse/base';
import type { EncodeReply, EncodeRequest, EncodedFrame, EncoderSettings } from '../processes/protocol.ts';
import { FrameSchedule, type Demand } from './frame-schedule.ts';

const FIRST_RESTART_MS = 50;
const MAX_RESTART_MS = 5000;

/** Turns JPEGs, as they come, into a video stream. It keeps an encoder process running until it is closed. */
export class ScreenEncoder {
  readonly #schedule: FrameSchedule;
  #child: EncoderChild | undefined;
  #lastGood: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #restartTimer: NodeJS.Timeout | undefined;
  #restartMs = FIRST_RESTART_MS;
  #busy = false;
  #closed = false;

  constructor(
    private readonly settings: EncoderSettings,
    demand: Demand,
    private readonly onFrame: (frame: EncodedFrame) => void,
    private readonly onError: (error: unknown) => void,
  ) {
    this.#schedule = new FrameSchedule(1000 / settings.maxFps, demand);
    this.#spawn();
  }

  show(jpeg: string): void {
    this.#schedule.show(jpeg, performance.now());
    this.#advance();
  }

  requestKeyFrame(): void {
    this.#schedule.wantKeyFrame();
    this.#advance();
  }

  get demand(): Demand {
    return this.#schedule.demand;
  }

  adapt(demand: Demand): void {
    this.#schedule.demand = demand;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    clearTimeout(this.#restartTimer);
    await this.#child?.close();
  }

  #spawn(): void {
    this.#child = new EncoderChild(this.settings);
    void this.#child.ended.then((reason) => {
      this.#child = undefined;
      if (this.#closed) return;
      this.#restartTimer = setTimeout(() => this.#spawn(), this.#restartMs);
      this.#restartMs = Math.min(2 * this.#restartMs, MAX_RESTART_MS);
      this.onError(reason);
    });
    this.#schedule.resend();
    this.#advance();
  }

  #advance(): void {
    clearTimeout(this.#timer);
    if (this.#busy || this.#closed || !this.#child) return;
    const wait = this.#schedule.dueAt - performance.now();
    if (wait <= 0) this.#encode(this.#child).catch(this.onError);
    else if (wait < Infinity) this.#timer = setTimeout(() => this.#advance(), wait);
  }

  async #encode(child: EncoderChild): Promise<void> {
    const now = performance.now();
    const request = this.#schedule.take(now);
    this.#busy = true;
    try {
      const reply = await child.encode(request);
      if (!reply || this.#closed) return;
      if ('unreadable' in reply) {
        this.#schedule.discard(request, this.#lastGood);
        throw new Error(`A screencast frame was skipped. ${reply.unreadable}`);
      }
      this.#lastGood = request.jpeg ?? this.#lastGood;
      this.#restartMs = FIRST_RESTART_MS;
      this.#schedule.charge(reply.data.length, now);
      this.onFrame({ ...reply, layer: reply.keyFrame ? 0 : request.layer, timeMs: now });
    } finally {
      this.#busy = false;
      this.#advance();
    }
  }
}

const REPLY_TIMEOUT_MS = 15_000;

/** One encoder process, from its start to its end. */
class EncoderChild {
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

  /** Resolves to undefined if the process exits first. A process that hangs is killed. */
  async encode(request: EncodeRequest): Promise<EncodeReply | undefined> {
    if (!this.#running) return undefined;
    const replied = new Promise<EncodeReply | undefined>((resolve) => (this.#settle = resolve));
    this.#process.send(request);
    if ((await within(replied, REPLY_TIMEOUT_MS)) === TIMED_OUT) await this.close();
    return replied;
  }

  async close(): Promise<void> {
    this.#process.kill('SIGKILL');
    await this.ended;
  }
}

const MAX_STDERR_CHARACTERS = 1000;

/** Forks a program that uses FFmpeg, so that a native crash is not the server's. `ended` resolves to why it exited. */
export function startHelper(
  name: 'encoder' | 'recorder',
  settings: object,
): { child: ChildProcess; ended: Promise<Error> } {
  const program = createRequire(import.meta.url).resolve(`#assets/${name}.js`);
  const child = fork(program, [JSON.stringify(settings)], {
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let said = '';
  child.stderr?.on('data', (text) => (said = `${said}${String(text)}`.slice(-MAX_STDERR_CHARACTERS)));
  child.on('error', (error) => (said ||= error.message));
  const ended = new Promise<Error>((resolve) => {
    child.on('close', (code, signal) =>
      resolve(new Error(`The video ${name} ended with ${signal ?? code}. ${said}`.trim())),
    );
  });
  return { child, ended };
}
