import { WheelhouseError, plainWordsOf, type RemoteBrowserHumanInput } from '@wheelhouse/base';
import { render } from 'preact';
import { joinAsBefore } from '../session/remembered-guest.ts';
import type { SessionConnection } from '../session/session-connection.ts';
import { isOutage } from '../transport.ts';
import { announceControlLoss } from '../ui/driver.ts';
import { isHidden } from '../ui/who.ts';
import { Fitting } from './fitting.ts';
import { HolderControls } from './input/holder-controls.ts';
import { DownloadNotices, Notice, OwnDownloads } from './notices.tsx';
import { WhileOffline } from './offline.tsx';
import { Cover, Overlay } from './overlay/overlay.tsx';
import { AddressBar } from './parts/address-bar.tsx';
import { DriverBar } from './parts/driver-bar.tsx';
import { FitButton } from './parts/fit-button.tsx';
import { ADDRESS_STYLE, BAR_STYLE, TABS_STYLE } from './parts/part-styles.ts';
import { definePart, drawParts, partsOf, stages, type Stage } from './parts/part.tsx';
import { Tabs } from './parts/tabs.tsx';
import { Picture, type PicturePath } from './picture.ts';
import { VIEW_STYLE, attachStyledShadow } from './view-style.ts';

/** A session's live picture, which takes the mouse and keyboard while its person holds the wheel. */
export interface WheelhouseView extends HTMLElement {
  /** Set it, or set the `link` attribute and the element connects by itself and then fires `connected`. */
  connection: SessionConnection | undefined;
  /** The picture as a stream, to record or to publish in a call. */
  readonly stream: MediaStream;
  /** How the picture arrives, while it does. The element fires `picture` when that changes. */
  readonly path: PicturePath | undefined;
  /** Whether the picture shows the page as it is now. `picture` fires for this too. */
  readonly live: boolean;
  /** Lays the page out for this screen until the turn ends, or with `false` for the agent's again. */
  fit(fitted?: boolean): Promise<void>;
}

declare global {
  interface HTMLElementTagNameMap {
    'wheelhouse-view': WheelhouseView;
  }
}

const JOIN_AGAIN_MS = 3000;

/** Registers `<wheelhouse-view>` and the elements that go with it. The class is made here because Node, which imports this too, has no elements. */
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

    get live(): boolean {
      return this.#surface.live;
    }

    async fit(fitted = true): Promise<void> {
      const { fitting } = this.#surface;
      if (!fitting) throw new WheelhouseError('refused', 'Only the person who is driving can fit the page.');
      await fitting.set(fitted);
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
        .catch((error: unknown) => {
          if (this.#own !== own) return;
          this.#surface.say(plainWordsOf(error));
          if (isOutage(error)) setTimeout(() => this.#own === own && this.#joinAgain(), JOIN_AGAIN_MS);
        });
    }

    #joinAgain(): void {
      this.#own = undefined;
      this.#followLink();
    }
  }
  customElements.define('wheelhouse-view', View);
  definePart('wheelhouse-bar', BAR_STYLE, DriverBar);
  definePart('wheelhouse-tabs', TABS_STYLE, Tabs);
  definePart('wheelhouse-address', ADDRESS_STYLE, AddressBar);
}

/** Input whose loss nobody would miss. */
const INCIDENTAL = new Set<RemoteBrowserHumanInput['Kind']>(['pointer-move', 'scroll', 'key-up', 'release', 'fit']);
const INPUT_LOST = 'Your connection dropped, so what you last typed or clicked may be missing. Check the page.';
/** Left under a fitted page for the app's own buttons, since a swipe on the page does not scroll the app. */
const ROOM_FOR_BUTTONS = 64;

const isTouchScreen = () => matchMedia('(pointer: coarse)').matches;

/** Whether the person is in the middle of writing something in the app, such as a chat message. */
function isWritingElsewhere(): boolean {
  let field = document.activeElement;
  while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  if (!field?.matches(':read-write:not([part])')) return false;
  return ('value' in field ? field.value : field.textContent?.trim()) !== '';
}

/** The inside of `<wheelhouse-view>`: video while the connection is open, input while its person drives. */
class ViewSurface implements Stage {
  readonly picture = new Picture(() => this.#draw());
  connection: SessionConnection | undefined;
  readonly #keys = document.createElement('textarea');
  readonly #overlay = document.createElement('div');
  #showing: { downloads: OwnDownloads; stop: AbortController } | undefined;
  #watching: AbortController | undefined;
  /** It outlasts an outage, so that keys go on coming here and not to the app around the view. */
  #turn: { fitting: Fitting; isPrivate: boolean; stop: AbortController } | undefined;
  #driving: { controls: HolderControls; stop: AbortController } | undefined;
  #message = '';
  #notice: { text: string } | undefined;
  /** Set until they have been told, on a page that they can check. */
  #lostInput: { text: string } | undefined;
  #announced = { live: false, path: undefined as PicturePath | undefined };

  constructor(readonly host: HTMLElement) {
    stages.set(host, this);
    Object.assign(this.picture.surface.element, { className: 'picture', role: 'img', ariaLabel: 'The shared browser' });
    Object.assign(this.#keys, { className: 'keys', autocapitalize: 'off', autocomplete: 'off', spellcheck: false });
    this.#keys.setAttribute('autocorrect', 'off');
    this.#keys.ariaLabel = 'Keyboard for the shared browser. Shift and Escape leaves it.';
    this.#keys.disabled = true;
    attachStyledShadow(host, VIEW_STYLE).append(this.picture.surface.element, this.#keys, this.#overlay);
    // Later, since the focus also moves while something is being drawn.
    for (const type of ['focusin', 'focusout']) host.addEventListener(type, () => queueMicrotask(drawParts));
  }

  get drives(): boolean {
    return this.#open !== undefined && this.#driving !== undefined;
  }

  get fitting(): Fitting | undefined {
    return this.#turn?.fitting;
  }

  get live(): boolean {
    return this.#open !== undefined && !isHidden(this.#open) && !this.#status;
  }

  show(connection: SessionConnection | undefined): void {
    this.#showing?.stop.abort();
    this.connection = this.#showing = this.#notice = this.#lostInput = undefined;
    this.#message = '';
    this.#follow();
    if (!connection) return;
    const stop = new AbortController();
    const subscriptions = [
      connection.on('change', () => this.#follow()),
      connection.on('input-lost', ({ Kind }) => {
        if (INCIDENTAL.has(Kind)) return;
        this.#lostInput = { text: INPUT_LOST };
        this.#draw();
      }),
      // An app that draws its own bar has its own words for the rest.
      announceControlLoss(
        connection,
        (text, change) => (change === 'dropped' || this.#part('bar')) && this.#tell(text),
      ),
    ];
    stop.signal.addEventListener('abort', () => subscriptions.forEach((unsubscribe) => unsubscribe()));
    this.#showing = { downloads: new OwnDownloads(connection, () => this.#draw(), stop.signal), stop };
    this.connection = connection;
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

  attempt(work: Promise<unknown>): void {
    this.#notice = undefined;
    work.catch((error: unknown) => this.#tell(plainWordsOf(error)));
  }

  command(input: RemoteBrowserHumanInput): void {
    if (this.connection) this.attempt(this.connection.call('sendInput', input));
    this.#focusOn(input.Kind === 'new-tab' ? 'address' : 'page');
  }

  get #open(): SessionConnection | undefined {
    return this.connection?.status === 'open' ? this.connection : undefined;
  }

  /** What to say over the picture, if anything. */
  get #status(): string {
    const { connection } = this;
    if (!connection) return this.#message;
    if (connection.status !== 'open') return connection.reason ? plainWordsOf(connection.reason) : 'Reconnecting…';
    const relaunch = connection.recentEvents.findLast((event) => event.Type === 'relaunch');
    return relaunch?.State === 'starting' ? `${relaunch.Reason} Starting another browser…` : this.picture.status;
  }

  #part(name: 'bar' | 'tabs' | 'address'): HTMLElement | undefined {
    return partsOf(this.host).find(({ localName }) => localName === `wheelhouse-${name}`);
  }

  /** A phone would raise its keyboard over the page for the address. */
  #focusOn(place: 'page' | 'address'): void {
    const field = place === 'address' && !isTouchScreen() && this.#part('address')?.shadowRoot?.querySelector('input');
    if (field) field.focus();
    else this.focus();
  }

  /** The app may show it in a way of its own. */
  #tell(text: string): void {
    if (!this.host.dispatchEvent(new CustomEvent('notice', { detail: text, cancelable: true }))) return;
    this.#notice = { text };
    this.#draw();
  }

  #roomBelow(): number {
    const { bottom } = this.host.getBoundingClientRect();
    const reach = partsOf(this.host).map((part) => part.getBoundingClientRect().bottom - bottom);
    return Math.max(0, ...reach) + (this.#part('bar') ? 0 : ROOM_FOR_BUTTONS);
  }

  #follow(): void {
    const { connection, host } = this;
    const open = this.#open;
    const hasOpened = open && !this.#watching;
    if (!open) {
      this.#watching?.abort();
      this.#watching = undefined;
    } else if (!this.#watching) {
      this.#watching = new AbortController();
      this.picture.watch(open, this.#watching.signal);
      this.#showing?.downloads.refresh(host.hasAttribute('link'));
      this.fitting?.follow();
    }
    const holder = connection?.driving && !isHidden(connection) ? connection : undefined;
    if (!holder || hasOpened) {
      this.#driving?.stop.abort();
      this.#driving = undefined;
    }
    if (!holder) {
      this.#turn?.stop.abort();
      this.#turn = undefined;
      return this.#draw();
    }
    const draw = () => this.#draw();
    if (!this.#driving) {
      const stop = new AbortController();
      const controls = new HolderControls(holder, this.picture.surface.element, this.#keys, draw, stop.signal);
      this.#driving = { controls, stop };
    }
    const { PrivateTo, Tabs } = holder.state;
    // The keyboard moves only when the person presses something: a popup is blank at first too, and may want a password.
    const takesKeyboard = this.#turn?.isPrivate !== (PrivateTo !== null);
    if (!this.#turn) {
      const stop = new AbortController();
      const fitting = new Fitting(holder, host, () => this.#roomBelow(), draw, stop.signal);
      this.#notice = undefined;
      this.#turn = { fitting, isPrivate: false, stop };
    }
    this.#turn.isPrivate = PrivateTo !== null;
    draw();
    if (takesKeyboard && !isWritingElsewhere())
      this.#focusOn(Tabs.length === 1 && Tabs[0]?.Url === 'about:blank' ? 'address' : 'page');
  }

  #draw(): void {
    const { host, connection, drives, live } = this;
    const open = this.#open;
    const hiddenBy = connection && isHidden(connection) ? connection.state.PrivateTo?.Name : undefined;
    const wasAnswering = this.#overlay.matches(':focus-within');
    if (open)
      host.style.setProperty('--wheelhouse-ratio', `${open.state.Viewport.Width} / ${open.state.Viewport.Height}`);
    host.toggleAttribute('driving', drives);
    host.toggleAttribute('covered', hiddenBy !== undefined);
    this.#keys.disabled = !this.#driving;
    render(
      <>
        {open && hiddenBy !== undefined ? <Cover name={hiddenBy} /> : this.#overPicture()}
        {open && <div class="notices">{this.#notices()}</div>}
      </>,
      this.#overlay,
    );
    drawParts();
    if (wasAnswering && !this.#overlay.matches(':focus-within')) this.focus();
    const { path } = this.picture;
    if (live === this.#announced.live && path === this.#announced.path) return;
    this.#announced = { live, path };
    host.dispatchEvent(new Event('picture'));
  }

  #overPicture() {
    const { connection } = this;
    const [open, status] = [this.#open, this.#status];
    return (
      <>
        <p class="status" part="status" role="status" hidden={!status}>
          {connection?.wheelGoesAt === undefined ? (
            status
          ) : (
            <>
              <strong>You are offline</strong>
              <span>Your keys and clicks do not reach the page.</span>
              {!this.#part('bar') && (
                <span>
                  <WhileOffline connection={connection} />
                </span>
              )}
            </>
          )}
        </p>
        {this.drives && isTouchScreen() && !this.#part('tabs') && <FitButton stage={this} />}
        {open && <Overlay connection={open} controls={this.#driving?.controls} />}
      </>
    );
  }

  #notices() {
    const controls = this.#driving?.controls;
    const closing = (forget: () => void) => () => {
      forget();
      this.#draw();
    };
    return (
      <>
        {this.#lostInput && <Notice notice={this.#lostInput} onClose={closing(() => (this.#lostInput = undefined))} />}
        {this.#notice && <Notice notice={this.#notice} onClose={closing(() => (this.#notice = undefined))} />}
        {controls?.notice && <Notice notice={controls.notice} onClose={() => controls.say(undefined)} />}
        {this.#showing && (
          <DownloadNotices downloads={this.#showing.downloads} attempt={(work) => this.attempt(work)} />
        )}
      </>
    );
  }
}
