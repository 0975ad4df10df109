import type { ScreencastSink } from '@wheelhouse/base';
import type { EncodedFrame } from '../processes/protocol.ts';
import type { ScreenSource } from '../screen.ts';
import type { Demand } from './frame-schedule.ts';
import { ScreenEncoder } from './screen-encoder.ts';
import type { FeedSettings } from './video-options.ts';

interface Taker {
  demand: Demand;
  onFrame: (frame: EncodedFrame) => void;
  onError: (error: unknown) => void;
}

/** Every track and recording of one source, with the same settings, is fed by one of these. */
const feeds = new Map<string, ScreenFeed>();

/** One capture and one encode, for as long as anyone takes them. */
class ScreenFeed {
  readonly started: Promise<void>;
  readonly encoder: ScreenEncoder;
  readonly #takers = new Set<Taker>();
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
        for (const { onFrame } of this.#takers) onFrame(frame);
      },
      (error) => {
        for (const onError of new Set(Array.from(this.#takers, (taker) => taker.onError))) onError(error);
      },
    );
    this.started = Promise.resolve().then(() => source.start(this.#sink, { MaxFps: maxFps }));
    feeds.set(key, this);
  }

  add(taker: Taker): void {
    this.#takers.add(taker);
    this.adapt();
    if (this.#hasBegun) this.encoder.requestKeyFrame();
  }

  /** The stream suits whoever can take the most. */
  adapt(): void {
    const demands = Array.from(this.#takers, ({ demand }) => demand);
    this.encoder.adapt({
      bitrate: Math.max(...demands.map(({ bitrate }) => bitrate)),
      layered: demands.some(({ layered }) => layered),
    });
  }

  async remove(taker: Taker): Promise<void> {
    this.#takers.delete(taker);
    if (this.#takers.size > 0) return this.adapt();
    feeds.delete(this.key);
    const ending = this.encoder.close();
    // A source that failed to start has told those who waited for it, and has nothing to stop.
    const [start] = await Promise.allSettled([this.started]);
    if (start.status === 'fulfilled') await this.source.stop(this.#sink).catch(taker.onError);
    await ending;
  }
}

/** One taker's share of a source's encoded frames, until it is closed or the source ends. */
export class FeedTap {
  /** Rejects, once the tap has closed, if the source cannot be captured. */
  readonly started: Promise<void>;
  readonly closed: Promise<void>;
  readonly #feed: ScreenFeed;
  readonly #taker: Taker;
  #beginClosing: () => void = () => {};

  /** `onClosing` is called once, and no frame follows it. */
  constructor(source: ScreenSource, settings: FeedSettings, onFrame: Taker['onFrame'], onClosing: () => unknown) {
    const { codec, maxFps, maxBitrate, onError } = settings;
    const key = JSON.stringify([source.id, codec, maxFps, maxBitrate]);
    this.#feed = feeds.get(key) ?? new ScreenFeed(key, source, settings);
    this.#taker = { demand: { bitrate: maxBitrate, layered: false }, onFrame, onError };
    this.#feed.add(this.#taker);
    const closing = new Promise<void>((resolve) => (this.#beginClosing = resolve));
    const unsubscribe = source.onEnded?.(() => this.#beginClosing());
    this.closed = closing.then(async () => {
      unsubscribe?.();
      await Promise.all([this.#feed.remove(this.#taker), onClosing()]);
    });
    this.started = this.#feed.started.catch(async (error: unknown) => {
      await this.close();
      throw error;
    });
  }

  /** The bit rate at which the feed is encoded, which is above this tap's own if another's is. */
  get bitrate(): number {
    return this.#feed.encoder.demand.bitrate;
  }

  ask(demand: Partial<Demand>): void {
    Object.assign(this.#taker.demand, demand);
    this.#feed.adapt();
  }

  requestKeyFrame(): void {
    this.#feed.encoder.requestKeyFrame();
  }

  close(): Promise<void> {
    this.#beginClosing();
    return this.closed;
  }
}
