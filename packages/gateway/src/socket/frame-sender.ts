import type { ScreencastSink } from '@wheelhouse/base';
import type { ScreenSource } from '@wheelhouse/media';

/** On a slower link, a second frame on its way would only hold up the socket's other messages. */
const QUICK_ROUND_TRIP_MS = 150;

/** Sends a screen as JPEGs, no faster than the viewer acknowledges them. Only the newest one waits. */
export class FrameSender {
  /** When each frame that is not yet acknowledged was sent. */
  readonly #sentAt: number[] = [];
  #window = 1;
  #waiting: string | undefined;
  #stopped = false;

  constructor(
    private readonly source: ScreenSource,
    private readonly send: (jpeg: Buffer) => void,
  ) {}

  start(MaxFps: number | undefined): Promise<void> {
    return this.source.start(this.#sink, { MaxFps });
  }

  acknowledge(): void {
    const sentAt = this.#sentAt.shift();
    if (sentAt === undefined) return;
    this.#window = performance.now() - sentAt < QUICK_ROUND_TRIP_MS ? 2 : 1;
    this.#flush();
  }

  stop(): Promise<void> {
    this.#stopped = true;
    return this.source.stop(this.#sink);
  }

  readonly #sink: ScreencastSink = ({ DataBase64 }) => {
    this.#waiting = DataBase64;
    this.#flush();
  };

  #flush(): void {
    if (this.#stopped || this.#waiting === undefined || this.#sentAt.length >= this.#window) return;
    this.#sentAt.push(performance.now());
    this.send(Buffer.from(this.#waiting, 'base64'));
    this.#waiting = undefined;
  }
}
