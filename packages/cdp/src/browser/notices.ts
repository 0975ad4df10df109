import type { Message, Notice } from '@wheelhouse/base';
import { portOf } from '../network/hosts.ts';
import type { LoadFault } from './loads.ts';

const MAX_NOTICES = 400;
const MAX_TOLD_OF_A_KIND = 3;
const MAX_DOWNLOADS_TOLD = 10;
/** These concern every reader. The rest are told once, to whoever acts next, and a page can flood them. */
const LASTING = new Set<Notice['kind']>(['download', 'tab']);

interface Entry {
  notice: Notice;
  /** For a request: when it began. One from before the action is the page's own business. */
  startedAt?: number;
  toldTo: WeakSet<object>;
  /** When it was first told. A reader who came later is not told again. */
  toldAt?: number;
}

/** What the browser did beside the page's content, kept until a reply has told of it. */
export class Notices {
  /** Why the tab shows the browser's error page. */
  loadFailure = '';
  /** The last refusal of the network policy since the last reply. */
  refusal: Message | undefined;
  /** Masks a notice as it arises, or drops it. */
  filter = (notice: Notice): Notice | undefined => notice;
  readonly #blockedLately = new Set<string>();
  readonly #entries = new Map<string, Entry>();
  readonly #firstHeard = new WeakMap<object, number>();

  constructor(private readonly connectionFailure: (host: string, port: number) => string | undefined) {}

  readonly onFault = ({ url, method, isPage, startedAt, status, errorText = '' }: LoadFault): void => {
    if (isPage && status) return this.add({ kind: 'http-error', status });
    const address = new URL(url);
    const reason =
      (errorText.includes('SOCKS') && this.connectionFailure(address.hostname, portOf(address))) ||
      `Chrome says ${errorText}.`;
    if (isPage) this.loadFailure = reason;
    else if (status || !this.#entries.has(`blocked ${address.hostname}`))
      this.add({ kind: 'request-failed', method, url, cause: status ?? reason }, undefined, startedAt);
  };

  /** Says whether it is news. */
  blocked(host: string, reason: Message): boolean {
    const isNews = !this.#blockedLately.has(host) && this.#blockedLately.size < MAX_NOTICES / 2;
    if (isNews) this.#blockedLately.add(host);
    this.refusal = reason;
    this.add({ kind: 'blocked', host, reason }, `blocked ${host}`);
    return isNews;
  }

  add(notice: Notice, key?: string, startedAt?: number): void {
    const shown = this.filter(notice);
    if (shown) this.keep(shown, key, startedAt);
  }

  /** For one that is fit to be told. It replaces an earlier one with the same key. */
  keep(notice: Notice, key = JSON.stringify(notice), startedAt?: number): void {
    if (this.#entries.size >= MAX_NOTICES / 2)
      for (const [known, { toldAt }] of this.#entries) if (toldAt) this.#entries.delete(known);
    const isNoise = ['request-failed', 'script-error', 'blocked'].includes(notice.kind);
    if (this.#entries.size < MAX_NOTICES / (isNoise ? 2 : 1))
      this.#entries.set(key, { notice, startedAt, toldTo: new WeakSet() });
  }

  /** What a reader has yet to hear, by kind, for an action that began at `since`. */
  take(reader: object, since: number): Notice[] {
    const arrivedAt = this.#firstHeard.get(reader) ?? since;
    this.#firstHeard.set(reader, arrivedAt);
    this.refusal = undefined;
    this.#blockedLately.clear();
    const kinds = new Map<Notice['kind'], Notice[]>();
    for (const [key, entry] of this.#entries) {
      const { notice, startedAt = since, toldTo, toldAt = Infinity } = entry;
      if (!LASTING.has(notice.kind)) this.#entries.delete(key);
      if (toldTo.has(reader) || toldAt < arrivedAt || startedAt < since) continue;
      toldTo.add(reader);
      entry.toldAt ??= performance.now();
      kinds.set(notice.kind, [...(kinds.get(notice.kind) ?? []), notice]);
    }
    return [...kinds].flatMap(([kind, all]): Notice[] => {
      const max = kind === 'download' ? MAX_DOWNLOADS_TOLD : MAX_TOLD_OF_A_KIND;
      return all.length > max ? [...all.slice(0, max), { kind: 'omitted', count: all.length - max }] : all;
    });
  }
}
