import { DEFAULT_VIEWPORT, WheelhouseError, ignore, type Viewport } from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import { afterHandover, type CDPSession, type Connection } from './connection.ts';
import { Emulation, release } from './emulation.ts';
import { AUTO_ATTACH } from './frames.ts';
import { Freezes } from './freezes.ts';
import type { Notices } from './notices.ts';
import { Tab, type Changes, type ReportListener } from './tab.ts';

export const MAX_TABS = 50;
const NEW_TAB_GRACE_MS = 500;
const OPEN_TIMEOUT_MS = 30_000;
/** A page that neither closes nor objects in this time has hung. */
const UNLOAD_TIMEOUT_MS = 3000;

/** In a Chrome that others use too, a session keeps to a browser context of its own, or to its own tabs. */
export type Sharing = 'own-context' | 'own-tabs';

/** The browser's tabs. A new one becomes the active one, and when it closes its opener is active again. */
export class Tabs {
  /** Set in a shared browser, where the session has a context of its own. */
  contextId: string | undefined;
  /**
   * Set once the session has a secret or a private turn. The browser's title events lag, and may hold an old, unmasked
   * title.
   */
  titlesComeFromPage = false;
  /** Is given each new tab before any of its page runs. */
  onSession: ((session: CDPSession) => void) | undefined;
  /** Is given the session of each process that a tab's frames run in. */
  onProcess: ((session: CDPSession, tab: Tab) => void) | undefined;
  viewport = DEFAULT_VIEWPORT;
  readonly emulation: Emulation = new Emulation(this);
  /** Runs in our world of each new document. */
  script: string | undefined;
  readonly reportListeners = new Set<ReportListener>();
  readonly freezes: Freezes = new Freezes(this, () => this.changes.announce());
  /** Until this time, a tab that a page opens stays behind the active one. */
  opensBehindUntil = 0;

  /** Tabs that appeared while we were opening one. Only the reply says which of them is ours. */
  readonly #undecided = new Set<Protocol.Target.AttachedToTargetEvent[]>();
  readonly #created = new Set<string>();
  /** Tabs for the server's own use, by target. */
  readonly #unlisted = new Map<string, CDPSession | undefined>();
  /** The most recently active last. */
  #tabs: Tab[] = [];
  #active: Tab | undefined;
  #opened = 0;
  #leaving = false;
  #expected: object | undefined;

  constructor(
    readonly connection: Connection,
    readonly changes: Changes,
    readonly notices: Notices,
    readonly sharing?: Sharing,
  ) {}

  /** A closed tab stays active for the moment that its replacement takes to open. */
  get active(): Tab {
    if (!this.#active) throw new WheelhouseError('unavailable', 'The browser has no tab yet.');
    return this.#active;
  }

  /** By number, without the tabs that were left open in someone's private turn. */
  get all(): Tab[] {
    return this.#tabs.filter(({ privateTo }) => !privateTo).sort((a, b) => a.number - b.number);
  }

  get everyTab(): readonly Tab[] {
    return this.#tabs;
  }

  get expectingTab(): boolean {
    return this.#expected !== undefined || this.active.closed;
  }

  async start(): Promise<void> {
    const { connection } = this;
    connection.on('Target.attachedToTarget', (attached) => this.#attached(attached));
    connection.on('Target.detachedFromTarget', ({ targetId }) => this.#detached(targetId));
    connection.on('Target.targetInfoChanged', ({ targetInfo: { targetId, title } }) => {
      const tab = this.#tabs.find(({ id }) => id === targetId);
      const page = this.titlesComeFromPage && tab?.frames.main;
      if (page) page.call('reportTitle').catch(ignore);
      else if (tab) tab.retitle(title);
      else this.changes.announce();
    });
    if (this.sharing === 'own-context') {
      this.contextId = (
        await connection.send('Target.createBrowserContext', { disposeOnDetach: true })
      ).browserContextId;
    }
    const filter = [{ type: 'page' }];
    await Promise.all([
      connection.send('Target.setDiscoverTargets', { discover: true, filter }),
      connection.send('Target.setAutoAttach', { ...AUTO_ATTACH, filter }),
    ]);
    await (this.#active ?? (await this.open())).ready;
  }

  async open(): Promise<Tab> {
    const targetId = await this.#create();
    await this.changes.until(() => this.#active?.id === targetId, OPEN_TIMEOUT_MS);
    await this.active.ready;
    return this.active;
  }

  /** A tab that is neither listed nor shown. It is paused, and the caller closes it. */
  async openUnlisted(): Promise<{ targetId: string; session: CDPSession }> {
    const targetId = await this.#create(true);
    await this.changes.until(() => this.#unlisted.get(targetId), OPEN_TIMEOUT_MS);
    const session = this.#unlisted.get(targetId);
    if (!session) throw new WheelhouseError('unavailable', 'The browser did not open a tab.');
    return { targetId, session };
  }

  tabOf(frameId: string): Tab | undefined {
    return this.#tabs.find(({ id, frames }) => id === frameId || frames.has(frameId));
  }

  /** Whether a target is this session's, and not one that somebody else has in the same Chrome. */
  owns({ targetId, browserContextId, openerId }: Protocol.Target.TargetInfo): boolean {
    if (this.sharing === 'own-context') return browserContextId === this.contextId;
    return !this.sharing || this.#created.has(targetId) || this.#tabs.some(({ id }) => id === openerId);
  }

  /** Closes the session's context, or its tabs, in a shared browser. */
  async leave(): Promise<void> {
    this.#leaving = true;
    if (this.contextId)
      await this.connection.send('Target.disposeBrowserContext', { browserContextId: this.contextId });
    else if (this.sharing)
      await Promise.all(
        [...this.#tabs.map(({ id }) => id), ...this.#unlisted.keys()].map((targetId) =>
          this.connection.send('Target.closeTarget', { targetId }),
        ),
      );
  }

  runInNewDocuments(source: string): void {
    this.script = source;
    for (const { frames } of this.#tabs) frames.runInNewDocuments(source);
  }

  activate(tab: Tab): void {
    this.#tabs = [...this.#tabs.filter((other) => other !== tab), tab];
    if (this.#active) tab.session.send('Page.bringToFront').catch(ignore);
    // Chrome gives a tab that was opened behind the window's size as it comes to the front, which cuts its picture.
    if (this.#active && tab !== this.#active) tab.applyViewport().catch(ignore);
    this.#active = tab;
    this.changes.announce();
  }

  async close(tab: Tab): Promise<void> {
    // Some vendors end a browser at the moment that it has no page.
    if (this.all.every((other) => other === tab)) await this.open();
    await this.connection.send('Target.closeTarget', { targetId: tab.id });
    await this.changes.until(() => tab.closed, OPEN_TIMEOUT_MS);
  }

  /** Closes a tab as its own button does. If its page objects, it comes to the front and stays open, with a dialog. */
  async askToClose(tab: Tab): Promise<void> {
    const { dialogs } = tab;
    const isAsking = () => dialogs.pages?.shown.Kind === 'beforeunload';
    if (tab.crashed) return this.close(tab);
    dialogs.declineResubmit();
    // The page cannot object while it has a dialog open, and one about leaving may be for another address.
    await this.#dismissDialog(tab);
    const { stays } = dialogs;
    if (this.all.every((other) => other === tab)) await this.#keepAliveFor(tab, () => dialogs.stays !== stays);
    afterHandover(() => tab.session.send('Page.close')).catch(ignore);
    const deadline = performance.now() + UNLOAD_TIMEOUT_MS;
    const hasAnswered = () => this.changes.until(() => tab.closed || dialogs.open, deadline - performance.now());
    while ((await hasAnswered()) && dialogs.pages && !isAsking() && performance.now() < deadline)
      await this.#dismissDialog(tab);
    if (tab.closed) await this.changes.until(() => !this.active.closed, OPEN_TIMEOUT_MS);
    if (tab.closed) return;
    if (isAsking() || this.#tabs.some((other) => other !== tab && other.dialogs.pages)) {
      // Another tab's dialog may be what keeps it from answering.
      if (tab !== this.#active) this.activate(tab);
      if (await this.changes.until(() => dialogs.open, UNLOAD_TIMEOUT_MS)) return;
    }
    await this.close(tab).catch(ignore);
  }

  async #dismissDialog({ dialogs }: Tab): Promise<void> {
    const dialog = dialogs.pages;
    dialog?.answer(false).catch(ignore);
    await this.changes.until(() => !dialog || dialogs.pages !== dialog, UNLOAD_TIMEOUT_MS);
  }

  /** Keeps a page open, which nobody sees, until the last tab has been replaced or has stayed. */
  async #keepAliveFor(tab: Tab, hasStayed: () => boolean): Promise<void> {
    const { targetId } = await this.openUnlisted();
    const over = new AbortController();
    this.changes.follow(() => {
      if (!hasStayed() && this.#active === tab) return;
      over.abort();
      this.connection.send('Target.closeTarget', { targetId }).catch(ignore);
    }, over.signal);
  }

  async resize(viewport: Viewport): Promise<void> {
    if (viewport.Width === this.viewport.Width && viewport.Height === this.viewport.Height) return;
    this.viewport = viewport;
    // A tab behind a dialog does not answer, so only the active one is awaited.
    for (const tab of this.#tabs) if (tab !== this.#active) tab.applyViewport().catch(ignore);
    await this.active.applyViewport();
  }

  /** An unknown frame counts as a top-level page, to which the stricter rules apply. */
  isSubframe(frameId: string): boolean {
    return this.#tabs.some((tab) => tab.id !== frameId && tab.frames.has(frameId));
  }

  /** Whose script a request from this frame comes from. A new tab's first request comes from its opener. */
  originOf(frameId: string): string | undefined {
    const tab = this.tabOf(frameId);
    const origin = tab?.frames.originOf(frameId);
    return tab?.opener && tab.loads.commits === 0 ? this.originOf(tab.opener.id) : origin;
  }

  async #create(isUnlisted = false): Promise<string> {
    const appeared: Protocol.Target.AttachedToTargetEvent[] = [];
    this.#undecided.add(appeared);
    try {
      const { targetId } = await this.connection.send('Target.createTarget', {
        url: 'about:blank',
        background: isUnlisted || undefined,
        browserContextId: this.contextId,
      });
      this.#created.add(targetId);
      if (isUnlisted) this.#unlisted.set(targetId, undefined);
      return targetId;
    } finally {
      this.#undecided.delete(appeared);
      for (const attached of appeared) this.#attached(attached);
    }
  }

  #attached(attached: Protocol.Target.AttachedToTargetEvent): void {
    const { sessionId, targetInfo } = attached;
    const session = this.connection.session(sessionId);
    if (!session || targetInfo.type !== 'page') return;
    const [waiting] = this.#undecided;
    if (waiting && !targetInfo.openerId && !this.#created.has(targetInfo.targetId)) return void waiting.push(attached);
    if (!this.owns(targetInfo)) return release(session);
    this.onSession?.(session);
    if (this.#unlisted.has(targetInfo.targetId)) {
      this.#unlisted.set(targetInfo.targetId, session);
      return this.changes.announce();
    }
    const openedByPage = this.#expected !== undefined || targetInfo.openerId !== undefined;
    this.#expected = undefined;
    if (this.#tabs.length >= MAX_TABS) {
      session.send('Runtime.runIfWaitingForDebugger').catch(ignore);
      this.connection.send('Target.closeTarget', { targetId: targetInfo.targetId }).catch(ignore);
      return this.notices.add({ kind: 'limit', reason: `The page could not open a tab, since ${MAX_TABS} are open.` });
    }
    const opener = openedByPage ? (this.#tabs.find(({ id }) => id === targetInfo.openerId) ?? this.#active) : undefined;
    if (opener) this.emulation.correctFirstRequest(session);
    const tab = new Tab(++this.#opened, targetInfo.targetId, session, opener, this);
    // Chrome tells of a title late or never, and nobody reads a tab that loads behind.
    session.on('Page.domContentEventFired', () => {
      if (tab !== this.#active) tab.frames.main?.call('reportTitle').catch(ignore);
    });
    // Its first request may come a moment after the tab does.
    if (opener) tab.loads.expect(tab.id, NEW_TAB_GRACE_MS);
    const isBehind = opener !== undefined && performance.now() < this.opensBehindUntil;
    if (isBehind) this.#tabs.unshift(tab);
    this.activate(isBehind ? this.active : tab);
    if (opener) this.notices.add({ kind: 'tab', change: isBehind ? 'opened-behind' : 'opened', tab: tab.number });
  }

  expectTab(): void {
    const expectation = (this.#expected = {});
    setTimeout(() => {
      if (this.#expected === expectation) this.#expected = undefined;
      this.changes.announce();
    }, NEW_TAB_GRACE_MS).unref();
  }

  #detached(targetId: string | undefined): void {
    this.#unlisted.delete(targetId ?? '');
    const tab = this.#tabs.find(({ id }) => id === targetId);
    if (!tab) return;
    tab.closed = true;
    this.#tabs = this.#tabs.filter((other) => other !== tab);
    tab.dialogs.close();
    tab.frames.close();
    const open = this.#tabs.filter(({ privateTo }) => !privateTo);
    const next = open.find((other) => other === tab.opener) ?? open.at(-1);
    if (!next && !this.#leaving) this.open().catch(ignore);
    else if (next && tab === this.#active) this.activate(next);
    if (!tab.privateTo) this.notices.add({ kind: 'tab', change: 'closed', tab: tab.number });
  }
}
