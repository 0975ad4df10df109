import { Pace } from '@wheelhouse/base';
import type { EncodeRequest } from '../processes/protocol.ts';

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
    // Whoever gets only layer 0 must still get a lone change at once, and the picture on which motion ends.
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
