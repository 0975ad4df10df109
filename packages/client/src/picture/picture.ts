import type { SessionConnection } from '../socket/session-connection.ts';
import { ScreenSurface } from './screen-surface.ts';
import { Viewing, type PicturePath, type ViewingListener } from './viewing.ts';

export type { PicturePath };

const STARTING = 'Starting the video…';

/** A session's live picture, over whichever path works. */
export class Picture {
  /** How the picture arrives, while it does. */
  path: PicturePath | undefined;
  /** What to say while there is no picture; otherwise empty. */
  status = '';
  readonly #surface = new ScreenSurface();

  constructor(private readonly onChange: () => void) {}

  /** Fills its parent, and shows the page letterboxed. */
  get element(): HTMLElement {
    return this.#surface.element;
  }

  /** Its one track stays the same across reconnections and paths. The first read starts the copying that feeds it. */
  get stream(): MediaStream {
    return this.#surface.stream;
  }

  /** Shows the session until `signal` aborts, mending whatever breaks. */
  watch(connection: SessionConnection, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#report(undefined, STARTING);
    this.#surface.keepStreaming(signal);
    const listener: ViewingListener = {
      shown: (path) => this.#report(path, ''),
      refused: (reason) => this.#report(undefined, reason),
      ended: () => {
        viewing.close();
        this.#report(undefined, STARTING);
        viewing = new Viewing(connection, this.#surface, listener);
      },
    };
    let viewing = new Viewing(connection, this.#surface, listener);
    const unsubscribe = connection.on('media-closed', () => listener.ended());
    const stop = () => {
      unsubscribe();
      viewing.close();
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
