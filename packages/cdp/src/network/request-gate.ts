import { ignore, type Message } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';
import type { Protocol } from 'puppeteer-core';
import { CDPSessionEvent, type CDPSession, type Target } from '../browser/connection.ts';
import type { Tabs } from '../browser/tabs.ts';
import { portOf } from './hosts.ts';
import { FROM_PUBLIC_PAGE, isLoopbackUrl, type ProxyRules } from './network-policy.ts';
import { stopProgramRedirect } from './program-redirects.ts';
import type { Paused, SiteAuth } from './site-auth.ts';

const DOCUMENTS: Protocol.Fetch.RequestPattern = { resourceType: 'Document' };
const DOCUMENT_RESPONSES: Protocol.Fetch.RequestPattern = { ...DOCUMENTS, requestStage: 'Response' };
/** Wider than loopback; the policy decides. */
const MAYBE_LOOPBACK = ['*://*localhost*', '*://127.*', '*://0.*', '*://[*', '*://*@*'];

const MAX_WORKER_ORIGINS = 50;

export type SignIn = { username: string; password: string };

/** Stands in for the network, or for the browser. Each method returns undefined for what it leaves alone. */
export interface DocumentSource {
  /** Answers a request for a document, which then reaches no site. */
  answer(target: Target, paused: Paused): Promise<unknown> | undefined;
  /** Takes over the response to a request that was allowed. */
  take(target: Target, paused: Paused): Promise<unknown> | undefined;
}

/** The rules that depend on what a request is for, which the proxy cannot see: pages, and who reaches loopback. */
export class RequestGate {
  /** The address that the agent is opening. It may reach loopback, whichever page the tab shows. */
  intendedUrl: string | undefined;
  /** Asks the person driving, if there is one. Unanswered, the site's own refusal is shown. */
  askForPassword: ((site: Protocol.Fetch.AuthChallenge) => Promise<SignIn | undefined>) | undefined;
  readonly #fromLoopback = new LRUCache<string, true>({ max: 2000 });
  /** The origins whose pages a service worker fetches. Such a request does not count as one for a document. */
  readonly #workerOrigins = new Set<string>();
  readonly #watched = new Set<Target>();

  constructor(
    private readonly tabs: Tabs,
    private readonly rules: ProxyRules,
    private readonly auth: SiteAuth,
    private readonly hasProxy: boolean,
    private readonly documents: DocumentSource,
  ) {}

  async start(): Promise<void> {
    if (!this.tabs.sharing) return this.#watch(this.tabs.connection);
    // Interception for the whole browser would hold up other people's tabs.
    const watchTree = async (session: CDPSession): Promise<void> => {
      session.on(CDPSessionEvent.SessionAttached, (child) => void watchTree(child).catch(ignore));
      session.on(CDPSessionEvent.Disconnected, () => void this.#watched.delete(session));
      await this.#watch(session);
    };
    this.tabs.onSession = (session) => void watchTree(session).catch(ignore);
    await Promise.all(this.tabs.all.map(({ session }) => watchTree(session)));
  }

  /** Call when the rules have changed. */
  async intercept(): Promise<void> {
    await Promise.all([...this.#watched].map((target) => this.#enable(target)));
  }

  /** Call for each page that a service worker has given. */
  noteWorker(url: string): void {
    const { origin } = new URL(url);
    if (this.#workerOrigins.has(origin) || this.#workerOrigins.size >= MAX_WORKER_ORIGINS) return;
    this.#workerOrigins.add(origin);
    this.intercept().catch(ignore);
  }

  #watch(target: Target): Promise<void> {
    this.#watched.add(target);
    target.on('Fetch.requestPaused', (paused) => void this.#judge(target, paused).catch(ignore));
    target.on('Fetch.authRequired', (challenge) => void this.#answer(target, challenge).catch(ignore));
    return this.#enable(target);
  }

  /** Pauses no more requests than the rules need to see. */
  async #enable(target: Target): Promise<void> {
    const { policy } = this.rules;
    const suspects = !this.hasProxy ? policy.refusablePatterns : policy.guardsLoopback ? MAYBE_LOOPBACK : [];
    const patterns: Protocol.Fetch.RequestPattern[] = [
      DOCUMENTS,
      DOCUMENT_RESPONSES,
      ...(this.auth.isInUse ? ['*'] : suspects).map((urlPattern) => ({ urlPattern })),
    ];
    for (const origin of this.#workerOrigins)
      for (const requestStage of ['Request', 'Response'] as const)
        patterns.push({ urlPattern: `${origin}/*`, resourceType: 'XHR', requestStage });
    await target.send('Fetch.enable', { patterns, handleAuthRequests: true });
  }

  async #judge(target: Target, paused: Paused): Promise<unknown> {
    const { requestId, request, resourceType } = paused;
    if (paused.responseStatusCode !== undefined || paused.responseErrorReason)
      return (
        stopProgramRedirect(this.tabs, target, paused) ??
        this.documents.take(target, paused) ??
        target.send('Fetch.continueRequest', { requestId })
      );
    const answered = resourceType === 'Document' ? this.documents.answer(target, paused) : undefined;
    if (answered) return answered;
    const isPage = resourceType === 'Document' && !this.tabs.isSubframe(paused.frameId);
    const refusal = this.#refuse(paused, isPage);
    if (!refusal) return this.#send(target, paused, isPage);
    this.rules.onBlocked(new URL(request.url).hostname, refusal);
    // An aborted navigation leaves the page where it was, rather than on an error page.
    return target.send('Fetch.failRequest', {
      requestId,
      errorReason: resourceType === 'Document' ? 'Aborted' : 'BlockedByClient',
    });
  }

  async #send(target: Target, paused: Paused, isPage: boolean): Promise<unknown> {
    for (const { resubmits } of this.tabs.everyTab) {
      const held = resubmits.hold(paused);
      if (!held) continue;
      if (await held) break;
      return target.send('Fetch.failRequest', { requestId: paused.requestId, errorReason: 'Aborted' });
    }
    return this.auth.send(target, paused, isPage);
  }

  async #answer(target: Target, { requestId, authChallenge }: Protocol.Fetch.AuthRequiredEvent): Promise<void> {
    const given = await this.askForPassword?.(authChallenge);
    const authChallengeResponse = { response: given ? 'ProvideCredentials' : 'CancelAuth', ...given } as const;
    await target.send('Fetch.continueWithAuth', { requestId, authChallengeResponse });
  }

  #refuse(paused: Paused, isPage: boolean): Message | undefined {
    const { policy } = this.rules;
    const url = new URL(paused.request.url);
    if (!/^https?:$/.test(url.protocol)) return undefined;
    const refusal = isPage ? policy.refusePage(url) : this.hasProxy ? undefined : policy.refuseRequest(url);
    if (refusal || !policy.needsLocalOrigin(url.hostname, portOf(url))) return refusal;
    return this.#hasLocalOrigin(paused, isPage) ? undefined : FROM_PUBLIC_PAGE;
  }

  #hasLocalOrigin({ request, requestId, frameId, redirectedRequestId }: Paused, isPage: boolean): boolean {
    const source = request.headers.Origin ?? request.headers.Referer;
    const local = redirectedRequestId
      ? this.#fromLoopback.delete(redirectedRequestId)
      : (isPage && request.url === this.intendedUrl) ||
        isLoopbackUrl(source === 'null' || !source ? this.tabs.originOf(frameId) : source);
    if (local) this.#fromLoopback.set(requestId, true);
    return local;
  }
}
