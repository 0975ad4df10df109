import {
  WheelhouseError,
  messageOf,
  parseOperationInput,
  type MediaOperationName,
  type OperationInput,
  type OperationOutput,
  type ScreencastSink,
} from '@wheelhouse/base';
import type { ScreenSource, ScreenViewer, VideoOptions } from '@wheelhouse/media';
import PQueue from 'p-queue';

/** How long a link that could not carry the track is left on the socket's frames. */
const TOO_SLOW_FOR_MS = 60_000;

/** What the gateway needs of a `MediaServer`. */
export interface ViewerSource {
  readonly video?: VideoOptions;
  openViewer(source: ScreenSource): Promise<ScreenViewer>;
}

/** `mayBeSlow` is set until the link has shown that it is quick. */
type SendFrame = (jpeg: Buffer, mayBeSlow: boolean) => void;

type MediaHandlers = {
  [Name in MediaOperationName]: (
    input: OperationInput<Name>,
    screen: () => ScreenSource,
  ) => Promise<OperationOutput<Name>>;
};

/** One socket's view of the screen, over WebRTC or as frames. Its steps run in order, so it never holds two transports. */
export class MediaSignalling {
  readonly #steps = new PQueue({ concurrency: 1 });
  /** A queue of its own, since the first viewer may wait minutes for mediasoup to be installed. */
  readonly #frameSteps = new PQueue({ concurrency: 1 });
  #viewer: ScreenViewer | undefined;
  #frames: FrameSender | undefined;
  #tooSlowUntil = 0;
  #closed = false;

  constructor(
    private readonly server: ViewerSource | undefined,
    private readonly sendFrame: SendFrame,
    private readonly onLost: () => void,
  ) {}

  call<Name extends MediaOperationName>(name: Name, input: unknown, screen: () => ScreenSource) {
    return this.#handlers[name](parseOperationInput(name, input), screen);
  }

  readonly #handlers: MediaHandlers = {
    openMedia: (_input, screen) => this.#open(screen()),
    consumeMedia: ({ RtpCapabilities }) =>
      this.#withViewer(async (viewer) => ({ Consumer: { ...(await viewer.consume(RtpCapabilities)) } })),
    connectMedia: ({ DtlsParameters }) =>
      this.#withViewer((viewer) => viewer.connect(DtlsParameters)).then(() => ({ Connected: true })),
    closeMedia: () => this.#steps.add(() => this.#release()).then(() => ({ Closed: true })),
    openFrames: (_input, screen) => this.#openFrames(screen()).then(() => ({ Opened: true })),
    acknowledgeFrame: async () => {
      this.#frames?.acknowledge();
      return { Acknowledged: true };
    },
    closeFrames: () => this.#frameSteps.add(() => this.#stopFrames()).then(() => ({ Closed: true })),
  };

  #open(source: ScreenSource): Promise<OperationOutput<'openMedia'>> {
    return this.#steps.add(async () => {
      if (!this.server) {
        throw new WheelhouseError(
          'unsupported',
          'This server has no WebRTC, so call openFrames. Run "wheelhouse doctor" on it to see why.',
        );
      }
      if (Date.now() < this.#tooSlowUntil) {
        throw new WheelhouseError('unavailable', 'This link is too slow for the video. Call openFrames, or try later.');
      }
      await this.#release();
      this.#requireOpen();
      const viewer = (this.#viewer = await this.server.openViewer(source));
      void viewer.closed.then(() => {
        if (this.#viewer !== viewer) return;
        this.#viewer = undefined;
        if (viewer.tooSlow) this.#tooSlowUntil = Date.now() + TOO_SLOW_FOR_MS;
        this.onLost();
      });
      return { RouterRtpCapabilities: { ...viewer.routerRtpCapabilities }, Transport: { ...viewer.transportOptions } };
    });
  }

  #openFrames(source: ScreenSource): Promise<void> {
    return this.#frameSteps.add(async () => {
      await this.#stopFrames();
      this.#requireOpen();
      this.#frames = new FrameSender(source, this.sendFrame);
      await this.#frames.start(this.server?.video?.maxFps);
    });
  }

  close(): Promise<unknown> {
    this.#closed = true;
    return this.#closeBoth();
  }

  /** The page has become private to this socket's person, or ceased to be, so the view must be opened anew. */
  async changeScreen(): Promise<void> {
    const watching = this.#viewer ?? this.#frames ?? this.#steps.pending + this.#frameSteps.pending > 0;
    const closing = this.#closeBoth();
    // Whatever the client opens in answer is queued after the closing.
    if (watching) this.onLost();
    await closing;
  }

  #closeBoth(): Promise<unknown> {
    return Promise.all([this.#steps.add(() => this.#release()), this.#frameSteps.add(() => this.#stopFrames())]);
  }

  #requireOpen(): void {
    if (this.#closed) throw new WheelhouseError('unavailable', 'This socket has closed.');
  }

  async #stopFrames(): Promise<void> {
    const frames = this.#frames;
    this.#frames = undefined;
    await frames?.stop();
  }

  #withViewer<T>(step: (viewer: ScreenViewer) => Promise<T>): Promise<T> {
    return this.#steps.add(async () => {
      if (!this.#viewer) throw new WheelhouseError('refused', 'This socket has no video open. Call openMedia first.');
      try {
        return await step(this.#viewer);
      } catch (error) {
        // mediasoup reports parameters that it cannot read as a TypeError.
        throw error instanceof TypeError
          ? new WheelhouseError('bad-input', `mediasoup refused that: ${messageOf(error)}`)
          : error;
      }
    });
  }

  async #release(): Promise<void> {
    const viewer = this.#viewer;
    this.#viewer = undefined;
    await viewer?.close();
  }
}

/** On a slower link, a second frame on its way would only hold up the socket's other messages. */
const QUICK_ROUND_TRIP_MS = 150;

/** Sends a screen as JPEGs, no faster than the viewer acknowledges them. Only the newest one waits. */
class FrameSender {
  /** When each frame that is not yet acknowledged was sent. */
  readonly #sentAt: number[] = [];
  #window = 1;
  #waiting: string | undefined;
  #stopped = false;

  constructor(
    private readonly source: ScreenSource,
    private readonly send: SendFrame,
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
    this.send(Buffer.from(this.#waiting, 'base64'), this.#window === 1);
    this.#waiting = undefined;
  }
}
