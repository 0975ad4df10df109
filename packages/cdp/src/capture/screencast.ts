import {
  DEFAULT_FPS,
  Pace,
  ignore,
  type ScreencastOptions,
  type ScreencastSink,
  type Viewport,
} from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import type { Tab } from '../browser/tab.ts';
import type { Tabs } from '../browser/tabs.ts';
import type { Masks } from '../masking/masks.ts';

const JPEG = { format: 'jpeg', quality: 80 } as const;
const STILL_AFTER_MS = 70;
/** A tab that is between two pages gives no frame, so it is asked again. */
const RETRY_MS = { first: 250, slowest: 2000 };
/** For about this long after a new tab or a new viewport, frames may have the window's size instead. */
const RESIZING_MS = 400;

/** Looks for the JPEG's own frame header, since a frame's metadata gives the size that it should have had. */
function hasSize(base64: string, { Width, Height }: Viewport): boolean {
  const header = Buffer.of(0xff, 0xc0, 0, 17, 8, Height >> 8, Height, Width >> 8, Width);
  return Buffer.from(base64.slice(0, 4096), 'base64').includes(header);
}

/** Captures whichever tab is active, until it is stopped. */
export class Screencast {
  readonly #frameGapMs: number;
  readonly #pace = new Pace(0);
  readonly #heldAcks = new Set<NodeJS.Timeout>();
  #tab: Tab | undefined;
  #refreshTimer: NodeJS.Timeout | undefined;
  /** No frame has come since capture was last started. */
  #starting = false;
  /** Set while capture is off because masks are being drawn. */
  #pause: { navigations: number } | undefined;
  #resized: { viewport: Viewport; at: number } | undefined;
  #last: string | undefined;
  #sequence = 0;

  constructor(
    private readonly tabs: Tabs,
    private readonly masks: Masks,
    private readonly sink: ScreencastSink,
    { MaxFps = DEFAULT_FPS }: ScreencastOptions = {},
  ) {
    this.#frameGapMs = 1000 / MaxFps;
    this.followActiveTab();
  }

  followActiveTab(): void {
    const tab = this.tabs.active;
    if (tab === this.#tab) {
      // The screenshot that a pause waits for may have gone with its document.
      if (this.#pause && this.#pause.navigations !== tab.navigations) void this.#pauseForMasks(tab);
      return;
    }

    this.stop();
    this.#tab = tab;
    this.#resized = undefined;
    tab.session.on('Page.screencastFrame', this.#onFrame);
    this.masks.onUnpainted = () => void (this.#pause ?? this.#pauseForMasks(tab));
    this.masks.awaitRepaint(tab);
    if (!this.#pause) this.#start(RETRY_MS.first);
  }

  stop(): void {
    this.masks.onUnpainted = this.#pause = undefined;
    this.#halt();

    this.#tab?.session.off('Page.screencastFrame', this.#onFrame);
    this.#tab = undefined;
  }

  #start(retryMs: number): void {
    this.#starting = true;
    this.#tab?.session.send('Page.startScreencast', JPEG).catch(ignore);
    this.#refreshIn(retryMs, Math.min(2 * retryMs, RETRY_MS.slowest));
  }

  /** A frame does not say which drawing it shows, so only a capture that begins after the masks' is safe. */
  async #pauseForMasks(tab: Tab): Promise<void> {
    const pause = (this.#pause = { navigations: tab.navigations });
    this.#halt();
    await this.masks.screenshot(tab, { format: 'jpeg', quality: 0 }).catch(ignore);

    if (this.#pause !== pause) return;
    this.#pause = undefined;
    this.#start(RETRY_MS.first);
  }

  #halt(): void {
    for (const timer of [...this.#heldAcks, this.#refreshTimer]) clearTimeout(timer);
    this.#heldAcks.clear();
    this.#tab?.session.send('Page.stopScreencast').catch(ignore);
  }

  /**
   * Chrome drops frames without resending them, often the last of a burst, but a new capture begins with the present
   * one. A screenshot would do too, except that it undoes a change of viewport that is made while it runs.
   */
  #refreshIn(ms: number, retryMs = RETRY_MS.first): void {
    clearTimeout(this.#refreshTimer);
    this.#refreshTimer = setTimeout(() => {
      this.#halt();
      this.#start(retryMs);
    }, ms);
  }

  readonly #onFrame = ({ data, metadata, sessionId }: Protocol.Page.ScreencastFrameEvent): void => {
    if (this.#pause) return;
    const now = performance.now();
    const confirmsLast = this.#starting && data === this.#last;
    this.#starting = false;
    this.#acknowledge(sessionId, now);
    const { viewport } = this.tabs;
    if (this.#resized?.viewport !== viewport) this.#resized = { viewport, at: now };
    const isResizing = now < this.#resized.at + RESIZING_MS && !hasSize(data, viewport);
    const isPassing = isResizing || this.masks.isBehind(this.tabs.active, (metadata.timestamp ?? Infinity) * 1000);
    if (confirmsLast && !isPassing) clearTimeout(this.#refreshTimer);
    else this.#refreshIn(STILL_AFTER_MS + this.#frameGapMs);
    if (isPassing || data === this.#last) return;
    this.#last = data;
    this.sink({ DataBase64: data, ...viewport, SequenceNumber: ++this.#sequence, TimestampMs: Date.now() });
  };

  /**
   * Chrome compresses no more while three frames await acknowledgement, so evenly spaced ones cap the rate, and a
   * click on a quiet page still shows at once. `everyNthFrame` would drop every other such click.
   */
  #acknowledge(sessionId: number, now: number): void {
    const timer = setTimeout(() => {
      this.#heldAcks.delete(timer);
      this.#tab?.session.send('Page.screencastFrameAck', { sessionId }).catch(ignore);
    }, this.#pace.leadMs(now));
    this.#heldAcks.add(timer);
    this.#pace.spend(this.#frameGapMs, now);
  }
}
