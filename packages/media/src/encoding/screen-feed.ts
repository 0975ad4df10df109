import { DEFAULT_FPS, MAX_FPS, ignore, parseInput, type ScreencastSink } from '@wheelhouse/base';
import { ensureMediaPackages } from '@wheelhouse/setup';
import { z } from 'zod';
import type { EncodedFrame } from '../processes/protocol.ts';
import type { ScreenShare, ScreenSource, VideoOptions } from '../screen.ts';
import { ScreenEncoder, type Demand } from './screen-encoder.ts';

const videoSchema = z.object({
  codec: z.enum(['VP8', 'H264']).default('VP8'),
  maxFps: z.int().min(1).max(MAX_FPS).default(DEFAULT_FPS),
  maxBitrate: z.int().min(100_000).max(50_000_000).default(4_000_000),
});

export type VideoSettings = z.infer<typeof videoSchema> & { onError: (error: unknown) => void };

export function videoSettings({ codec, maxFps, maxBitrate, onError }: VideoOptions): VideoSettings {
  const parsed = parseInput(videoSchema, { codec, maxFps, maxBitrate }, 'video options');
  return { ...parsed, onError: onError ?? ((error) => process.emitWarning(String(error))) };
}

export type FeedSettings = VideoSettings & { packages: string };

/** Installs the encoder if need be. */
export async function installedSettings(options: VideoOptions): Promise<FeedSettings> {
  return { ...videoSettings(options), packages: await ensureMediaPackages() };
}

/** Every track and recording of one source, with the same settings, is fed by one of these. */
const feeds = new Map<string, ScreenFeed>();

/** One capture and one encode, for as long as it has a subscriber. */
class ScreenFeed {
  readonly started: Promise<void>;
  readonly encoder: ScreenEncoder;
  readonly #subscribers = new Set<FeedSubscription>();
  readonly #sink: ScreencastSink = (frame) => this.encoder.show(frame.DataBase64);
  #hasBegun = false;

  constructor(
    private readonly key: string,
    private readonly source: ScreenSource,
    { packages, codec, maxFps, maxBitrate }: FeedSettings,
  ) {
    this.encoder = new ScreenEncoder(
      { packages, codec, maxFps },
      { bitrate: maxBitrate, layered: false },
      (frame) => {
        this.#hasBegun = true;
        for (const { onFrame } of this.#subscribers) onFrame(frame);
      },
      (error) => {
        for (const onError of new Set(Array.from(this.#subscribers, ({ settings }) => settings.onError)))
          onError(error);
      },
    );
    this.started = Promise.resolve().then(() => source.start(this.#sink, { MaxFps: maxFps }));
    feeds.set(key, this);
  }

  add(subscriber: FeedSubscription): void {
    this.#subscribers.add(subscriber);
    this.adapt();
    if (this.#hasBegun) this.encoder.requestKeyFrame();
  }

  /** Encodes for the subscriber with the highest bit rate. */
  adapt(): void {
    const demands = Array.from(this.#subscribers, ({ demand }) => demand);
    this.encoder.schedule.demand = {
      bitrate: Math.max(...demands.map(({ bitrate }) => bitrate)),
      layered: demands.some(({ layered }) => layered),
    };
  }

  async remove(subscriber: FeedSubscription): Promise<void> {
    this.#subscribers.delete(subscriber);
    if (this.#subscribers.size > 0) return this.adapt();
    feeds.delete(this.key);
    const ending = this.encoder.close();
    // A source that failed to start has told those who waited for it, and has nothing to stop.
    const [start] = await Promise.allSettled([this.started]);
    if (start.status === 'fulfilled') await this.source.stop(this.#sink).catch(subscriber.settings.onError);
    await ending;
  }
}

/** A subscription to a source's encoded frames, until it is closed or the source ends. */
export class FeedSubscription {
  /** Rejects, once the subscription has closed, if the source cannot be captured. */
  readonly started: Promise<void>;
  readonly closed: Promise<void>;
  readonly demand: Demand;
  readonly #feed: ScreenFeed;
  #beginClosing: () => void = ignore;

  /** `onClosing` is called once, and no frame follows it. */
  constructor(
    source: ScreenSource,
    readonly settings: FeedSettings,
    readonly onFrame: (frame: EncodedFrame) => void,
    onClosing: () => unknown,
  ) {
    const { codec, maxFps, maxBitrate } = settings;
    const key = JSON.stringify([source.id, codec, maxFps, maxBitrate]);
    this.#feed = feeds.get(key) ?? new ScreenFeed(key, source, settings);
    this.demand = { bitrate: maxBitrate, layered: false };
    this.#feed.add(this);
    const closing = new Promise<void>((resolve) => (this.#beginClosing = resolve));
    const unsubscribe = source.onEnded?.(() => this.#beginClosing());
    this.closed = closing.then(async () => {
      unsubscribe?.();
      await Promise.all([this.#feed.remove(this), onClosing()]);
    });
    this.started = this.#feed.started.catch(async (error: unknown) => {
      await this.close();
      throw error;
    });
  }

  /** The bit rate at which the feed is encoded, which is above what this subscriber asked for if another asked for more. */
  get bitrate(): number {
    return this.#feed.encoder.schedule.demand.bitrate;
  }

  ask(demand: Partial<Demand>): void {
    Object.assign(this.demand, demand);
    this.#feed.adapt();
  }

  requestKeyFrame(): void {
    this.#feed.encoder.requestKeyFrame();
  }

  close(): Promise<void> {
    this.#beginClosing();
    return this.closed;
  }

  /** All that a host is given of it. */
  get share(): ScreenShare {
    return { closed: this.closed, close: () => this.close() };
  }
}
