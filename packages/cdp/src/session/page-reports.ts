import { TokenBucket } from 'limiter';
import { shorten } from '../perception/wording.ts';
import type { Browser } from './browser.ts';

/** A page can change its title thousands of times a second, and every report goes to every viewer and the audit log. */
const REPORTS_PER_SECOND = 10;
const REPORT_BURST = 200;
const LONGEST_URL = 8000;

/** Tells the session where the browser is, whenever that changes. */
export class PageReports {
  readonly #allowance = Object.assign(
    new TokenBucket({ bucketSize: REPORT_BURST, tokensPerInterval: REPORTS_PER_SECOND, interval: 'second' }),
    { content: REPORT_BURST },
  );
  #told = { url: 'about:blank', title: '', dialog: undefined as unknown, tabs: '' };
  #retry: NodeJS.Timeout | undefined;

  constructor(private readonly browser: Browser) {}

  update(): void {
    const { browser } = this;
    const { url, title, dialog } = browser.tabs.active;
    const before = this.#told;
    if (dialog !== before.dialog) {
      before.dialog = dialog;
      browser.report({ Type: 'dialog', Dialog: dialog ?? null });
    }
    if (this.#retry) return;
    const Tabs = browser.tabs.all.map((tab) => ({
      Tab: tab.number,
      Title: tab.title,
      Url: shorten(tab.url, 2000),
      Active: tab === browser.tabs.active,
      Loading: tab.loads.pendingUrl !== undefined,
    }));
    const tabs = JSON.stringify(Tabs);
    const moved = url !== before.url || title !== before.title;
    if (!moved && tabs === before.tabs) return;
    if (!this.#allowance.tryRemoveTokens(1)) return this.#updateLater();
    this.#told = { url, title, dialog, tabs };
    if (tabs !== before.tabs) browser.report({ Type: 'tabs', Tabs });
    if (moved) browser.report({ Type: 'page', Url: shorten(url, LONGEST_URL), Title: title });
  }

  stop(): void {
    clearTimeout(this.#retry);
  }

  #updateLater(): void {
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      this.update();
    }, 1000 / REPORTS_PER_SECOND);
  }
}
