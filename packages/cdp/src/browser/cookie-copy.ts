import { ignore } from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import type { Connection } from './connection.ts';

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
  #running: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly browserContextId: string | undefined,
    private readonly store: CookieStore | undefined,
  ) {}

  async start(carried: Cookies | undefined): Promise<void> {
    const { connection, browserContextId } = this;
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
    if (this.#timer) this.#refresh().catch(ignore);
  }

  async stop(): Promise<void> {
    const wasRunning = this.#timer !== undefined;
    clearInterval(this.#timer);
    this.#timer = undefined;
    if (wasRunning && this.store) await this.#refresh();
  }

  #refresh(): Promise<void> {
    const run = async () => {
      this.#queued = undefined;
      // A browser that has gone has nothing newer.
      const current = await this.#ask().catch(ignore);
      this.cookies = current?.cookies ?? this.cookies;
      if (this.cookies) await this.store?.write(this.cookies);
    };
    return (this.#queued ??= this.#running = this.#running.then(run, run));
  }

  async #ask(): Promise<{ cookies: Cookies }> {
    return this.connection.send('Storage.getCookies', { browserContextId: this.browserContextId });
  }
}
