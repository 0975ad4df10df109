import type { Consumer, Router } from 'mediasoup/types';
import { RateAdapter } from '../adapting/rate-adapter.ts';
import type { FeedTap } from '../encoding/screen-feed.ts';
import { installedSettings, type VideoSettings } from '../encoding/video-options.ts';
import { produceScreen } from '../publishing/publish-screen.ts';
import { RtpStream } from '../rtp/rtp-stream.ts';
import type { ScreenSource } from '../screen.ts';

interface Published {
  producerId: string;
  tap: FeedTap;
  adapter: RateAdapter;
}

/** One viewer's hold on a screen. */
export interface Seat {
  producerId: string;
  adaptTo(consumer: Consumer, onTooSlow: () => void): void;
  /** Call it once. */
  release(): Promise<void>;
}

/** The screens on one router. Each is published once, for as long as anyone holds it. */
export class SharedScreens {
  readonly #screens = new Map<string, { published: Promise<Published>; holders: number }>();

  constructor(
    private readonly router: Router,
    private readonly video: VideoSettings,
  ) {}

  async hold(source: ScreenSource): Promise<Seat> {
    const screen = this.#screens.get(source.id) ?? { published: this.#publish(source), holders: 0 };
    this.#screens.set(source.id, screen);
    screen.holders++;
    const { producerId, tap, adapter } = await screen.published.catch((error: unknown) => {
      this.#screens.delete(source.id);
      throw error;
    });
    const release = async () => {
      if (--screen.holders > 0) return;
      this.#screens.delete(source.id);
      await tap.close();
    };
    return { producerId, adaptTo: (consumer, onTooSlow) => adapter.add(consumer, onTooSlow), release };
  }

  async #publish(source: ScreenSource): Promise<Published> {
    const settings = await installedSettings(this.video);
    const hasLayers = settings.codec === 'VP8';
    const { producer, track } = await produceScreen(
      this.router,
      source,
      new RtpStream(settings.codec, hasLayers),
      settings,
    );
    return {
      producerId: producer.id,
      tap: track.tap,
      adapter: new RateAdapter(track.tap, settings.maxBitrate, hasLayers),
    };
  }
}
