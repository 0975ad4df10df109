import { messageOf } from '@wheelhouse/base';
import { render } from 'preact';
import { joinAsBefore } from '../session/remembered-guest.ts';
import type { SessionConnection } from '../session/session-connection.ts';
import { HolderControls } from './input/holder-controls.ts';
import { Cover, Overlay } from './overlay/overlay.tsx';
import { Picture, type PicturePath } from './picture.ts';
import { VIEW_STYLE } from './view-style.ts';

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
      return this.#surface.picture.surface.stream;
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
      joinAsBefore(own.link, this.getAttribute('name') ?? undefined)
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

/** The inside of `<wheelhouse-view>`: video while the connection is open, input while its person drives. */
class ViewSurface {
  readonly picture: Picture;
  readonly #keys = document.createElement('textarea');
  readonly #overlay = document.createElement('div');
  #connection: SessionConnection | undefined;
  #unsubscribe: (() => void) | undefined;
  #watching: AbortController | undefined;
  #driving: { controls: HolderControls; stop: AbortController } | undefined;
  #message = '';

  constructor(private readonly host: HTMLElement) {
    this.picture = new Picture(() => {
      this.#draw();
      host.dispatchEvent(new Event('picture'));
    });
    const root = host.attachShadow({ mode: 'open' });
    // Unlike a <style> element, a constructed sheet is allowed by a strict content security policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(VIEW_STYLE);
    root.adoptedStyleSheets = [sheet];
    Object.assign(this.picture.surface.element, { className: 'picture', role: 'img', ariaLabel: 'The shared browser' });
    Object.assign(this.#keys, { className: 'keys', autocapitalize: 'off', autocomplete: 'off', spellcheck: false });
    this.#keys.setAttribute('autocorrect', 'off');
    this.#keys.ariaLabel = 'Keyboard for the shared browser. Shift and Escape leaves it.';
    this.#keys.disabled = true;
    root.append(this.picture.surface.element, this.#keys, this.#overlay);
  }

  show(connection: SessionConnection | undefined): void {
    this.#unsubscribe?.();
    this.#connection = undefined;
    this.#message = '';
    this.#follow();
    this.#connection = connection;
    this.#unsubscribe = connection?.on('change', () => this.#follow());
    this.#follow();
  }

  /** For while there is no connection. */
  say(message: string): void {
    this.#message = message;
    this.#draw();
  }

  /** A question that is open takes the keyboard before the page does. */
  focus(): void {
    const question = this.#overlay.querySelector<HTMLElement>('[data-answers=true] [data-first]');
    (question ?? this.#keys).focus({ preventScroll: true });
  }

  get #open(): SessionConnection | undefined {
    return this.#connection?.status === 'open' ? this.#connection : undefined;
  }

  /** The person to whom the page is private, if that is someone else. */
  get #hiddenBy(): string | undefined {
    const owner = this.#connection?.state.PrivateTo;
    return owner?.ParticipantID === this.#connection?.identity.ParticipantID ? undefined : owner?.Name;
  }

  /** What to say over the picture, if anything. */
  get #status(): string {
    const connection = this.#connection;
    if (!connection) return this.#message;
    if (connection.status !== 'open') return connection.reason?.message ?? 'Reconnecting…';
    const relaunch = connection.recentEvents.findLast((event) => event.Type === 'relaunch');
    return relaunch?.State === 'starting' ? `${relaunch.Reason} Starting another browser…` : this.picture.status;
  }

  #follow(): void {
    const open = this.#open;
    if (!open) {
      this.#watching?.abort();
      this.#watching = undefined;
    } else if (!this.#watching) {
      this.#watching = new AbortController();
      this.picture.watch(open, this.#watching.signal);
    }
    if (!open?.driving || this.#hiddenBy !== undefined) {
      this.#driving?.stop.abort();
      this.#driving = undefined;
    } else if (!this.#driving) {
      const stop = new AbortController();
      const controls = new HolderControls(
        open,
        this.picture.surface.element,
        this.#keys,
        () => this.#draw(),
        stop.signal,
      );
      this.#driving = { controls, stop };
    }
    this.#draw();
  }

  #draw(): void {
    const { host } = this;
    const [open, hiddenBy] = [this.#open, this.#hiddenBy];
    const controls = this.#driving?.controls;
    const status = this.#status;
    const wasAnswering = this.#overlay.matches(':focus-within');
    if (open)
      host.style.setProperty('--wheelhouse-ratio', `${open.state.Viewport.Width} / ${open.state.Viewport.Height}`);
    host.toggleAttribute('driving', controls !== undefined);
    host.toggleAttribute('covered', hiddenBy !== undefined);
    this.#keys.disabled = !controls;
    render(
      open && hiddenBy !== undefined ? (
        <Cover name={hiddenBy} />
      ) : (
        <>
          <p class="status" part="status" role="status" hidden={!status}>
            {status}
          </p>
          {open && <Overlay connection={open} controls={controls} />}
        </>
      ),
      this.#overlay,
    );
    if (wasAnswering && !this.#overlay.matches(':focus-within')) this.focus();
  }
}
