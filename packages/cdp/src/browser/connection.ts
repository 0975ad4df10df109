import { setTimeout } from 'node:timers/promises';
import type { CDPSession, CDPSessionEvents } from 'puppeteer-core/internal/api/CDPSession.js';
import type { EventEmitter } from 'puppeteer-core/internal/common/EventEmitter.js';

// Puppeteer's connection gives typed commands, deadlines and child sessions. Its pages are not used: they attach to
// everything and enable domains that cost time on every navigation.
export { Connection } from 'puppeteer-core/internal/cdp/Connection.js';
export { CDPSessionEvent, type CDPSession } from 'puppeteer-core/internal/api/CDPSession.js';

const HANDOVER_ATTEMPTS = 100;

/** For a moment after a page has said that it committed, the browser still refuses commands about its tab. */
export async function afterHandover<T>(command: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await command();
    } catch (error) {
      if (attempt === HANDOVER_ATTEMPTS || !String(error).includes('Not attached to an active page')) throw error;
      await setTimeout(10);
    }
  }
}

/** The whole browser, or one tab or frame of it. */
export type Target = Pick<CDPSession, 'send'> & Pick<EventEmitter<CDPSessionEvents>, 'on'>;
