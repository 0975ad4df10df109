import type { ScreencastSink } from '@wheelhouse/base';

/** Counts frames, which are too many for the event stream. */
export class FrameCounter {
  count = 0;
  readonly #counting = new WeakMap<ScreencastSink, ScreencastSink>();

  /** Always the same for one sink, so that it can be removed again. */
  around(sink: ScreencastSink): ScreencastSink {
    const counting: ScreencastSink =
      this.#counting.get(sink) ??
      ((frame) => {
        this.count++;
        return sink(frame);
      });
    this.#counting.set(sink, counting);
    return counting;
  }
}
