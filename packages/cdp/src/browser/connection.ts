import pRetry from 'p-retry';
import type { CDPSession, CDPSessionEvents } from 'puppeteer-core/internal/api/CDPSession.js';
import type { EventEmitter } from 'puppeteer-core/internal/common/EventEmitter.js';

// Puppeteer's connection gives typed commands, deadlines and child sessions. Its pages are not used: they attach to
// everything and enable domains that cost time on every navigation.
export { Connection } from 'puppeteer-core/internal/cdp/Connection.js';
export { CDPSessionEvent, type CDPSession } from 'puppeteer-core/internal/api/CDPSession.js';

const isDuringHandover = ({ error }: { error: Error }) => error.message.includes('Not attached to an active page');

/** For a moment after a page has said that it committed, the browser still refuses commands about its tab. */
export const afterHandover = <T>(command: () => Promise<T>): Promise<T> =>
  pRetry(command, { retries: 99, factor: 1, minTimeout: 10, shouldRetry: isDuringHandover });

/** The whole browser, or one tab or frame of it. */
export type Target = Pick<CDPSession, 'send'> & Pick<EventEmitter<CDPSessionEvents>, 'on'>;
