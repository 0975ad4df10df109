import { ignore } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';
import type { Protocol } from 'puppeteer-core';
import type { CDPSession, Target } from '../browser/connection.ts';
import type { PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import { MAX_TABS, type Tabs } from '../browser/tabs.ts';
import { nameOfPdf } from '../files/names.ts';
import type { Downloads, SessionDownload } from '../files/transfers.ts';
import type { NetworkPolicy } from '../network/network-policy.ts';
import type { Paused } from '../network/site-auth.ts';
import { fileAt, fulfil, type HeldResponse, type PageFile } from './streams.ts';
import { VIEWER_POLICY, Viewer } from './viewer.ts';
import type { Work } from './work.ts';

const PDF_TYPE = /^(application|text)\/(x-)?pdf$/;
/** The site still decides who may frame its file, and what its links tell. */
const KEPT_HEADERS = /^(x-frame-options|referrer-policy|cross-origin-.*)$/i;
const MAX_REMEMBERED = 1000;
const COMMIT_TIMEOUT_MS = 5000;

type Saved = SessionDownload | Promise<SessionDownload>;

/** A saved file, with the headers of the empty page in which it is shown. */
interface Shown {
  download: SessionDownload;
  headers: Protocol.Fetch.HeaderEntry[];
}

function viewerHeaders(original: Protocol.Fetch.HeaderEntry[] = []): Protocol.Fetch.HeaderEntry[] {
  const framing = original
    .filter(({ name }) => name.toLowerCase() === 'content-security-policy')
    .flatMap(({ value }) => value.match(/frame-ancestors[^;,]*/gi) ?? []);
  return [
    ...original.filter(({ name }) => KEPT_HEADERS.test(name)),
    ...[VIEWER_POLICY, ...framing].map((value) => ({ name: 'Content-Security-Policy', value })),
    { name: 'Content-Type', value: 'text/html; charset=utf-8' },
  ];
}

const withoutFragment = (url: string) => url.replace(/#.*/s, '');

/** Saves each PDF that a tab or a frame arrives at, and shows it there. */
export class Pdfs {
  /** By tab and request: what the history returns to, so that a form or a one-time link is not used again. */
  readonly #visited = new LRUCache<string, Shown>({ max: MAX_REMEMBERED });
  /** By loader: the documents that are about to commit. */
  readonly #arriving = new LRUCache<string, Saved>({ max: MAX_REMEMBERED });
  /** The frames whose next request is for something that was visited. */
  readonly #returning = new Set<string>();
  readonly #viewers = new WeakMap<PageDocument, Viewer>();
  /** By address: what a service worker has fetched, and is about to hand to a tab. */
  readonly #relayed = new LRUCache<string, SessionDownload>({ max: MAX_REMEMBERED });
  #isOpeningTab = false;

  constructor(
    private readonly tabs: Tabs,
    private readonly downloads: Downloads,
    private readonly policy: NetworkPolicy,
    private readonly work: Work,
  ) {}

  viewerIn(document: PageDocument): Viewer | undefined {
    return this.#viewers.get(document);
  }

  watch(session: CDPSession, tab: Tab): void {
    session.on('Page.frameStartedNavigating', ({ frameId, navigationType }) => {
      if (/^(historyDifferentDocument|restore)/.test(navigationType)) this.#returning.add(frameId);
      else if (!this.#isOpeningTab) this.#returning.delete(frameId);
    });
    session.on('Page.frameNavigated', ({ frame }) => {
      this.#returning.delete(frame.id);
      const known = this.#arriving.get(frame.loaderId) ?? this.#atOwnAddress(tab, frame);
      if (frame.unreachableUrl || !(known ?? PDF_TYPE.test(frame.mimeType))) return;
      this.work.add(this.#show(session, tab, frame, known));
    });
  }

  /** Answers a request from the saved file, if it is a return to one. */
  answer(target: Target, paused: Paused): Promise<void> | undefined {
    const shown = this.#returning.delete(paused.frameId) ? this.#visited.get(this.#keyOf(paused)) : undefined;
    if (!shown?.download.path) return undefined;
    this.#arriving.set(paused.networkId ?? '', shown.download);
    return fulfil(target, paused, shown.headers, '<!doctype html>');
  }

  /** Takes a response that the browser would show as a PDF. One without a `networkId` is for a `download` link. */
  take(response: HeldResponse): Promise<void> | undefined {
    const { paused, type } = response;
    const isPdf = PDF_TYPE.test(type) || (type === '' && /\.pdf$/i.test(response.fileName));
    if (paused.resourceType !== 'Document') return isPdf && response.isForPage ? this.#copy(response) : undefined;
    if (isPdf && paused.networkId && response.hasFile && !response.isAttachment)
      return this.#take(response, paused.networkId);
    if (this.#visited.size > 0) this.#visited.delete(this.#keyOf(paused));
    return undefined;
  }

  /**
   * Shows a PDF that came as a download, in a new tab, so that the page that gave it stays as it is. Of several, only
   * the first is shown, and none once whoever asked has gone on to something else.
   */
  offer(download: SessionDownload, url: string, frameId: string): void {
    const { tabs } = this;
    const source = tabs.tabOf(frameId);
    const asker = source?.opener && source.loads.commits === 0 ? source.opener : source;
    const hasMovedOn =
      (source !== undefined && source !== tabs.active && asker !== tabs.active) ||
      (tabs.active.frames.main?.inputAt ?? 0) > download.startedAt;
    if (hasMovedOn || this.#isOpeningTab || tabs.everyTab.length >= MAX_TABS) return;
    this.#isOpeningTab = true;
    this.work.add(this.#openTab(download, url, asker ?? tabs.active).finally(() => (this.#isOpeningTab = false)));
  }

  /** Saves the PDF that a document has made, and then lets the document go to it. */
  async saveBefore(document: PageDocument, url: string): Promise<void> {
    const file = await fileAt(this.tabs, url);
    const key = `${this.tabs.tabOf(document.frameId)?.id} ${withoutFragment(url)} `;
    if (file) this.#visited.set(key, { download: await this.#save(file, url, document.frameId), headers: [] });
    await document.call('resumeNavigation').catch(ignore);
    await this.tabs.changes.until(
      () => document.gone && this.tabs.tabOf(document.frameId)?.frames.documentOf(document.frameId),
      COMMIT_TIMEOUT_MS,
    );
  }

  async #openTab(download: SessionDownload, url: string, opener: Tab): Promise<void> {
    const isPage = /^https?:/.test(url) && !this.policy.refusePage(new URL(url));
    const address = isPage ? url : `about:blank?${encodeURIComponent(download.FileName)}`;
    const tab = await this.tabs.open();
    tab.opener = opener;
    this.tabs.notices.add({ kind: 'tab', change: 'opened', tab: tab.number });
    this.#visited.set(`${tab.id} ${withoutFragment(address)} `, { download, headers: viewerHeaders() });
    this.#returning.add(tab.id);
    // A service worker would ask the site again.
    await tab.session.send('Network.setBypassServiceWorker', { bypass: true });
    await tab.session.send('Page.navigate', { url: address });
    await this.tabs.changes.until(() => tab.url !== 'about:blank' || tab.closed, COMMIT_TIMEOUT_MS);
    await tab.session.send('Network.setBypassServiceWorker', { bypass: false });
  }

  async #take(response: HeldResponse, loaderId: string): Promise<void> {
    const { paused } = response;
    const headers = viewerHeaders(response.headers);
    // If the tab has gone elsewhere, the body ends early, and only the failure to replace it says so.
    async function* read(): AsyncGenerator<Buffer> {
      try {
        yield* response.body();
      } finally {
        await response.replace(headers, '<!doctype html>');
      }
    }
    const saving = this.#save({ name: response.fileName, chunks: read() }, paused.request.url, paused.frameId);
    this.#arriving.set(loaderId, saving);
    const key = this.#keyOf(paused);
    this.#visited.set(key, { download: await saving, headers });
  }

  async #copy(response: HeldResponse): Promise<void> {
    const { url } = response.paused.request;
    const file = { name: response.fileName, chunks: response.copyOfBody() };
    this.#relayed.set(url, await this.#save(file, url, this.tabs.active.id));
    await response.release();
  }

  async #show(session: CDPSession, tab: Tab, frame: Protocol.Page.Frame, known?: Saved): Promise<void> {
    const viewer = await Viewer.in(session, frame.id);
    const document = tab.frames.documentOf(frame.id);
    await viewer.show(await (known ?? this.#saveCommitted(viewer, tab, frame).catch(ignore)));
    if (document) this.#viewers.set(document, viewer);
  }

  /** For a file that came with no response to hold: from a `blob:` or `data:` address, or from a service worker. */
  async #saveCommitted(
    viewer: Viewer,
    tab: Tab,
    { id, url }: Protocol.Page.Frame,
  ): Promise<SessionDownload | undefined> {
    const relayed = this.#relayed.get(url);
    if (this.#relayed.delete(url)) return relayed;
    const isPosted = id === tab.id && tab.loads.isPosted;
    const file = (await fileAt(this.tabs, url)) ?? (isPosted ? undefined : await viewer.fetchOwnFile(url));
    return file && this.#save(file, url, id);
  }

  #save({ name, chunks }: PageFile, url: string, frameId: string): Promise<SessionDownload> {
    const title = this.downloads.titleBehind(frameId, url);
    return this.downloads.save({ url, name: nameOfPdf(name, url, title), once: true }, chunks);
  }

  /** Nothing is requested for a blob, nor for the blank page that shows a download without a web address. */
  #atOwnAddress(tab: Tab, { url }: Protocol.Page.Frame): SessionDownload | undefined {
    return /^(about:blank\?|blob:)/.test(url) ? this.#visited.get(`${tab.id} ${url} `)?.download : undefined;
  }

  #keyOf({ frameId, request: { url, method, postData = '' } }: Paused): string {
    return `${this.tabs.tabOf(frameId)?.id} ${url} ${method === 'GET' ? '' : `${method} ${postData}`}`;
  }
}
