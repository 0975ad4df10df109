import {
  domainsOfStartUrl,
  ignore,
  messageOf,
  type AuthBinding,
  type Cookie,
  type RemoteBrowserProviderContext,
} from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import type { Target } from '../browser/connection.ts';
import type { Tabs } from '../browser/tabs.ts';
import { Credentials, cookieFields } from './credentials.ts';
import { destinationOf } from './hosts.ts';

export type Paused = Protocol.Fetch.RequestPausedEvent;

/** `prepared` has the origins that have been given their cookies or stored items. */
type CredentialSet = { credentials: Credentials; prepared: Map<string, Promise<unknown>> };

/** Applies a session's `Auth` to each site when the browser first asks for it, and to no other. */
export class SiteAuth {
  readonly #sets: CredentialSet[] = [];

  constructor(
    private readonly tabs: Tabs,
    private readonly context: RemoteBrowserProviderContext,
  ) {
    if (context.Options.Auth) this.#add(context.Options.Auth.Bindings);
  }

  /** Whether every request must pass through `send`. */
  get isInUse(): boolean {
    return this.#sets.some(({ credentials }) => credentials.changesRequests);
  }

  /** Also gives cookies and stored items to the pages that are open already. */
  async add(bindings: readonly AuthBinding[]): Promise<void> {
    this.context.Secrets.AddAuth(bindings);
    const { credentials, prepared } = this.#add(bindings);
    for (const { frames } of this.tabs.all) {
      for (const document of frames.documents) {
        const url = URL.parse(frames.originOf(document.frameId) ?? '');
        if (!url || prepared.has(url.origin)) continue;
        const method = credentials.methodFor(url);
        if (method?.Type === 'CookieInjection') prepared.set(url.origin, this.#setCookies(url, method.Cookies));
        if (method?.Type === 'LocalStorageInjection')
          prepared.set(url.origin, document.call('storeItems', method.Items).catch(ignore));
        await prepared.get(url.origin);
      }
    }
  }

  /** Lets a request that the policy allows go on its way. Chrome drops these headers at a redirect, and asks again. */
  async send(target: Target, paused: Paused, isPage: boolean): Promise<void> {
    const { requestId, request } = paused;
    const url = new URL(request.url);
    const added: Record<string, string> = {};
    try {
      for (const { credentials, prepared } of this.#sets) {
        const method = credentials.methodFor(url);
        if (!method && isPage && credentials.covers(url)) {
          const reason = `Auth was not sent to ${url.host} over plain http. Use https, or write its domain as http://${url.host}.`;
          this.tabs.notices.add({ kind: 'auth', reason });
        }
        const isFirst = !prepared.has(url.origin);
        if (method?.Type === 'LocalStorageInjection' && paused.resourceType === 'Document' && isFirst) {
          prepared.set(url.origin, Promise.resolve());
          return await this.#storeThenReload(target, requestId, method.Items);
        }
        if (method?.Type === 'CookieInjection') {
          if (isFirst) prepared.set(url.origin, this.#setCookies(url, method.Cookies));
          await prepared.get(url.origin);
        }
        const headers = await credentials.headersFor(url);
        if (Object.keys(headers).length > 0 && (isPage || this.#isTrusted(paused))) Object.assign(added, headers);
      }
    } catch (error) {
      this.tabs.notices.add({ kind: 'auth', reason: messageOf(error), failed: true });
      return target.send('Fetch.failRequest', { requestId, errorReason: 'AccessDenied' });
    }
    const replaced = Object.keys(added).map((name) => name.toLowerCase());
    const kept = Object.entries(request.headers).filter(([name]) => !replaced.includes(name.toLowerCase()));
    const headers =
      replaced.length > 0 ? [...kept, ...Object.entries(added)].map(([name, value]) => ({ name, value })) : undefined;
    await target.send('Fetch.continueRequest', { requestId, headers });
  }

  #add(bindings: readonly AuthBinding[]): CredentialSet {
    const set = { credentials: new Credentials(bindings, this.context.Secrets), prepared: new Map() };
    this.#sets.push(set);
    return set;
  }

  /** Or any site that the browser visits could call a bound API in the user's name, and read its replies. */
  #isTrusted({ request, frameId }: Paused): boolean {
    const { StartUrl, AllowedDomains = [] } = this.context.Options;
    const source = URL.parse(request.headers.Origin ?? request.headers.Referer ?? this.tabs.originOf(frameId) ?? '');
    const named = [...domainsOfStartUrl(StartUrl), ...AllowedDomains.filter((domain) => domain.trim() !== '*')];
    const isBound = source && this.#sets.some(({ credentials }) => credentials.covers(source));
    if (isBound || destinationOf(source?.href).isAmong(named)) return true;
    const reason = `Auth was not sent with a request that ${source?.host ?? 'an unknown page'} made, since that site is not in Auth, StartUrl or AllowedDomains.`;
    this.tabs.notices.add({ kind: 'auth', reason });
    return false;
  }

  #setCookies(url: URL, cookies: Cookie[]): Promise<unknown> {
    return this.tabs.connection.send('Storage.setCookies', {
      browserContextId: this.tabs.contextId,
      cookies: cookies.map((cookie) => ({
        ...cookieFields(cookie),
        ...(cookie.Domain ? { domain: cookie.Domain } : { url: url.origin }),
      })),
    });
  }

  /** Only a page of an origin can write its storage, so one stands in for a moment, before any of the site's script. */
  async #storeThenReload(target: Target, requestId: string, items: Record<string, string>): Promise<void> {
    const entries = JSON.stringify(Object.entries(items)).replaceAll('<', '\\u003c');
    const page = `<script>try { for (const item of ${entries}) localStorage.setItem(...item); } finally { location.reload(); }</script>`;
    await target.send('Fetch.fulfillRequest', {
      requestId,
      responseCode: 200,
      responseHeaders: [
        { name: 'Content-Type', value: 'text/html; charset=utf-8' },
        { name: 'Cache-Control', value: 'no-store' },
      ],
      body: Buffer.from(page).toString('base64'),
    });
  }
}
