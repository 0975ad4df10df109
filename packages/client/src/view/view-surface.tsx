import { render } from 'preact';
import { Picture } from '../picture/picture.ts';
import type { SessionConnection } from '../socket/session-connection.ts';
import { Cover, Overlay } from './overlay/overlay.tsx';
import { Steering } from './steering.ts';
import { VIEW_STYLE } from './view-style.ts';

/** The inside of `<wheelhouse-view>`: video while the connection is open, input while its person drives. */
export class ViewSurface {
  readonly picture: Picture;
  readonly #keys = document.createElement('textarea');
  readonly #overlay = document.createElement('div');
  #connection: SessionConnection | undefined;
  #unsubscribe: (() => void) | undefined;
  #watching: AbortController | undefined;
  #driving: { steering: Steering; stop: AbortController } | undefined;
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
    Object.assign(this.picture.element, { className: 'picture', role: 'img', ariaLabel: 'The shared browser' });
    Object.assign(this.#keys, { className: 'keys', autocapitalize: 'off', autocomplete: 'off', spellcheck: false });
    this.#keys.setAttribute('autocorrect', 'off');
    this.#keys.ariaLabel = 'Keyboard for the shared browser. Shift and Escape leaves it.';
    this.#keys.disabled = true;
    root.append(this.picture.element, this.#keys, this.#overlay);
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
      const steering = new Steering(open, this.picture.element, this.#keys, () => this.#draw(), stop.signal);
      this.#driving = { steering, stop };
    }
    this.#draw();
  }

  #draw(): void {
    const { host } = this;
    const [open, hiddenBy] = [this.#open, this.#hiddenBy];
    const steering = this.#driving?.steering;
    const status = this.#status;
    const wasAnswering = this.#overlay.matches(':focus-within');
    if (open)
      host.style.setProperty('--wheelhouse-ratio', `${open.state.Viewport.Width} / ${open.state.Viewport.Height}`);
    host.toggleAttribute('driving', steering !== undefined);
    host.toggleAttribute('covered', hiddenBy !== undefined);
    this.#keys.disabled = !steering;
    render(
      open && hiddenBy !== undefined ? (
        <Cover name={hiddenBy} />
      ) : (
        <>
          <p class="status" part="status" role="status" hidden={!status}>
            {status}
          </p>
          {open && <Overlay connection={open} steering={steering} />}
        </>
      ),
      this.#overlay,
    );
    if (wasAnswering && !this.#overlay.matches(':focus-within')) this.focus();
  }
}
