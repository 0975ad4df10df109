import { isDeepStrictEqual } from 'node:util';
import { ignore, readPosition, type BrowserSettings } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';
import type { Protocol } from 'puppeteer-core';
import { CDPSessionEvent, type CDPSession, type Connection } from './connection.ts';
import { AUTO_ATTACH } from './frames.ts';
import { identityOf, languagesOf, withHints, type BrowserIdentity } from './identity.ts';

const DEFAULT_ACCURACY_METRES = 50;
/** Chrome never stops a service worker that is attached, so the oldest are let go. */
const MAX_SERVICE_WORKERS = 16;
/** A process lets go of a page a little after the browser has said that it left. */
const RENEWAL_DELAYS_MS = [0, 50, 250, 1000];
const BACKGROUND_WORKERS = ['service_worker', 'shared_worker'];

interface Owner {
  readonly connection: Connection;
  readonly contextId: string | undefined;
  readonly sharing?: string;
  readonly everyTab: readonly { session: CDPSession }[];
  owns(target: Protocol.Target.TargetInfo): boolean;
}

/** Gives each tab, frame and worker the session's identity, locale, time zone and position, before any of it runs. */
export class Emulation {
  #settings: BrowserSettings = {};
  #identity: BrowserIdentity | undefined;
  /** Those that need their locale and time zone renewed. */
  readonly #regional = new Set<CDPSession>();
  readonly #serviceWorkers = new LRUCache<string, CDPSession>({ max: MAX_SERVICE_WORKERS, dispose: release });
  #watching: Promise<void> | undefined;
  #renewals: NodeJS.Timeout[] = [];

  constructor(private readonly tabs: Owner) {}

  /** Does all that a session with no settings needs, so that a spare has done it. `own` replaces the browser's identity. */
  prepare(own: BrowserIdentity | undefined): void {
    this.#identity = own;
    // Nothing waits for these, since Chrome carries out commands in order.
    this.#setGeolocationPermission('denied').catch(ignore);
    if (own) this.#applyToAll().catch(ignore);
  }

  async start(settings: BrowserSettings): Promise<void> {
    const { UserAgent, Locale, TimeZone, Geolocation } = (this.#settings = settings);
    if (UserAgent) this.#identity = identityOf(UserAgent);
    if (UserAgent || Locale || TimeZone || Geolocation)
      await Promise.all([this.#applyToAll(), Geolocation && this.#setGeolocationPermission('granted')]);
  }

  /** For a tab, or a frame in a process of its own. */
  applyToPage(session: CDPSession): Promise<unknown> {
    const { Geolocation } = this.#settings;
    // The position is the whole tab's, and a frame that had set it would take it away on leaving.
    const position = Geolocation && isTopLevel(session) && readPosition(Geolocation);
    const hasNoHints = this.#identity && !this.#identity.hints;
    return Promise.all([
      this.#identify(session),
      this.#followRegion(session),
      position &&
        session.send('Emulation.setGeolocationOverride', {
          latitude: position.Latitude,
          longitude: position.Longitude,
          accuracy: position.Accuracy ?? DEFAULT_ACCURACY_METRES,
        }),
      hasNoHints &&
        session.send('Page.addScriptToEvaluateOnNewDocument', {
          source: 'delete Navigator.prototype.userAgentData',
          runImmediately: true,
        }),
    ]);
  }

  /**
   * Chrome has chosen the hints of a popup's first request before the popup can be told anything. In a shared browser
   * they stay, since the request gate has the tab's one interceptor.
   */
  correctFirstRequest(popup: CDPSession): void {
    const identity = this.#identity;
    if (!identity || this.tabs.sharing) return;
    popup.on('Fetch.requestPaused', ({ requestId, request }) => {
      const corrected = withHints(request.headers, identity.hints);
      const isSame = isDeepStrictEqual(corrected, request.headers);
      const headers = isSame ? undefined : Object.entries(corrected).map(([name, value]) => ({ name, value }));
      popup.send('Fetch.continueRequest', { requestId, headers }).catch(ignore);
    });
    popup.once('Page.frameNavigated', () => void popup.send('Fetch.disable').catch(ignore));
    popup.send('Fetch.enable', { patterns: [{ resourceType: 'Document' }] }).catch(ignore);
  }

  /** Resumes a page's worker. It inherits all but its languages and platform, and is let go unless those are set. */
  startWorker(worker: CDPSession): void {
    const { UserAgent, Locale } = this.#settings;
    if (!UserAgent && !Locale) return release(worker);
    worker.on(CDPSessionEvent.SessionAttached, (nested) => this.startWorker(nested));
    worker.send('Target.setAutoAttach', AUTO_ATTACH).catch(ignore);
    this.#resume(worker);
  }

  #applyToAll(): Promise<unknown> {
    const pages = this.tabs.everyTab.map(({ session }) => this.applyToPage(session));
    return Promise.all([...pages, (this.#watching ??= this.#watchBackgroundWorkers())]);
  }

  async #setGeolocationPermission(setting: 'granted' | 'denied'): Promise<void> {
    const { connection, contextId: browserContextId, sharing } = this.tabs;
    // It would apply to the tabs of the browser's owner too.
    if (sharing === 'own-tabs') return;
    await connection.send('Browser.setPermission', { permission: { name: 'geolocation' }, setting, browserContextId });
  }

  /** These belong to no tab, and have a process of their own. */
  async #watchBackgroundWorkers(): Promise<void> {
    const { connection, sharing } = this.tabs;
    if (sharing === 'own-tabs') return;
    connection.on('Target.attachedToTarget', ({ sessionId, targetInfo }) => {
      const worker = connection.session(sessionId);
      if (!worker || !BACKGROUND_WORKERS.includes(targetInfo.type)) return;
      if (!this.tabs.owns(targetInfo)) return release(worker);
      if (targetInfo.type === 'service_worker') this.#serviceWorkers.set(sessionId, worker);
      // It waits again each time that it is restarted.
      worker.on('Inspector.targetReloadedAfterCrash', () => this.#resume(worker));
      this.#followRegion(worker)?.catch(ignore);
      this.#resume(worker);
    });
    const filter = ['page', ...BACKGROUND_WORKERS].map((type) => ({ type }));
    await connection.send('Target.setAutoAttach', { ...AUTO_ATTACH, filter });
  }

  #resume(worker: CDPSession): void {
    const identity = this.#settings.UserAgent ? this.#identity : undefined;
    Promise.all([
      this.#identify(worker),
      identity && worker.send('Runtime.evaluate', { expression: workerNavigatorScript(identity) }),
      worker.send('Runtime.runIfWaitingForDebugger'),
    ]).catch(ignore);
  }

  #identify(session: CDPSession): Promise<unknown> | undefined {
    const { Locale } = this.#settings;
    if (!this.#identity && !Locale) return undefined;
    // An empty user agent leaves the browser's own, with its hints.
    const { userAgent = '', platform, hints: userAgentMetadata } = this.#identity ?? {};
    const acceptLanguage = Locale && languagesOf(Locale);
    return session.send('Emulation.setUserAgentOverride', { userAgent, platform, userAgentMetadata, acceptLanguage });
  }

  /** A process has one locale and time zone, and loses them when the target that set them leaves it. */
  #followRegion(session: CDPSession): Promise<unknown> | undefined {
    if (!this.#settings.Locale && !this.#settings.TimeZone) return undefined;
    this.#regional.add(session);
    session.on('Page.frameNavigated', () => this.#regional.size > 1 && this.#renewRegions());
    session.on(CDPSessionEvent.Disconnected, () => {
      this.#regional.delete(session);
      this.#renewRegions();
    });
    return this.#setRegion(session);
  }

  #renewRegions(): void {
    const renew = () => this.#regional.forEach((session) => void this.#setRegion(session).catch(ignore));
    this.#renewals.forEach(clearTimeout);
    this.#renewals = RENEWAL_DELAYS_MS.map((ms) => setTimeout(renew, ms).unref());
  }

  #setRegion(session: CDPSession): Promise<unknown> {
    const { Locale: locale, TimeZone: timezoneId } = this.#settings;
    return Promise.all([
      // It is refused if another target in the process has set it.
      locale && session.send('Emulation.setLocaleOverride', { locale }).catch(ignore),
      timezoneId && session.send('Emulation.setTimezoneOverride', { timezoneId }),
    ]);
  }
}

/** Puppeteer gives a session with no parent as its own. */
const isTopLevel = (session: CDPSession) => session.parentSession() === session;

/** Resumes and detaches from a target that auto-attach has paused. */
export function release(session: CDPSession): void {
  session.send('Runtime.runIfWaitingForDebugger').catch(ignore);
  const parent = isTopLevel(session) ? session.connection() : session.parentSession();
  parent?.send('Target.detachFromTarget', { sessionId: session.id() }).catch(ignore);
}

/** Chrome's override leaves these as they were in a worker. */
function workerNavigatorScript({ userAgent, platform, hints }: BrowserIdentity): string {
  const values = JSON.stringify({ userAgent, appVersion: userAgent.replace(/^[^/]*\//, ''), platform });
  return `for (const [name, value] of Object.entries(${values}))
    Object.defineProperty(WorkerNavigator.prototype, name, { get: () => value });
  ${hints ? '' : 'delete WorkerNavigator.prototype.userAgentData;'}`;
}
