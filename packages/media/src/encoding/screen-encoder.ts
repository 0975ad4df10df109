import { fork, type ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';
import { Pace } from '@wheelhouse/base';
import type { EncodeReply, EncodeRequest, EncodedFrame, EncoderSettings } from '../processes/protocol.ts';

/** However many viewers ask, key frames, which are large, are at least this far apart. */
export const KEY_FRAME_GAP_MS = 250;
const STILL_AFTER_MS = 120;
/**
 * A new picture's quantizer. In lasting motion a finer one spends half of its bits on the JPEGs' own noise, and text is
 * legible without them. Either rises to the coarsest as the bit rate is used up.
 */
const QUANTIZER = { change: 42, motion: 54, coarsest: 63 };
/** Motion this cheap is a spinner or a ticker. The page around it is never still, so it is sharpened as it goes. */
const SMALL_MOTION = { bytes: 1200, step: 6, finest: 18 };
/** So many pictures in a row, each before the last was still, are motion. */
const MOTION_AFTER_FRAMES = 3;
/** A still picture is encoded again at each of these, in steps so that a click need not wait behind one huge frame. */
const SHARPENING = [26, 12] as const;
/** How far the stream may run ahead of its bit rate before frames are left out. */
const BURST_MS = 200;
/**
 * A still picture is repeated, in a few bytes: soon, to reveal a lost last packet, and then often enough that no
 * browser asks for a key frame, as they do after 3 s of silence.
 */
const REPEAT_GAPS_MS = [100, 100, 200, 400];
const HEARTBEAT_MS = 1000;
const LAYER_PATTERN = [0, 2, 1, 2];

/** What a stream's receivers can handle. */
export interface Demand {
  bitrate: number;
  /** Temporal layers make scrolling cost about three times the bits, so they are used only while someone needs them. */
  layered: boolean;
}

/** Decides what to encode next, how and when. It holds one picture, the newest, so no backlog can build. */
export class FrameSchedule {
  readonly #frames: Pace;
  readonly #bits = new Pace(BURST_MS);
  #jpeg: string | undefined;
  #isNew = false;
  #keyFrameWanted = false;
  /** How many frames have been encoded since the last new picture or key frame. */
  #repeats = 0;
  /** How many have been encoded since the last of layer 0. */
  #sinceBase = 0;
  /** How many pictures have come since the last still one. */
  #changes = 0;
  #motionQuantizer = QUANTIZER.motion;
  #changedAt = -Infinity;
  #encodedAt = -Infinity;
  #keyFrameAt = -Infinity;

  constructor(
    private readonly frameGapMs: number,
    public demand: Demand,
  ) {
    // As much slack as the capture has, so that a source which keeps the rate is never held up here.
    this.#frames = new Pace(3 * frameGapMs);
  }

  show(jpeg: string, now: number): void {
    if (jpeg === this.#jpeg) return;
    this.#jpeg = jpeg;
    this.#isNew = true;
    this.#changes = now - this.#changedAt < STILL_AFTER_MS ? this.#changes + 1 : 1;
    this.#changedAt = now;
  }

  wantKeyFrame(): void {
    this.#keyFrameWanted = true;
  }

  /** For a new encoder, which has not seen the picture. */
  resend(): void {
    this.#isNew = true;
  }

  /** Falls back from a picture that could not be read, unless a newer one has come. */
  discard(failed: EncodeRequest, lastGood: string | undefined): void {
    if (this.#jpeg === failed.jpeg) this.#jpeg = lastGood;
    this.#isNew = true;
    this.#keyFrameWanted ||= failed.keyFrame;
  }

  /** When `take` should next be called; never, before the first picture. */
  get dueAt(): number {
    if (this.#jpeg === undefined) return Infinity;
    const wanted = Math.min(
      this.#isNew ? -Infinity : this.#repeatAt,
      this.#keyFrameWanted ? this.#keyFrameAt + KEY_FRAME_GAP_MS : Infinity,
    );
    return Math.max(wanted, this.#frames.allowedAt, this.#bits.allowedAt);
  }

  take(now: number): EncodeRequest {
    const keyFrame = this.#keyFrameWanted && now >= this.#keyFrameAt + KEY_FRAME_GAP_MS;
    if (keyFrame) {
      this.#keyFrameWanted = false;
      this.#keyFrameAt = now;
    }
    const isNew = this.#isNew;
    // A viewer who gets only layer 0 must still get a lone change at once, and the picture on which motion ends.
    const inMotion = isNew && !keyFrame && now - this.#encodedAt < STILL_AFTER_MS && this.demand.layered;
    this.#sinceBase = inMotion ? this.#sinceBase + 1 : 0;
    const layer = LAYER_PATTERN[this.#sinceBase % LAYER_PATTERN.length] ?? 0;
    const step = isNew ? 0 : keyFrame ? Math.min(this.#repeats, 1) : this.#repeats + 1;
    const quantizer = step === 0 ? this.#movingQuantizer(now) : (SHARPENING[step - 1] ?? SHARPENING[1]);
    this.#repeats = step;
    this.#isNew = false;
    this.#encodedAt = now;
    this.#frames.spend(this.frameGapMs, now);
    return { jpeg: isNew ? this.#jpeg : undefined, keyFrame, quantizer, layer };
  }

  /** Counts a frame against the bit rate. */
  charge(bytes: number, now: number): void {
    this.#bits.spend((8000 * bytes) / this.demand.bitrate, now);
    const isSmallMotion = this.#repeats === 0 && this.#changes >= MOTION_AFTER_FRAMES && bytes < SMALL_MOTION.bytes;
    this.#motionQuantizer = isSmallMotion
      ? Math.max(SMALL_MOTION.finest, this.#motionQuantizer - SMALL_MOTION.step)
      : QUANTIZER.motion;
  }

  get #repeatAt(): number {
    if (this.#repeats >= SHARPENING.length)
      return this.#encodedAt + (REPEAT_GAPS_MS[this.#repeats - SHARPENING.length] ?? HEARTBEAT_MS);
    return Math.max(this.#changedAt + STILL_AFTER_MS, this.#encodedAt + this.frameGapMs);
  }

  #movingQuantizer(now: number): number {
    const pressure = Math.min(1, this.#bits.leadMs(now) / BURST_MS);
    const finest = this.#changes >= MOTION_AFTER_FRAMES ? this.#motionQuantizer : QUANTIZER.change;
    return Math.round(finest + pressure * (QUANTIZER.coarsest - finest));
  }
}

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
