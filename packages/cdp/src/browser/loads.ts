import { ignore } from '@wheelhouse/base';
import { isProgramAddress } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import type { CDPSession } from './connection.ts';
import { destinationOf } from './destination.ts';

/** A page may ask for a navigation that never starts. */
const START_GRACE_MS = 150;
const REPORTED_TYPES = new Set<string | undefined>(['Document', 'XHR', 'Fetch', 'Script']);
const AWAITED_TYPES = new Set<string | undefined>(['Script', 'Stylesheet']);

interface Request {
  url: string;
  method: string;
  type?: Protocol.Network.ResourceType;
  frameId?: string;
  startedAt: number;
}

export interface LoadFailure {
  url: string;
  method: string;
  /** It was for the tab's page, not for something in it. */
  isPage: boolean;
  startedAt: number;
  status?: number;
  errorText?: string;
}

/** What one tab is loading that its own scripts cannot tell us about: documents, scripts and styles. */
export class Loads {
  /** Counts the documents that the main frame has committed. */
  commits = 0;
  /** When a navigation last ended without a page, which is how a download begins. */
  abortedAt = 0;
  /** The same, for the main frame alone. */
  pageAbortedAt = 0;
  /** The page is the answer to a form, which a reload would send again. */
  isPosted = false;
  /** Where the last navigation set out for, as people may be shown it. */
  destination = '';
  /** By loader, which a page keeps when it comes back from the history's cache. */
  readonly #posted = new Set<string>();
  readonly #requests = new Map<string, Request>();
  readonly #navigations = new Map<string, { startedAt: number; requestId?: string }>();

  constructor(
    private readonly mainId: string,
    private readonly onChange: () => void,
    private readonly onLoadFailure: (fault: LoadFailure) => void,
    private readonly onProgram: (url: string, isPage: boolean) => void,
  ) {}

  /** The address that the tab is waiting to hear from. Until it does, its page answers no commands. */
  get pendingUrl(): string | undefined {
    return this.#requests.get(this.#navigations.get(this.mainId)?.requestId ?? '')?.url;
  }

  get navigating(): boolean {
    return this.#navigations.has(this.mainId);
  }

  hasPending(since: number): boolean {
    const frames = [...this.#navigations.values()].some(({ startedAt }) => startedAt >= since);
    return (
      frames ||
      [...this.#requests.values()].some(({ type, startedAt }) => AWAITED_TYPES.has(type) && startedAt >= since)
    );
  }

  expect(frameId = this.mainId, graceMs = START_GRACE_MS): void {
    const asked = { startedAt: performance.now() };
    if (this.#navigations.get(frameId)?.requestId) return;
    this.#navigations.set(frameId, asked);
    setTimeout(() => this.#navigations.get(frameId) === asked && this.endNavigation(frameId), graceMs).unref();
  }

  endNavigation(frameId: string): void {
    if (this.#navigations.delete(frameId)) this.onChange();
  }

  /** A frame's navigation has led to an address that is for another program, so no page or download will come of it. */
  leaveForProgram(frameId: string, url: string): void {
    this.#requests.delete(this.#navigations.get(frameId)?.requestId ?? '');
    this.#navigations.delete(frameId);
    this.onProgram(url, frameId === this.mainId);
    this.onChange();
  }

  watch(session: CDPSession): Promise<unknown> {
    session.on('Page.frameRequestedNavigation', ({ frameId, disposition, url }) => {
      if (isProgramAddress(url)) this.onProgram(url, false);
      else if (disposition === 'currentTab') this.expect(frameId);
    });
    session.on(
      'Page.navigatedWithinDocument',
      ({ frameId }) => !this.#navigations.get(frameId)?.requestId && this.endNavigation(frameId),
    );
    // Sites replace their address so that a reload is an ordinary request.
    session.on('Page.navigatedWithinDocument', ({ frameId, navigationType }) => {
      if (frameId === this.mainId && navigationType === 'historyApi') this.isPosted = false;
    });
    session.on(
      'Page.frameStoppedLoading',
      ({ frameId }) => this.#navigations.get(frameId)?.requestId && this.endNavigation(frameId),
    );
    session.on('Page.frameDetached', ({ frameId, reason }) => reason === 'remove' && this.#leave(frameId));
    session.on('Page.frameNavigated', ({ frame }) => {
      // Our own Chrome refuses such an address with an error page.
      const { unreachableUrl = '' } = frame;
      const isFirst = frame.id === this.mainId && this.commits === 0;
      if (isFirst && isProgramAddress(unreachableUrl)) return this.leaveForProgram(frame.id, unreachableUrl);
      if (frame.id === this.mainId) {
        this.commits++;
        this.isPosted = this.#posted.has(frame.loaderId);
        this.#requests.clear();
        this.#navigations.clear();
      }
      this.#leave(frame.id);
    });
    session.on('Network.requestWillBeSent', (sent) => {
      if (sent.type === 'Document' && sent.frameId === this.mainId && !sent.redirectResponse)
        this.destination = destinationOf(sent);
    });
    session.on('Network.requestWillBeSent', ({ requestId, request: { url, method }, type, frameId, loaderId }) => {
      // A worker's script has no loader, and only the worker is told that it has come.
      if (!loaderId || (!REPORTED_TYPES.has(type) && !AWAITED_TYPES.has(type))) return;
      if (type === 'Document' && frameId && isProgramAddress(url)) return this.leaveForProgram(frameId, url);
      const startedAt = this.#requests.get(requestId)?.startedAt ?? performance.now();
      this.#requests.set(requestId, { url, method, type, frameId, startedAt });
      if (type !== 'Document' || !frameId) return;
      if (frameId === this.mainId) this.#posted[method === 'POST' ? 'add' : 'delete'](loaderId);
      this.#navigations.set(frameId, { startedAt, requestId });
      this.onChange();
    });
    session.on(
      'Network.responseReceived',
      ({ requestId, response: { status } }) => status >= 400 && this.#reportFailure(requestId, { status }),
    );
    session.on('Network.loadingFinished', ({ requestId }) => this.#finish(requestId));
    session.on('Network.loadingFailed', ({ requestId, errorText }) => {
      const frameId = this.#requests.get(requestId)?.frameId ?? '';
      // Any other failure of a document is followed by an error page, which ends its navigation.
      if (errorText !== 'net::ERR_ABORTED') this.#reportFailure(requestId, { errorText });
      else if (this.#navigations.get(frameId)?.requestId === requestId) {
        this.abortedAt = performance.now();
        if (frameId === this.mainId) this.pageAbortedAt = this.abortedAt;
        this.endNavigation(frameId);
      }
      this.#finish(requestId);
    });
    return session
      .send('Network.enable', { maxTotalBufferSize: 0, maxResourceBufferSize: 0, maxPostDataSize: 1 })
      .catch(ignore);
  }

  #leave(frameId: string): void {
    for (const [id, request] of this.#requests) if (request.frameId === frameId) this.#requests.delete(id);
    this.#navigations.delete(frameId);
    this.onChange();
  }

  #finish(requestId: string): void {
    if (this.#requests.delete(requestId)) this.onChange();
  }

  #reportFailure(requestId: string, outcome: Pick<LoadFailure, 'status' | 'errorText'>): void {
    const request = this.#requests.get(requestId);
    if (!request || !REPORTED_TYPES.has(request.type)) return;
    const { url, method, startedAt, type, frameId } = request;
    this.onLoadFailure({ url, method, startedAt, isPage: type === 'Document' && frameId === this.mainId, ...outcome });
  }
}
