import { DEFAULT_VIEWPORT, WheelhouseError, type Cookie, type MouseButton, type Viewport } from '@wheelhouse/base';
import { cookieFields, keyNamed, parseWebAddress } from '@wheelhouse/cdp';
import { findChrome } from '@wheelhouse/setup';
import type { Browser, CDPSession, Frame, Page, Request } from 'playwright-core';
import {
  BaseBrowserAdapter,
  BrowserConfig,
  ControllerAdapter,
  scrollDelta,
  type ActionResult,
  type BrowserController,
  type Screenshot,
  type ScrollDirection,
  type ViewportSize,
} from '../adapters/base-adapter.ts';
import type { BrowserAction, BrowserActionOf } from '../adapters/spec-actions.ts';
import { settlesWithin } from '../waiting.ts';

const SCROLL_FRACTION = 0.8;
const DRAG_STEPS = 10;
const PAINT_TIMEOUT_MS = 500;
const NAVIGATION_TIMEOUT_MS = 15_000;
/** Playwright knows each key by one spelling, and models write many. */
const playwrightKeys = (keys: string): string =>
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
    return this.scrollAt(width / 2, height / 2, direction, Math.round(screen * SCROLL_FRACTION));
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
      if (isLeaving) await settlesWithin(ended, NAVIGATION_TIMEOUT_MS);
      await page.waitForLoadState('domcontentloaded');
    } finally {
      page.off('framenavigated', onCommit).off('requestfailed', onFailure);
      await watch.dispose();
    }
  }

  async #painted(): Promise<void> {
    const twoFrames = (maxMs: number) =>
      new Promise((done) => {
        requestAnimationFrame(() => requestAnimationFrame(done));
        setTimeout(done, maxMs);
      });
    // A navigation ends the wait by destroying the page's context.
    await this.page.evaluate(twoFrames, PAINT_TIMEOUT_MS).catch(() => undefined);
  }
}

/** Drives Chromium through Playwright: a page that it is given, or else a browser that it launches. */
export class PlaywrightBrowserAdapter extends BaseBrowserAdapter {
  #page: Page | undefined;
  #browser: Browser | undefined;
  #interceptor: CDPSession | undefined;
  #headers: Record<string, string> = {};

  constructor(page?: Page) {
    super();
    this.#page = page;
  }

  get Page(): Page {
    if (!this.#page) throw new WheelhouseError('unavailable', 'The browser is closed. Call Launch first.');
    return this.#page;
  }

  override get CurrentUrl(): string | undefined {
    return this.#page?.url();
  }

  override GetViewport(): Viewport {
    const { width, height } = this.#controller.viewport();
    return { Width: width, Height: height };
  }

  async Launch(config = new BrowserConfig()): Promise<void> {
    if (this.#page) return;
    const { chromium } = await import('playwright-core').catch((cause: unknown) => {
      throw new WheelhouseError('unavailable', 'Playwright is not installed. Run `npm install playwright`.', { cause });
    });
    const executablePath = findChrome(config.ExecutablePath);
    this.#browser = await chromium.launch({ headless: config.Headless, executablePath });
    const viewport = { width: config.ViewportWidth, height: config.ViewportHeight };
    this.#page = await this.#browser.newPage({ viewport, userAgent: config.UserAgent });
    this.#page.setDefaultTimeout(config.ActionTimeoutMs);
    this.#page.setDefaultNavigationTimeout(config.NavigationTimeoutMs);
  }

  /** A page that it was given stays open. */
  async Close(): Promise<void> {
    const browser = this.#browser;
    if (browser) this.#browser = this.#page = this.#interceptor = undefined;
    await browser?.close();
  }

  Navigate(url: string): Promise<void> {
    return this.#controller.navigate(url);
  }

  async CaptureScreenshot(): Promise<string> {
    return (await this.#controller.screenshot()).data;
  }

  async ExecuteAction(action: BrowserAction, signal?: AbortSignal): Promise<ActionResult> {
    const page = this.Page;
    const selector = 'Selector' in action ? action.Selector : undefined;
    if (action.Type === 'Click') await this.#controller.awaitingNavigation(() => this.#click(action));
    else if (action.Type === 'Type') await this.#type(action, signal);
    else if (action.Type === 'KeyDown') await page.keyboard.down(playwrightKeys(action.Key));
    else if (action.Type === 'KeyUp') await page.keyboard.up(playwrightKeys(action.Key));
    else if (action.Type === 'Refresh') await page.reload();
    else if (selector)
      await (action.Type === 'Wait' ? page.locator(selector).waitFor() : page.locator(selector).hover());
    else if (action.Type === 'Scroll') await this.#scroll(action);
    else await new ControllerAdapter(this.#controller).ExecuteAction(action, signal);
    return { Success: true };
  }

  /** Through CDP, since Playwright's own routing would carry them across a redirect to another site. */
  async SetExtraHeaders(headers: Record<string, string>, origin = new URL(this.Page.url()).origin): Promise<void> {
    this.#headers = headers;
    this.#interceptor ??= await this.#intercept();
    if (Object.keys(headers).length === 0) await this.#interceptor.send('Fetch.disable');
    else await this.#interceptor.send('Fetch.enable', { patterns: [{ urlPattern: `${origin}/*` }] });
  }

  async SetCookies(cookies: Cookie[]): Promise<void> {
    const here = new URL(this.Page.url()).hostname;
    const placed = cookies.map((cookie) => ({ ...cookieFields(cookie), domain: cookie.Domain ?? here }));
    await this.Page.context().addCookies(placed);
  }

  async SetLocalStorage(domain: string, items: Record<string, string>): Promise<void> {
    await this.Page.addInitScript(
      ({ host, entries }) => {
        if (location.host !== host && location.hostname !== host) return;
        for (const [name, value] of entries) if (localStorage.getItem(name) === null) localStorage.setItem(name, value);
      },
      { host: domain, entries: Object.entries(items) },
    );
  }

  get #controller(): PlaywrightController {
    return new PlaywrightController(this.Page);
  }

  async #click(action: BrowserActionOf<'Click'>): Promise<void> {
    const { Selector, Text, X, Y, Button = 'Left', ClickCount, Modifiers = [] } = action;
    const page = this.Page;
    const press = { button: Button.toLowerCase() as MouseButton, clickCount: ClickCount };
    if (Selector || X === undefined || Y === undefined)
      return (Selector ? page.locator(Selector) : page.getByText(Text ?? '')).click({ ...press, modifiers: Modifiers });
    for (const key of Modifiers) await page.keyboard.down(key);
    await page.mouse.click(X, Y, press);
    for (const key of Modifiers) await page.keyboard.up(key);
  }

  async #type({ Selector, Text }: BrowserActionOf<'Type'>, signal: AbortSignal | undefined): Promise<void> {
    if (Selector) await this.Page.locator(Selector).focus();
    for (const character of Text) {
      signal?.throwIfAborted();
      await this.Page.keyboard.type(character);
    }
  }

  async #scroll({ X, Y, DeltaX = 0, DeltaY = 0 }: BrowserActionOf<'Scroll'>): Promise<void> {
    const { Width, Height } = this.GetViewport();
    const [x, y] = [X ?? Width / 2, Y ?? Height / 2];
    if (DeltaX) await this.#controller.scrollAt(x, y, 'right', DeltaX);
    if (DeltaY) await this.#controller.scrollAt(x, y, 'down', DeltaY);
  }

  async #intercept(): Promise<CDPSession> {
    const session = await this.Page.context().newCDPSession(this.Page);
    session.on('Fetch.requestPaused', ({ requestId, request }) => {
      const headers = Object.entries({ ...request.headers, ...this.#headers }).map(([name, value]) => ({
        name,
        value,
      }));
      // The page may have dropped the request meanwhile.
      session.send('Fetch.continueRequest', { requestId, headers }).catch(() => undefined);
    });
    return session;
  }
}
