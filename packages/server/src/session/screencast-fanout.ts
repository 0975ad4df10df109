import {
  DEFAULT_FPS,
  MAX_FPS,
  parseInput,
  type IRemoteBrowserDriverSession,
  type RemoteBrowserScreencastFrame,
  type ScreencastOptions,
  type ScreencastSink,
} from '@wheelhouse/base';
import PQueue from 'p-queue';
import { z } from 'zod';
import type { Privacy } from './privacy.ts';

const fpsSchema = z.number().min(1).max(MAX_FPS).default(DEFAULT_FPS);

interface Capture {
  fps: number;
  latest?: RemoteBrowserScreencastFrame;
  stale?: boolean;
}

/** Feeds one capture to any number of sinks, and captures nothing while there is none. */
export class ScreencastFanout {
  readonly #sinks = new Map<ScreencastSink, ScreencastOptions & { MaxFps: number }>();
  readonly #switches = new PQueue({ concurrency: 1 });
  /** The running capture. Frames from any earlier one are dropped. */
  #capture: Capture | undefined;

  constructor(
    private readonly browser: () => IRemoteBrowserDriverSession | undefined,
    private readonly privacy: Privacy,
    private readonly listener: { onFrame?: () => void; onError: (error: unknown) => void },
  ) {}

  async add(sink: ScreencastSink, options: ScreencastOptions = {}): Promise<void> {
    this.#sinks.set(sink, { ...options, MaxFps: parseInput(fpsSchema, options.MaxFps, 'MaxFps') });
    // A still page sends no more frames, so a late sink starts with the last one.
    if (this.#capture?.latest) void this.#feed(sink, options, this.#capture.latest);
    try {
      await this.#switch();
    } catch (error) {
      this.#sinks.delete(sink);
      throw error;
    }
  }

  /** Removes one sink, or all of them. */
  remove(sink?: ScreencastSink): Promise<void> {
    if (sink) this.#sinks.delete(sink);
    else this.#sinks.clear();
    return this.#switch();
  }

  /** Drops the running capture's frames, and starts afresh. */
  restart(): Promise<void> {
    if (this.#capture) Object.assign(this.#capture, { stale: true, latest: undefined });
    return this.#switch();
  }

  get #wantedFps(): number {
    return Math.max(0, ...Array.from(this.#sinks.values(), ({ MaxFps }) => MaxFps));
  }

  #switch(): Promise<void> {
    return this.#switches.add(async () => {
      if (this.#capture && (this.#capture.stale || this.#capture.fps !== this.#wantedFps)) {
        this.#capture.stale = true;
        this.#capture = undefined;
        await this.browser()?.StopScreencast();
      }
      if (!this.#capture && this.#sinks.size > 0) await this.#start();
    });
  }

  async #start(): Promise<void> {
    const capture: Capture = (this.#capture = { fps: this.#wantedFps });
    try {
      await this.browser()?.StartScreencast(
        (frame) => {
          if (capture.stale) return;
          capture.latest = frame;
          for (const [sink, options] of this.#sinks) void this.#feed(sink, options, frame);
        },
        { MaxFps: capture.fps },
      );
    } catch (error) {
      this.#capture = undefined;
      throw error;
    }
  }

  async #feed(
    sink: ScreencastSink,
    { ParticipantID }: ScreencastOptions,
    frame: RemoteBrowserScreencastFrame,
  ): Promise<void> {
    if (!this.privacy.viewFor(ParticipantID ? { ParticipantID } : 'others', this.privacy)) return;
    this.listener.onFrame?.();
    try {
      await sink(frame);
    } catch (error) {
      this.listener.onError(error);
    }
  }
}
