import { messageOf } from '@wheelhouse/base';
import { SessionClient } from '../http/session-client.ts';
import type { PicturePath } from '../picture/picture.ts';
import type { SessionConnection } from '../socket/session-connection.ts';
import { ViewSurface } from './view-surface.tsx';

/** A session's live picture, which takes the mouse and keyboard while its person holds the wheel. */
export interface WheelhouseView extends HTMLElement {
  /** Set it, or set the `link` attribute and the element connects by itself and then fires `connected`. */
  connection: SessionConnection | undefined;
  /** The picture as a stream, to record or to publish in a call. */
  readonly stream: MediaStream;
  /** How the picture arrives, while it does. The element fires `picture` when that changes. */
  readonly path: PicturePath | undefined;
}

declare global {
  interface HTMLElementTagNameMap {
    'wheelhouse-view': WheelhouseView;
  }
}

/** Registers `<wheelhouse-view>`. The class is made here because Node, which imports this too, has no elements. */
export function defineWheelhouseView(): void {
  if (customElements.get('wheelhouse-view')) return;

  class View extends HTMLElement implements WheelhouseView {
    static readonly observedAttributes = ['link'];
    readonly #surface = new ViewSurface(this);
    #connection: SessionConnection | undefined;
    /** The link for which the element has, or is making, a connection of its own. */
    #own: { link: string; connection?: SessionConnection } | undefined;

    get connection(): SessionConnection | undefined {
      return this.#connection;
    }

    set connection(connection: SessionConnection | undefined) {
      if (connection === this.#connection) return;
      this.#connection = connection;
      if (this.isConnected) this.#surface.show(connection);
    }

    get stream(): MediaStream {
      return this.#surface.picture.stream;
    }

    get path(): PicturePath | undefined {
      return this.#surface.picture.path;
    }

    connectedCallback(): void {
      this.#surface.show(this.#connection);
      this.#followLink();
    }

    disconnectedCallback(): void {
      this.#surface.show(undefined);
      this.#followLink();
    }

    attributeChangedCallback(): void {
      this.#followLink();
    }

    override focus(): void {
      this.#surface.focus();
    }

    #followLink(): void {
      const link = (this.isConnected && this.getAttribute('link')) || undefined;
      if (link === this.#own?.link) return;
      if (this.#own) this.connection = undefined;
      this.#own?.connection?.close();
      const own: { link: string; connection?: SessionConnection } | undefined = link ? { link } : undefined;
      this.#own = own;
      if (!own) return;
      this.#surface.say('Connecting…');
      SessionClient.join(own.link, this.getAttribute('name') ?? undefined)
        .then((session) => session.connect())
        .then((connection) => {
          if (this.#own !== own) return connection.close();
          this.connection = own.connection = connection;
          this.dispatchEvent(new Event('connected'));
        })
        .catch((error: unknown) => this.#own === own && this.#surface.say(messageOf(error)));
    }
  }
  customElements.define('wheelhouse-view', View);
}
