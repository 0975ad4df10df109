import { isDeepStrictEqual } from 'node:util';
import { isBrowserRequest, type Message, type Notice } from '@wheelhouse/base';
import type { PageReport } from '@wheelhouse/page';
import type { LoadFailure } from './loads.ts';

const MAX_NOTICES = 400;
const MAX_NOTICES_OF_A_KIND = 3;
const MAX_DOWNLOAD_NOTICES = 10;
/** Every reader gets these. The other kinds go only to whoever acts next, since a page can flood them. */
const FOR_EVERY_READER = new Set<Notice['kind']>(['download', 'tab']);

interface Entry {
  notice: Notice;
  /** For a request: when it began. A request from before the action is not reported. */
  startedAt?: number;
  deliveredTo: WeakSet<object>;
  /** When it was first delivered. A reader who arrived later does not get it. */
  deliveredAt?: number;
}

/** Keeps notices until a reply has reported them. */
export class Notices {
  /** Why the tab shows the browser's error page. */
  loadFailure = '';
  /** The last refusal of the network policy since the last reply. */
  refusal: Message | undefined;
  /** Masks a notice as it arises, or drops it. */
  filter = (notice: Notice): Notice | undefined => notice;
  readonly #recentlyBlocked = new Set<string>();
  readonly #entries = new Map<string, Entry>();
  readonly #firstReadAt = new WeakMap<object, number>();

  constructor(private readonly connectionFailure: (address: URL) => string | undefined) {}

  readonly onLoadFailure = ({ url, method, isPage, startedAt, status, errorText = '' }: LoadFailure): void => {
    if (isPage && status) return this.add({ kind: 'http-error', status });
    const address = new URL(url);
    const reason = (errorText.includes('SOCKS') && this.connectionFailure(address)) || `Chrome says ${errorText}.`;
    if (isPage) this.loadFailure = reason;
    else if (status || !this.#entries.has(`blocked ${address.hostname}`))
      this.add({ kind: 'request-failed', method, url, cause: status ?? reason }, undefined, startedAt);
  };

  /** `document` is the serial number of the one that reports. */
  hear(report: PageReport, document: number): void {
    if (report.kind === 'withdraw') {
      for (const key of this.#entries.keys())
        if (key.startsWith(`${document}.${report.source} `)) this.#entries.delete(key);
    } else if (report.kind === 'notice') {
      const { notice, source } = report;
      // A CAPTCHA is found by a reading, so it is the page as it stands, also just after a private turn.
      if (notice.topic === 'captcha') this.keep(notice);
      else if (notice.topic === 'message') this.add(notice, `${document}.${source} ${notice.text}`);
      else if (notice.topic !== 'request' || isBrowserRequest(notice.request)) this.add(notice);
    }
  }

  /** The page has tried to open an address that is for another program. */
  program(url: string): void {
    this.add({ kind: 'page', topic: 'program', url });
  }

  /** Says whether this is the host's first refusal since the last reply. */
  blocked(host: string, reason: Message): boolean {
    const isFirst = !this.#recentlyBlocked.has(host) && this.#recentlyBlocked.size < MAX_NOTICES / 2;
    if (isFirst) this.#recentlyBlocked.add(host);
    this.refusal = reason;
    this.add({ kind: 'blocked', host, reason }, `blocked ${host}`);
    return isFirst;
  }

  add(notice: Notice, key?: string, startedAt?: number): void {
    const shown = this.filter(notice);
    if (shown) this.keep(shown, key, startedAt);
  }

  /** Adds a notice that needs no masking. It replaces an earlier one with the same key. */
  keep(notice: Notice, key = JSON.stringify(notice), startedAt?: number): void {
    if (this.#entries.size >= MAX_NOTICES / 2)
      for (const [known, { deliveredAt }] of this.#entries) if (deliveredAt) this.#entries.delete(known);
    const isNoise = ['request-failed', 'script-error', 'blocked', 'page'].includes(notice.kind);
    if (this.#entries.size < MAX_NOTICES / (isNoise ? 2 : 1))
      this.#entries.set(key, { notice, startedAt, deliveredTo: new WeakSet() });
  }

  /** The notices that a reader has not had yet, grouped by kind, for an action that began at `since`. */
  take(reader: object, since: number): Notice[] {
    const arrivedAt = this.#firstReadAt.get(reader) ?? since;
    this.#firstReadAt.set(reader, arrivedAt);
    this.refusal = undefined;
    this.#recentlyBlocked.clear();
    const kinds = new Map<string, Notice[]>();
    for (const [key, entry] of this.#entries) {
      const { notice, startedAt = since, deliveredTo, deliveredAt = Infinity } = entry;
      if (!FOR_EVERY_READER.has(notice.kind)) this.#entries.delete(key);
      if (deliveredTo.has(reader) || deliveredAt < arrivedAt || startedAt < since) continue;
      deliveredTo.add(reader);
      entry.deliveredAt ??= performance.now();
      const kind = notice.kind === 'page' ? notice.topic : notice.kind;
      const others = kinds.get(kind) ?? [];
      // Several toasts may say the same.
      if (!others.some((other) => isDeepStrictEqual(other, notice))) kinds.set(kind, [...others, notice]);
    }
    return [...kinds].flatMap(([kind, all]): Notice[] => {
      const max = kind === 'download' ? MAX_DOWNLOAD_NOTICES : MAX_NOTICES_OF_A_KIND;
      // The last copy is the one on the clipboard, and the last message the page's last word.
      const kept = kind === 'copied' || kind === 'message' ? all.slice(-max) : all.slice(0, max);
      return all.length > max ? [...kept, { kind: 'omitted', count: all.length - max }] : all;
    });
  }
}
