import { ignore } from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import { afterHandover, type CDPSession } from './connection.ts';
import type { Dialogs } from './dialogs.ts';
import type { Loads } from './loads.ts';

/** A frame's navigation to a page that it has shown before. */
interface Return {
  loaderId: string;
  isReload: boolean;
  /** Set once it is known to be a form's. */
  postsTo?: string;
}

/**
 * Sees to it that a tab sends no form a second time unasked. Chrome's own question cannot be shown or answered, so we
 * ask before a reload of ours, and hold the request of any other. Back and Forward only ever read Chrome's cache.
 */
export class Resubmits {
  /** By frame. */
  readonly #returns = new Map<string, Return>();
  /** The frame whose next reload needs no question, unless someone has chosen to stay since. */
  #allowed: { frameId: string; stays: number } | undefined;
  /** `loaderId` is that of a request which is held. */
  #asked: { frameId: string; loaderId?: string; withdraw: () => void } | undefined;

  constructor(
    private readonly mainId: string,
    private readonly session: CDPSession,
    private readonly dialogs: Dialogs,
    private readonly loads: Loads,
  ) {}

  watch(session: CDPSession): void {
    session.on('Page.frameStartedNavigating', ({ frameId, loaderId, navigationType }) => {
      if (/^(same|historySame)/.test(navigationType)) return;
      this.#leave(frameId);
      if (navigationType !== 'differentDocument')
        this.#returns.set(frameId, { loaderId, isReload: navigationType.startsWith('reload') });
    });
    session.on('Network.requestWillBeSent', ({ frameId = '', requestId, request }) => {
      const going = this.#returns.get(frameId);
      if (going?.loaderId === requestId) going.postsTo = request.method === 'POST' ? request.url : undefined;
    });
    session.on('Network.loadingFailed', ({ requestId, errorText }) => {
      // Any other failure is followed by an error page.
      if (errorText !== 'net::ERR_ABORTED') return;
      for (const [frameId, { loaderId }] of this.#returns) if (loaderId === requestId) this.#returns.delete(frameId);
      if (requestId === this.#asked?.loaderId) this.#asked.withdraw();
    });
    session.on('Page.frameDetached', ({ frameId, reason }) => reason === 'remove' && this.#leave(frameId));
    session.on('Page.frameNavigated', ({ frame }) => {
      if (frame.id === this.#allowed?.frameId) this.#allowed = undefined;
      const { isReload, postsTo } = this.#returns.get(frame.id) ?? {};
      this.#leave(frame.id);
      // The history has led to a form's answer that Chrome did not keep.
      if (frame.id === this.mainId && frame.unreachableUrl && postsTo && !isReload) this.#askToReload(postsTo);
    });
  }

  /** Reloads the page at `url`, or asks first if it is a form's answer. */
  async reload(url: string): Promise<void> {
    if (this.loads.isPosted) this.#askToReload(url);
    else await this.#reload();
  }

  allow(frameId: string): void {
    this.#allowed = { frameId, stays: this.dialogs.stays };
  }

  /**
   * Asks about a request that would send a form again, and resolves to whether it may go. Undefined for any other.
   * A service worker's request names no frame, and may pass Chrome's cache by.
   */
  hold(paused: Protocol.Fetch.RequestPausedEvent): Promise<boolean> | undefined {
    const { request, resourceType, redirectedRequestId } = paused;
    if (request.method !== 'POST' || redirectedRequestId) return undefined;
    const isIt = ([frameId, { isReload, postsTo }]: [string, Return]) =>
      resourceType === 'Document' ? isReload && frameId === paused.frameId : postsTo === request.url;
    const [frameId, going] = [...this.#returns].find(isIt) ?? [];
    if (frameId === undefined) return undefined;
    const isAllowed = this.#allowed?.frameId === frameId && this.#allowed.stays === this.dialogs.stays;
    this.#allowed = undefined;
    // A redirect, or whatever else a worker sends there, is part of the same.
    this.#returns.delete(frameId);
    if (isAllowed) return undefined;
    return new Promise((resolve) => {
      const withdraw = this.dialogs.askToResubmit(request.url, (accept) => {
        // A worker would answer a failed request with a page of its own.
        if (!accept && resourceType !== 'Document') this.session.send('Page.stopLoading').catch(ignore);
        resolve(accept);
      });
      this.#asked = { frameId, loaderId: going?.loaderId, withdraw };
    });
  }

  #askToReload(url: string): void {
    const withdraw = this.dialogs.askToResubmit(url, (accept) => {
      if (!accept) return;
      this.allow(this.mainId);
      this.#reload().catch(ignore);
    });
    this.#asked = { frameId: this.mainId, withdraw };
  }

  #reload(): Promise<void> {
    return afterHandover(() => this.session.send('Page.reload'));
  }

  /** A question is about the page that the frame had. */
  #leave(frameId: string): void {
    this.#returns.delete(frameId);
    if (frameId === this.mainId || frameId === this.#asked?.frameId) this.#asked?.withdraw();
  }
}
