import type { EncodedFrame, EncoderSettings } from '../processes/protocol.ts';
import { EncoderChild } from './encoder-child.ts';
import { FrameSchedule, type Demand } from './frame-schedule.ts';

const FIRST_RESTART_MS = 50;
const SLOWEST_RESTART_MS = 5000;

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
      this.#restartMs = Math.min(2 * this.#restartMs, SLOWEST_RESTART_MS);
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
