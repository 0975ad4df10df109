import { DEFAULT_VIEWPORT } from '@wheelhouse/base';
import { keyNamed, parseWebAddress } from '@wheelhouse/cdp';
import type { Frame, Page, Request } from 'playwright-core';
import {
  scrollDelta,
  type BrowserController,
  type Screenshot,
  type ScrollDirection,
  type ViewportSize,
} from '../adapters/controller-adapter.ts';
import { settlesWithin } from '../waiting.ts';

const SCREEN_SHARE = 0.8;
const DRAG_STEPS = 10;
const PAINT_DEADLINE_MS = 500;
const NAVIGATION_DEADLINE_MS = 15_000;
/** Playwright knows each key by one spelling, and models write many. */
export const playwrightKeys = (keys: string): string =>
  keys.replace(/\w{2,}/g, (key) => (/^controlormeta$/i.test(key) ? 'ControlOrMeta' : (keyNamed(key) ?? key)));

/** A Playwright page as a `BrowserController`. Its owner opens and closes it. */
export class PlaywrightController implements BrowserController {
  constructor(
    private readonly page: Page,
    private readonly size?: ViewportSize,
  ) {}

  viewport(): ViewportSize {
    return this.size ?? this.page.viewportSize() ?? { width: DEFAULT_VIEWPORT.Width, height: DEFAULT_VIEWPORT.Height };
  }

  currentUrl(): string {
    return this.page.url();
  }

  async screenshot(): Promise<Screenshot> {
    await this.page.waitForLoadState('domcontentloaded');
    return { data: (await this.page.screenshot({ scale: 'css' })).toString('base64'), mimeType: 'image/png' };
  }

  async navigate(url: string): Promise<void> {
    await this.page.goto(parseWebAddress(url).href);
  }

  clickAt(x: number, y: number): Promise<void> {
    return this.awaitingNavigation(() => this.page.mouse.click(x, y));
  }

  hoverAt(x: number, y: number): Promise<void> {
    return this.page.mouse.move(x, y);
  }

  async typeTextAt(
    x: number,
    y: number,
    text: string,
    { pressEnter = false, clearBeforeTyping = true } = {},
  ): Promise<void> {
    const { keyboard, mouse } = this.page;
    await mouse.click(x, y);
    for (const key of clearBeforeTyping ? ['ControlOrMeta+A', 'Backspace'] : []) await keyboard.press(key);
    await keyboard.type(text);
    if (pressEnter) await this.keyCombination('Enter');
  }

  keyCombination(keys: string): Promise<void> {
    return this.awaitingNavigation(() => this.page.keyboard.press(playwrightKeys(keys)));
  }

  async scrollAt(x: number, y: number, direction: ScrollDirection, magnitude: number): Promise<void> {
    const { DeltaX = 0, DeltaY = 0 } = scrollDelta(direction, magnitude);
    await this.page.mouse.move(x, y);
    await this.page.mouse.wheel(DeltaX, DeltaY);
    await this.#painted();
  }

  scrollDocument(direction: ScrollDirection): Promise<void> {
    const { width, height } = this.viewport();
    const screen = direction === 'up' || direction === 'down' ? height : width;
    return this.scrollAt(width / 2, height / 2, direction, Math.round(screen * SCREEN_SHARE));
  }

  async dragAndDrop(x: number, y: number, destinationX: number, destinationY: number): Promise<void> {
    const { mouse } = this.page;
    await mouse.move(x, y);
    await mouse.down();
    await mouse.move(destinationX, destinationY, { steps: DRAG_STEPS });
    await mouse.up();
  }

  async goBack(): Promise<void> {
    await this.page.goBack();
  }

  async goForward(): Promise<void> {
    await this.page.goForward();
  }

  /** Playwright's mouse and keyboard return before a navigation that they have started. */
  async awaitingNavigation(input: () => Promise<void>): Promise<void> {
    const { page } = this;
    const watch = await page.evaluateHandle(() => {
      const state = { isLeaving: false };
      addEventListener('beforeunload', () => (state.isLeaving = true), { once: true });
      return state;
    });
    let end = (): void => undefined;
    const ended = new Promise<void>((resolve) => (end = resolve));
    const onCommit = (frame: Frame) => frame === page.mainFrame() && end();
    // A download, or an answer with no content, leaves the page where it was.
    const onFailure = (request: Request) => request.isNavigationRequest() && end();
    page.on('framenavigated', onCommit).on('requestfailed', onFailure);
    try {
      await input();
      await this.#painted();
      const isLeaving = await watch.evaluate((state) => state.isLeaving).catch(() => !page.isClosed());
      if (isLeaving) await settlesWithin(ended, NAVIGATION_DEADLINE_MS);
      await page.waitForLoadState('domcontentloaded');
    } finally {
      page.off('framenavigated', onCommit).off('requestfailed', onFailure);
      await watch.dispose();
    }
  }

  async #painted(): Promise<void> {
    const twoFrames = (mostMs: number) =>
      new Promise((done) => {
        requestAnimationFrame(() => requestAnimationFrame(done));
        setTimeout(done, mostMs);
      });
    // A navigation ends the wait by destroying the page's context.
    await this.page.evaluate(twoFrames, PAINT_DEADLINE_MS).catch(() => undefined);
  }
}
