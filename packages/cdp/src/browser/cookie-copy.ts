import { ignore } from '@wheelhouse/base';
import PQueue from 'p-queue';
import type { Protocol } from 'puppeteer-core';
import type { Tabs } from './tabs.ts';

const REFRESH_EVERY_MS = 1000;

export type Cookies = Protocol.Network.Cookie[];

export interface CookieStore {
  read(): Promise<Cookies | undefined>;
  write(cookies: Cookies): Promise<void>;
}

/** A copy of the browser's cookies that outlives it, for its replacement and for a named profile. */
export class CookieCopy {
  cookies: Cookies | undefined;
  #timer: NodeJS.Timeout | undefined;
  readonly #refreshes = new PQueue({ concurrency: 1 });

  constructor(
    private readonly tabs: Tabs,
    private readonly store: CookieStore | undefined,
  ) {}

  async start(carried: Cookies | undefined): Promise<void> {
    const { connection, contextId: browserContextId } = this.tabs;
    this.cookies = carried ?? (await this.store?.read());
    if (this.cookies) {
      // The copy is newer than what Chrome saved, and also knows of a sign-out.
      await connection.send('Storage.clearCookies', { browserContextId });
      // One at a time, so that a cookie which Chrome no longer accepts does not take the others with it.
      const restore = ({ session, expires, ...cookie }: Cookies[number]) =>
        connection.send('Storage.setCookies', {
          browserContextId,
          cookies: [{ ...cookie, expires: session ? undefined : expires }],
        });
      await Promise.allSettled(this.cookies.map(restore));
    }
    this.#timer = setInterval(() => this.refreshSoon(), REFRESH_EVERY_MS).unref();
  }

  /** A failure to write is tried again, and reported by `stop`. */
  refreshSoon(): void {
    if (this.#timer && this.#refreshes.size === 0) this.#refresh().catch(ignore);
  }

  async stop(): Promise<void> {
    const wasRunning = this.#timer !== undefined;
    clearInterval(this.#timer);
    this.#timer = undefined;
    if (wasRunning && this.store) await this.#refresh();
  }

  #refresh(): Promise<void> {
    return this.#refreshes.add(async () => {
      const { connection, contextId: browserContextId } = this.tabs;
      try {
        this.cookies = (await connection.send('Storage.getCookies', { browserContextId })).cookies;
      } catch {
        // A browser that has gone has nothing newer.
      }
      if (this.cookies) await this.store?.write(this.cookies);
    });
  }
}
