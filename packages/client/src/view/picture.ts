import {
  TIMED_OUT,
  WheelhouseError,
  childController,
  ignore,
  plainWordsOf,
  unlessAborted,
  within,
} from '@wheelhouse/base';
import type { types } from 'mediasoup-client';
import pRetry from 'p-retry';
import type { SessionConnection } from '../session/session-connection.ts';
import { watchdog } from '../watchdog.ts';

const STARTING = 'Starting the video…';
const FROZEN = 'The picture has stopped. Waiting for it to catch up…';

/** A session's live picture, over whichever path works. */
export class Picture {
  /** How the picture arrives, while it does. */
  path: PicturePath | undefined;
  /** What to say while there is no picture; otherwise empty. */
  status = '';
  readonly surface = new ScreenSurface();

  constructor(private readonly onChange: () => void) {}

  /** Shows the session until `signal` aborts, and starts again whenever the video is lost. */
  watch(connection: SessionConnection, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#report(undefined, STARTING);
    this.surface.keepStreaming(signal);
    const listener: ReceiverListener = {
      shown: (path) => this.#report(path, ''),
      frozen: () => this.#report(undefined, FROZEN),
      refused: (reason) => this.#report(undefined, reason),
      ended: () => {
        receiver.close();
        this.#report(undefined, STARTING);
        receiver = new PictureReceiver(connection, this.surface, listener);
      },
    };
    let receiver = new PictureReceiver(connection, this.surface, listener);
    const unsubscribe = connection.on('media-closed', () => listener.ended());
    const stop = () => {
      unsubscribe();
      receiver.close();
      this.#report(undefined, '');
    };
    signal.addEventListener('abort', stop, { once: true });
  }

  #report(path: PicturePath | undefined, status: string): void {
    if (path === this.path && status === this.status) return;
    this.path = path;
    this.status = status;
    this.onChange();
  }
}

/** A canvas's track carries only what is drawn after someone attaches to it, so a still picture is drawn again. */
const REDRAW_MS = 250;
const FILL = { position: 'absolute', inset: '0', width: '100%', height: '100%', objectFit: 'contain' };

/** Where the picture is shown: a video for the track, under a canvas for single frames. */
class ScreenSurface {
  /** Fills its parent, and shows the page letterboxed. */
  readonly element = document.createElement('div');
  readonly #video = document.createElement('video');
  readonly #canvas = document.createElement('canvas');
  #playing = false;
  #stream: MediaStream | undefined;

  constructor() {
    // Muted, so that browsers play it without a click.
    Object.assign(this.#video, { muted: true, playsInline: true, disablePictureInPicture: true });
    Object.assign(this.element.style, { position: 'relative', width: '100%', height: '100%' });
    for (const layer of [this.#video, this.#canvas]) Object.assign(layer.style, FILL, { pointerEvents: 'none' });
    this.element.append(this.#video, this.#canvas);
  }

  /**
   * Its one track is taken from the canvas, and so stays the same across reconnections and paths: a meeting that has
   * published a track cannot follow its replacement. The first read starts the copying that feeds it.
   */
  get stream(): MediaStream {
    if (this.#stream) return this.#stream;
    this.#canvas.getContext('2d');
    this.#stream = this.#canvas.captureStream();
    for (const track of this.#stream.getTracks()) track.contentHint = 'text';
    this.#copyEachFrame();
    return this.#stream;
  }

  /** Keeps `stream` fed until `signal` aborts. */
  keepStreaming(signal: AbortSignal): void {
    const timer = setInterval(() => this.#stream && this.#redraw(), REDRAW_MS);
    signal.addEventListener('abort', () => clearInterval(timer), { once: true });
  }

  /** Calls `onPlaying` when the track's first frame has taken the canvas's place. */
  play(track: MediaStreamTrack, onPlaying: () => void, signal: AbortSignal): void {
    const reveal = () => {
      this.#setPlaying(true);
      onPlaying();
    };
    this.#video.addEventListener('playing', reveal, { once: true, signal });
    this.#video.srcObject = new MediaStream([track]);
    // Autoplay would pause while the element is out of view. If this is refused, the socket's frames go on.
    this.#video.play().catch(ignore);
  }

  /** The last picture stays. */
  stopPlaying(): void {
    if (this.#playing) this.#redraw();
    this.#setPlaying(false);
    this.#video.srcObject = null;
  }

  draw(image: CanvasImageSource, width: number, height: number): void {
    const canvas = this.#canvas;
    if (width === 0) return;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext('2d')?.drawImage(image, 0, 0);
  }

  #setPlaying(playing: boolean): void {
    this.#playing = playing;
    this.#canvas.style.visibility = playing ? 'hidden' : '';
  }

  #redraw(): void {
    if (this.#playing) this.draw(this.#video, this.#video.videoWidth, this.#video.videoHeight);
    else this.draw(this.#canvas, this.#canvas.width, this.#canvas.height);
  }

  #copyEachFrame(): void {
    this.#redraw();
    this.#video.requestVideoFrameCallback(() => this.#copyEachFrame());
  }
}

/** After one JPEG, the socket's frames pause for this long, so that they do not slow WebRTC's start. */
const HEAD_START_MS = 1000;
const BACKOFF = { retries: Infinity, minTimeout: 2000, maxTimeout: 120_000 };

export type PicturePath = 'webrtc' | 'websocket';

interface ReceiverListener {
  /** There is a picture. Its path is unknown while it is the still that comes first. */
  shown(path: PicturePath | undefined): void;
  /** Packets arrive, but too few to make a frame. */
  frozen(): void;
  /** The server will send no picture. */
  refused(reason: string): void;
  /** The track was lost. Another receiver should take this one's place. */
  ended(): void;
}

/** Opens both paths at once. The socket's frames show until the track plays, and for as long as it does not. */
class PictureReceiver {
  readonly #lifetime = new AbortController();
  readonly #frames = new AbortController();
  readonly #headStart: Promise<unknown>;
  #endHeadStart: () => void = ignore;
  #flowing = false;

  constructor(
    private readonly connection: SessionConnection,
    private readonly surface: ScreenSurface,
    private readonly listener: ReceiverListener,
  ) {
    const { signal } = this.#lifetime;
    const ended = new Promise<void>((resolve) => (this.#endHeadStart = resolve));
    this.#headStart = within(ended, HEAD_START_MS, signal).catch(ignore);
    receiveFrames(connection, (image) => this.#showFrame(image), this.#frames.signal).catch((error: unknown) => {
      if (!this.#frames.signal.aborted) listener.refused(plainWordsOf(error));
    });
    pRetry(() => receiveWebRtc(connection, (consumer, lose) => this.#play(consumer, lose), signal), {
      ...BACKOFF,
      signal,
      onFailedAttempt: () => this.#fallBack(),
      shouldRetry: ({ error }) => !isFinal(error),
    }).catch(ignore);
  }

  close(): void {
    this.surface.stopPlaying();
    this.#frames.abort();
    this.#lifetime.abort();
    this.connection.call('closeMedia').catch(ignore);
  }

  #play(consumer: types.Consumer, lose: () => void): void {
    const playing = childController(this.#lifetime.signal);
    consumer.on('transportclose', () => playing.abort());
    const shown = () => this.listener.shown('webrtc');
    const onPlaying = () => {
      this.#frames.abort();
      shown();
      watchTrack(consumer, { moving: shown, frozen: () => this.listener.frozen(), silent: lose }, playing.signal);
    };
    this.surface.play(consumer.track, onPlaying, playing.signal);
  }

  async #showFrame(image: ImageBitmap): Promise<void> {
    this.surface.draw(image, image.width, image.height);
    image.close();
    if (!this.#flowing) this.listener.shown(undefined);
    await this.#headStart;
    this.#flowing = true;
    if (!this.#frames.signal.aborted) this.listener.shown('websocket');
  }

  /** WebRTC has failed. If the track had been playing, the socket's frames have been closed too. */
  #fallBack(): void {
    if (this.#lifetime.signal.aborted) return;
    if (this.#frames.signal.aborted) return this.listener.ended();
    this.surface.stopPlaying();
    this.connection.call('closeMedia').catch(ignore);
    this.#endHeadStart();
  }
}

const STATS_MS = 250;

/** Even a still page has a frame each second on its track, and a browser takes many seconds to miss them itself. */
function watchTrack(
  consumer: types.Consumer,
  { moving, frozen, silent }: Record<'moving' | 'frozen' | 'silent', () => void>,
  signal: AbortSignal,
): void {
  const [gotPacket, gotFrame] = [watchdog(silent, signal), watchdog(frozen, signal)];
  let before: RTCInboundRtpStreamStats | undefined;
  async function check(): Promise<void> {
    const reports = [...(await consumer.getStats()).values()] as RTCInboundRtpStreamStats[];
    const now = reports.find(({ type }) => type === 'inbound-rtp');
    if (signal.aborted) return;
    if (now?.packetsReceived !== before?.packetsReceived) gotPacket();
    if (now?.framesDecoded !== before?.framesDecoded) {
      gotFrame();
      moving();
    }
    before = now;
  }
  const timer = setInterval(() => void check().catch(ignore), STATS_MS);
  signal.addEventListener('abort', () => clearInterval(timer), { once: true });
}

/** The server has no WebRTC, or this browser has none. */
function isFinal(error: unknown): boolean {
  return error instanceof WheelhouseError ? error.Code === 'unsupported' : !('RTCPeerConnection' in globalThis);
}

/**
 * Receives the screen as JPEGs over the socket until `signal` aborts. The server sends the next only once `show` has
 * resolved for an earlier one. Rejects if the server will not send any.
 */
async function receiveFrames(
  connection: SessionConnection,
  show: (image: ImageBitmap) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  let decoded = Promise.resolve();
  const unsubscribe = connection.on('media-data', (jpeg) => {
    // In order, since a later frame can be quicker to decode.
    decoded = decoded
      .then(() => createImageBitmap(new Blob([jpeg], { type: 'image/jpeg' })))
      .then((image) => (signal.aborted ? image.close() : show(image)))
      .catch(ignore)
      .then(() => void (signal.aborted || connection.call('acknowledgeFrame').catch(ignore)));
  });
  const stop = () => {
    unsubscribe();
    connection.call('closeFrames').catch(ignore);
  };
  signal.addEventListener('abort', stop, { once: true });
  await connection.call('openFrames');
}

/** A browser takes up to half a minute to give up, and with no candidate to try it never does. */
const CONNECT_TIMEOUT_MS = 10_000;

/** Receives the screen track. Rejects when it is lost or cannot get through, or on `lose` or `signal`. */
async function receiveWebRtc(
  connection: SessionConnection,
  show: (consumer: types.Consumer, lose: () => void) => void,
  signal: AbortSignal,
): Promise<void> {
  const options = { Signal: signal };
  const [{ Device, detectDeviceAsync }, offer] = await Promise.all([
    import('mediasoup-client'),
    connection.call('openMedia', {}, options),
  ]);
  // It does not recognise every browser that is built on Chromium, such as a headless one on a page without TLS.
  const device = await Device.factory({ handlerName: (await detectDeviceAsync()) ?? 'Chrome111' });
  await device.load({ routerRtpCapabilities: offer.RouterRtpCapabilities });
  signal.throwIfAborted();
  const transport = device.createRecvTransport(offer.Transport as unknown as types.TransportOptions);
  const reaches = (...states: types.ConnectionState[]) =>
    new Promise<void>((resolve) =>
      transport.on('connectionstatechange', (state) => states.includes(state) && resolve()),
    );
  let lose: () => void = ignore;
  const connected = reaches('connected');
  const lost = Promise.race([reaches('failed', 'disconnected'), new Promise<void>((resolve) => (lose = resolve))]);
  transport.on('connect', ({ dtlsParameters }, done, failed) => {
    connection.call('connectMedia', { DtlsParameters: dtlsParameters }, options).then(() => done(), failed);
  });
  async function consume(): Promise<void> {
    const { Consumer } = await connection.call('consumeMedia', { RtpCapabilities: device.rtpCapabilities }, options);
    const consumer = await transport.consume(Consumer as unknown as types.ConsumerOptions);
    // A person driving the page wants each frame at once, more than evenly paced ones.
    if (consumer.rtpReceiver) consumer.rtpReceiver.jitterBufferTarget = 0;
    if (!signal.aborted) show(consumer, lose);
    await connected;
  }
  try {
    const started = await within(Promise.race([consume(), lost]), CONNECT_TIMEOUT_MS, signal);
    if (started !== TIMED_OUT) await unlessAborted(signal, () => lost);
    throw new WheelhouseError('unavailable', "WebRTC cannot reach the server's media port.");
  } finally {
    transport.close();
  }
}
