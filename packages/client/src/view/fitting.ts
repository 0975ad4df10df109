import { ignore, type Viewport } from '@wheelhouse/base';
import type { SessionConnection } from '../session/session-connection.ts';

const [MIN_WIDTH, MIN_HEIGHT, MAX_SIDE] = [320, 200, 4096];
/** The page gets at least this much of the screen, however much the app puts around it. */
const MIN_SHARE_OF_HEIGHT = 0.6;
/** A rotation changes the sizes in several steps. */
const SETTLE_MS = 150;
const SMALL_SCREEN = '(max-width: 900px), (max-height: 500px)';

const side = (pixels: number, min: number) => Math.min(MAX_SIDE, Math.max(min, 2 * Math.floor(pixels / 2)));

/** A desktop page is too small to use on a phone, so its holder can have it laid out for theirs, for one turn. */
export class Fitting {
  #width = 0;
  /** The width that was last asked for, while the page is fitted. */
  #fittedTo: number | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** `roomBelow` is the height that must stay free under the view. */
  constructor(
    private readonly connection: SessionConnection,
    private readonly view: HTMLElement,
    private readonly roomBelow: () => number,
    private readonly onChange: () => void,
    signal: AbortSignal,
  ) {
    this.#width = view.clientWidth;
    // They fitted it, and then reloaded.
    if (matchMedia(SMALL_SCREEN).matches && connection.state.Viewport.Width === side(this.#width, MIN_WIDTH))
      this.#fittedTo = connection.state.Viewport.Width;
    const observer = new ResizeObserver(() => this.follow());
    observer.observe(view);
    addEventListener('resize', () => this.follow(), { signal });
    signal.addEventListener('abort', () => {
      observer.disconnect();
      clearTimeout(this.#timer);
    });
  }

  get fitted(): boolean {
    return this.#fittedTo !== undefined;
  }

  /** Whether it is worth a button. */
  get offered(): boolean {
    return this.fitted || (matchMedia(SMALL_SCREEN).matches && this.connection.state.Viewport.Width > this.#width);
  }

  async set(fitted: boolean): Promise<void> {
    const Viewport = fitted ? this.#room() : undefined;
    await this.connection.call('sendInput', { Kind: 'fit', Viewport });
    this.#fittedTo = Viewport?.Width;
    this.onChange();
  }

  /** Follows the width alone: the height also changes with the keyboard and the browser's own bars. */
  follow(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#width = this.view.clientWidth;
      const canFollow = this.fitted && this.#width > 0 && this.connection.status === 'open';
      if (canFollow && this.#room().Width !== this.#fittedTo) this.set(true).catch(ignore);
      this.onChange();
    }, SETTLE_MS);
  }

  /** Tries shapes on the view, to find what the app's own styles allow it. */
  #room(): Viewport {
    const { view } = this;
    const ratio = view.style.getPropertyValue('--wheelhouse-ratio');
    const scrolled = scrollY;
    const around = view.getBoundingClientRect().top + scrolled + this.roomBelow();
    const height = Math.max(innerHeight - around, innerHeight * MIN_SHARE_OF_HEIGHT);
    view.style.setProperty('--wheelhouse-ratio', 'auto');
    view.style.setProperty('--wheelhouse-ratio', `${view.clientWidth} / ${height}`);
    const room = { Width: side(view.clientWidth, MIN_WIDTH), Height: side(view.clientHeight, MIN_HEIGHT) };
    view.style.setProperty('--wheelhouse-ratio', ratio);
    scrollTo({ top: scrolled, behavior: 'instant' });
    return room;
  }
}
