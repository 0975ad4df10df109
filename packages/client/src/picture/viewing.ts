import { WheelhouseError, messageOf } from '@wheelhouse/base';
import type { SessionConnection } from '../socket/session-connection.ts';
import { ignore, receiveFrames } from './receive-frames.ts';
import { receiveWebRtc } from './receive-webrtc.ts';
import type { ScreenSurface } from './screen-surface.ts';

/** How long WebRTC has the link to itself, behind one still, before the socket's frames start to flow. */
const HEAD_START_MS = 1000;
const FIRST_RETRY_MS = 2000;
const SLOWEST_RETRY_MS = 120_000;

export type PicturePath = 'webrtc' | 'websocket';

export interface ViewingListener {
  /** There is a picture. Its path is unknown while it is the still that comes first. */
  shown(path: PicturePath | undefined): void;
  /** There will be none. */
  refused(reason: string): void;
  /** The track was lost. Another viewing should take its place. */
  ended(): void;
}

/** Opens both paths at once. The socket's frames show until the track plays, and for as long as it does not. */
export class Viewing {
  readonly #lifetime = new AbortController();
  readonly #frames = new AbortController();
  readonly #headStart: Promise<void>;
  #endHeadStart: () => void = ignore;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #retryMs = FIRST_RETRY_MS;
  #flowing = false;

  constructor(
    private readonly connection: SessionConnection,
    private readonly surface: ScreenSurface,
    private readonly listener: ViewingListener,
  ) {
    this.#headStart = new Promise((resolve) => (this.#endHeadStart = resolve));
    this.#timer = setTimeout(this.#endHeadStart, HEAD_START_MS);
    receiveFrames(connection, (image) => this.#showFrame(image), this.#frames.signal).catch((error: unknown) => {
      if (!this.#frames.signal.aborted) listener.refused(messageOf(error));
    });
    void this.#tryWebRtc();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.surface.stopPlaying();
    this.#frames.abort();
    this.#lifetime.abort();
    this.connection.call('closeMedia').catch(ignore);
  }

  async #showFrame(image: ImageBitmap): Promise<void> {
    this.surface.draw(image, image.width, image.height);
    image.close();
    if (!this.#flowing) this.listener.shown(undefined);
    await this.#headStart;
    this.#flowing = true;
    if (!this.#frames.signal.aborted) this.listener.shown('websocket');
  }

  async #tryWebRtc(): Promise<void> {
    const { signal } = this.#lifetime;
    const onPlaying = () => {
      this.#frames.abort();
      this.listener.shown('webrtc');
    };
    try {
      await receiveWebRtc(this.connection, (track) => this.surface.play(track, onPlaying, signal), signal);
    } catch (error) {
      if (signal.aborted) return;
      if (this.#frames.signal.aborted) return this.listener.ended();
      this.surface.stopPlaying();
      this.connection.call('closeMedia').catch(ignore);
      this.#endHeadStart();
      clearTimeout(this.#timer);
      if (isFinal(error)) return;
      this.#timer = setTimeout(() => void this.#tryWebRtc(), this.#retryMs);
      this.#retryMs = Math.min(2 * this.#retryMs, SLOWEST_RETRY_MS);
    }
  }
}

/** The server has no WebRTC, or this browser has none. */
function isFinal(error: unknown): boolean {
  return error instanceof WheelhouseError ? error.Code === 'unsupported' : !('RTCPeerConnection' in globalThis);
}
