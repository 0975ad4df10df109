import {
  WheelhouseError,
  domainsOfStartUrl,
  ignore,
  messageOf,
  type AuthBinding,
  type AuthMethodData,
  type Cookie,
  type Redactor,
  type RemoteBrowserProviderContext,
} from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import { z } from 'zod';
import type { Target } from '../browser/connection.ts';
import type { Tabs } from '../browser/tabs.ts';
import { HostList, canonicalHost, classifyLiteral, destinationOf, portOf } from './hosts.ts';

const TOKEN_TIMEOUT_MS = 15_000;
/** A token is renewed when this share of its life has passed. */
const RENEW_AT = 0.9;

const tokenSchema = z.object({
  access_token: z.string().regex(/^[\x21-\x7e]+$/),
  expires_in: z.coerce.number().positive().catch(3600),
});

type OAuth = Extract<AuthMethodData, { Type: 'OAuthClientCredentials' }>;

const basic = (username: string, password: string) =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;

/** Says which of a session's `Auth` bindings an address gets, and makes its headers. */
export class Credentials {
  readonly #rules: { method: AuthMethodData; scheme: string | undefined; hosts: HostList }[];
  readonly #tokens = new Map<OAuth, { token: Promise<string>; renewAt: number }>();

  constructor(
    bindings: readonly AuthBinding[],
    private readonly redactor: Redactor,
  ) {
    this.#rules = bindings.flatMap(({ Domains, Method }) =>
      Domains.map((domain) => ({
        method: Method,
        scheme: /^https?:(?=\/\/)/.exec(domain.trim().toLowerCase())?.[0],
        hosts: new HostList([domain], 'Auth'),
      })),
    );
  }

  /** Whether any binding changes requests. `FormLogin` only gives the agent labels to type. */
  get changesRequests(): boolean {
    return this.#rules.some(({ method }) => method.Type !== 'Basic' || !method.FormLogin);
  }

  /** Whether any binding names this host, whatever the scheme. */
  covers(address: string | URL): boolean {
    return this.#rulesFor(new URL(address)).length > 0;
  }

  /** Nothing goes unencrypted to a public name, unless its binding is written with `http://`. */
  methodFor(address: string | URL): AuthMethodData | undefined {
    const url = new URL(address);
    const isSafe =
      url.protocol === 'https:' || classifyLiteral(url.hostname) !== undefined || !url.hostname.includes('.');
    return this.#rulesFor(url).find(({ scheme }) => (scheme === 'https:' ? url.protocol === scheme : scheme || isSafe))
      ?.method;
  }

  /** Throws if a token cannot be had. */
  async headersFor(address: string | URL): Promise<Record<string, string>> {
    const method = this.methodFor(address);
    switch (method?.Type) {
      case 'Basic':
        return method.FormLogin ? {} : { Authorization: basic(method.Username, method.Password) };
      case 'Bearer':
        return { Authorization: `Bearer ${method.Token.replace(/^bearer +/i, '')}` };
      case 'APIKeyHeader':
        return { [method.HeaderName]: method.HeaderValue };
      case 'Headers':
        return method.Headers;
      case 'OAuthClientCredentials':
        return { Authorization: `Bearer ${await this.#tokenOf(method)}` };
      default:
        return {};
    }
  }

  #rulesFor(url: URL) {
    if (!/^https?:$/.test(url.protocol)) return [];
    return this.#rules.filter(({ hosts }) => hosts.has(canonicalHost(url.hostname), portOf(url)));
  }

  #tokenOf(method: OAuth): Promise<string> {
    const kept = this.#tokens.get(method);
    if (kept && Date.now() < kept.renewAt) return kept.token;
    const token = requestToken(method).then(
      ({ access_token, expires_in }) => {
        this.redactor.Protect('auth', access_token);
        this.#tokens.set(method, { token, renewAt: Date.now() + expires_in * 1000 * RENEW_AT });
        return access_token;
      },
      (cause: unknown) => {
        this.#tokens.delete(method);
        const message = `No OAuth token came from ${new URL(method.TokenEndpoint).host}: ${messageOf(cause)}. Check TokenEndpoint, ClientId and ClientSecret.`;
        throw new WheelhouseError('unauthenticated', message, { cause });
      },
    );
    this.#tokens.set(method, { token, renewAt: Infinity });
    return token;
  }
}

async function requestToken(method: OAuth): Promise<z.infer<typeof tokenSchema>> {
  const { TokenEndpoint, ClientId, ClientSecret, Scopes = [] } = method;
  const grant = { grant_type: 'client_credentials', ...(Scopes.length > 0 && { scope: Scopes.join(' ') }) };
  const post = (fields: Record<string, string>, headers?: Record<string, string>) =>
    fetch(TokenEndpoint, {
      method: 'POST',
      headers: { accept: 'application/json', ...headers },
      body: new URLSearchParams({ ...grant, ...fields }),
      redirect: 'error',
      signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS),
    });
  let response = await post({ client_id: ClientId, client_secret: ClientSecret });
  // RFC 6749 lets a server take the client's secret in a header only, and forbids sending it both ways at once.
  if (response.status === 400 || response.status === 401) {
    await response.body?.cancel();
    response = await post({}, { authorization: basic(encodeURIComponent(ClientId), encodeURIComponent(ClientSecret)) });
  }
  const token = tokenSchema.safeParse(await response.json().catch(() => undefined));
  if (response.ok && token.success) return token.data;
  throw new Error(response.ok ? 'its reply has no access_token' : `it answered with HTTP ${response.status}`);
}

/** A cookie as CDP and Playwright both name its fields, without its domain. */
export function cookieFields({ Name, Value, Path = '/', Secure, HttpOnly, SameSite, Expires }: Cookie) {
  return {
    name: Name,
    value: Value,
    path: Path,
    secure: Secure,
    httpOnly: HttpOnly,
    sameSite: SameSite,
    expires: Expires,
  };
}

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
          // The site has not had this request yet.
          this.tabs.tabOf(paused.frameId)?.resubmits.allow(paused.frameId);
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

  /**
   * Whether the page that made a request may use its credentials. Otherwise any site could call a bound API as the
   * user.
   */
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

  /**
   * Only a page of an origin can write its storage, so a stub page does that and reloads, before the site's scripts
   * run.
   */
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
