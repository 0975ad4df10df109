import { fork, type ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';
import type { EncodeReply, EncodeRequest, EncodedFrame, EncoderSettings } from '../processes/protocol.ts';
import { FrameSchedule, type Demand } from './frame-schedule.ts';

const FIRST_RESTART_MS = 50;
const MAX_RESTART_MS = 5000;

const REPLY_TIMEOUT_MS = 15_000;

/** Turns JPEGs, as they come, into a video stream. It keeps an encoder process running until it is closed. */
export class ScreenEncoder {
  readonly schedule: FrameSchedule;
  /** Undefined from a crash until the restart. */
  #helper: Helper | undefined;
  /** The one frame that is being encoded. */
  #pending: { request: EncodeRequest; timeMs: number } | undefined;
  /** For whichever comes next: the restart, the deadline of the pending frame, or the next frame. */
  #timer: NodeJS.Timeout | undefined;
  #lastGood: string | undefined;
  #restartMs = FIRST_RESTART_MS;

  constructor(
    private readonly settings: EncoderSettings,
    demand: Demand,
    private readonly onFrame: (frame: EncodedFrame) => void,
    private readonly onError: (error: unknown) => void,
  ) {
    this.schedule = new FrameSchedule(1000 / settings.maxFps, demand);
    this.#spawn();
  }

  show(jpeg: string): void {
    this.schedule.show(jpeg, performance.now());
    this.#advance();
  }

  requestKeyFrame(): void {
    this.schedule.wantKeyFrame();
    this.#advance();
  }

  async close(): Promise<void> {
    const helper = this.#helper;
    this.#helper = this.#pending = undefined;
    clearTimeout(this.#timer);
    helper?.child.kill('SIGKILL');
    await helper?.ended;
  }

  #spawn(): void {
    const helper = (this.#helper = startHelper('encoder', this.settings));
    helper.child.on('message', (reply: EncodeReply) => this.#receive(reply));
    void helper.ended.then((reason) => this.#helper === helper && this.#restart(reason));
    this.schedule.resend();
    this.#advance();
  }

  #restart(reason: Error): void {
    this.#helper = this.#pending = undefined;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#spawn(), this.#restartMs);
    this.#restartMs = Math.min(2 * this.#restartMs, MAX_RESTART_MS);
    this.onError(reason);
  }

  #advance(): void {
    if (this.#pending || !this.#helper) return;
    const { child } = this.#helper;
    const now = performance.now();
    const wait = this.schedule.dueAt - now;
    clearTimeout(this.#timer);
    if (wait <= 0) {
      this.#pending = { request: this.schedule.take(now), timeMs: now };
      child.send(this.#pending.request);
      this.#timer = setTimeout(() => child.kill('SIGKILL'), REPLY_TIMEOUT_MS);
    } else if (wait < Infinity) this.#timer = setTimeout(() => this.#advance(), wait);
  }

  #receive(reply: EncodeReply): void {
    if (!this.#pending) return;
    const { request, timeMs } = this.#pending;
    try {
      if ('unreadable' in reply) {
        this.schedule.discard(request, this.#lastGood);
        throw new Error(`A screencast frame was skipped. ${reply.unreadable}`);
      }
      this.#lastGood = request.jpeg ?? this.#lastGood;
      this.#restartMs = FIRST_RESTART_MS;
      this.schedule.charge(reply.data.length, timeMs);
      this.onFrame({ ...reply, layer: reply.keyFrame ? 0 : request.layer, timeMs });
    } catch (error) {
      this.onError(error);
    }
    this.#pending = undefined;
    this.#advance();
  }
}

type Helper = { child: ChildProcess; ended: Promise<Error> };

const MAX_STDERR_CHARACTERS = 1000;

/** Forks a program that uses FFmpeg, so that a native crash is not the server's. `ended` resolves to why it exited. */
export function startHelper(name: 'encoder' | 'recorder', settings: object): Helper {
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
