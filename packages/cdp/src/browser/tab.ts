import { setTimeout } from 'node:timers/promises';
import { TIMED_OUT, ignore, within, type PageDialog, type Viewport } from '@wheelhouse/base';
import type { PageReport } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import { afterHandover, type CDPSession } from './connection.ts';
import { Dialogs } from './dialogs.ts';
import type { Emulation } from './emulation.ts';
import { Frames, type PageDocument } from './frames.ts';
import { withRemedy } from './load-remedies.ts';
import { Loads, type LoadFailure } from './loads.ts';
import type { Notices } from './notices.ts';
import { Resubmits } from './resubmits.ts';

/** Text from a page is kept up to this length, so that a secret in it is still whole when it is masked. */
export const MAX_RAW_LENGTH = 64_000;

const COMMIT_LAG_MS = 1000;

/** What all of a browser's tabs share. */
interface TabOwner {
  readonly changes: Changes;
  readonly notices: Notices;
  readonly viewport: Viewport;
  readonly emulation: Emulation;
  readonly script: string | undefined;
  readonly reportListeners: ReadonlySet<ReportListener>;
  readonly onProcess: ((session: CDPSession, tab: Tab) => void) | undefined;
  /** The page has asked for a new tab, which the browser is about to make. */
  expectTab(): void;
}

export type ReportListener = (report: PageReport, document: PageDocument) => void;

export interface FileChooser {
  frameId: string;
  backendNodeId: number;
  multiple: boolean;
  openedAt: number;
}

export type ScreenshotOptions = Pick<Protocol.Page.CaptureScreenshotRequest, 'format' | 'quality'>;

/** One tab, with all of its frames. */
export class Tab {
  readonly frames: Frames;
  readonly loads: Loads;
  readonly dialogs: Dialogs;
  readonly resubmits: Resubmits;
  readonly ready: Promise<unknown>;
  url = 'about:blank';
  title = '';
  /** Whether it shows the browser's error page in place of `url`. */
  unreachable = false;
  crashed = false;
  closed = false;
  /** Counts what may have added to its history. */
  navigations = 0;
  /** The participant in whose private turn it was left open, and who alone knows of it. */
  privateTo: string | undefined;
  chooser: FileChooser | undefined;
  #arrivedAt = -Infinity;

  constructor(
    readonly number: number,
    readonly id: string,
    readonly session: CDPSession,
    public opener: Tab | undefined,
    private readonly owner: TabOwner,
  ) {
    const { changes, notices } = owner;
    this.frames = new Frames(id, changes.announce, (report, document) => {
      if (report.kind === 'title' && document === this.frames.main) this.retitle(report.title);
      if (!this.privateTo) notices.hear(report, document.serial);
      for (const listener of owner.reportListeners) listener(report, document);
    });
    this.frames.runInNewDocuments(owner.script);
    const onFailure = (failure: LoadFailure) => notices.onLoadFailure(withRemedy(failure));
    this.loads = new Loads(id, changes.announce, onFailure, (url, isPage) => {
      if (!this.privateTo) notices.program(url.slice(0, MAX_RAW_LENGTH));
      // A tab that was opened for the address would stay blank.
      if (!isPage || !opener || this.loads.commits > 0) return;
      this.loads.expect(id, COMMIT_LAG_MS);
      session.connection()?.send('Target.closeTarget', { targetId: id }).catch(ignore);
    });
    this.dialogs = new Dialogs(session, MAX_RAW_LENGTH, changes.announce);
    this.resubmits = new Resubmits(id, session, this.dialogs, this.loads);
    session.on('Inspector.targetCrashed', () => {
      this.crashed = true;
      this.frames.close();
    });
    this.ready = Promise.all([this.applyViewport(), this.#watch(session)]).catch(ignore);
  }

  /** What has to be answered before the page can be used. */
  get dialog(): PageDialog | undefined {
    return this.dialogs.open?.shown;
  }

  /** The page reports that it has arrived a moment before the browser's history has it. */
  async history(): Promise<Protocol.Page.GetNavigationHistoryResponse> {
    const history = await afterHandover(() => this.session.send('Page.getNavigationHistory'));
    const isBehind =
      history.entries[history.currentIndex]?.url !== this.url && performance.now() < this.#arrivedAt + COMMIT_LAG_MS;
    return isBehind ? setTimeout(5).then(() => this.history()) : history;
  }

  /** In base64, and by default a PNG. */
  async screenshot(options?: ScreenshotOptions): Promise<string> {
    const before = this.owner.viewport;
    try {
      return (await this.session.send('Page.captureScreenshot', { ...options, optimizeForSpeed: true })).data;
    } finally {
      // Chrome ends a screenshot by putting back the size with which it began.
      if (this.owner.viewport !== before) await this.applyViewport().catch(ignore);
    }
  }

  retitle(title: string): void {
    this.title = title.slice(0, MAX_RAW_LENGTH);
    this.owner.changes.announce();
  }

  applyViewport(): Promise<unknown> {
    const { Width, Height } = this.owner.viewport;
    const size = { width: Width, height: Height, screenWidth: Width, screenHeight: Height };
    return this.session.send('Emulation.setDeviceMetricsOverride', { ...size, deviceScaleFactor: 1, mobile: false });
  }

  #watch(session: CDPSession): Promise<unknown> {
    const { owner } = this;
    const { changes, notices } = owner;
    owner.onProcess?.(session, this);
    session.on('Target.attachedToTarget', ({ sessionId, targetInfo }) => {
      const child = session.connection()?.session(sessionId);
      if (child && targetInfo.type === 'iframe') return void this.#watch(child);
      if (child) owner.emulation.startWorker(child);
    });
    session.on('Page.frameNavigated', ({ frame }) => this.#navigated(frame));
    session.on('Page.navigatedWithinDocument', ({ frameId, url }) => {
      if (frameId === this.id) this.url = url;
      this.navigations++;
      changes.announce();
    });
    session.on('Page.windowOpen', () => owner.expectTab());
    session.on(
      'Page.frameRequestedNavigation',
      ({ disposition }) => disposition.startsWith('new') && owner.expectTab(),
    );
    session.on('Page.fileChooserOpened', ({ frameId, backendNodeId, mode }) => {
      if (backendNodeId)
        this.chooser = { frameId, backendNodeId, multiple: mode === 'selectMultiple', openedAt: performance.now() };
      else notices.add({ kind: 'limit', reason: 'The page asked for a folder, and none can be given. Try files.' });
      changes.announce();
    });
    session.on('Runtime.exceptionThrown', ({ exceptionDetails: { exception, text } }) => {
      const thrown = exception?.description ?? (typeof exception?.value === 'string' ? exception.value : text);
      notices.add({ kind: 'script-error', message: thrown.split('\n', 1)[0] ?? '' });
    });
    const watching = Promise.all([
      owner.emulation.applyToPage(session),
      // Focus emulation is set for each renderer process.
      session.send('Emulation.setFocusEmulationEnabled', { enabled: true }),
      this.frames.watch(session),
      this.loads.watch(session),
      session.send('Page.setInterceptFileChooserDialog', { enabled: true }),
      session.send('Runtime.runIfWaitingForDebugger'),
    ]);
    // It reads what the others have made of an event.
    this.resubmits.watch(session);
    return watching.catch(ignore);
  }

  #navigated({ id, url, urlFragment = '', unreachableUrl }: Protocol.Page.Frame): void {
    this.navigations++;
    this.frames.dropChildrenOf(id);
    if (id !== this.id) return;
    const address = unreachableUrl ?? url + urlFragment;
    if (address !== this.url) this.title = '';
    this.url = address;
    this.#arrivedAt = performance.now();
    this.unreachable = unreachableUrl !== undefined;
    this.crashed = false;
    this.chooser = undefined;
  }
}

/** Lets a caller wait for a condition that is checked again whenever something changes. */
export class Changes {
  readonly #checks = new Set<() => void>();

  constructor(onChange: () => void) {
    this.#checks.add(onChange);
  }

  readonly announce = (): void => {
    for (const check of this.#checks) check();
  };

  /** Calls `listener` after every change, until `signal` aborts. */
  follow(listener: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#checks.add(listener);
    signal.addEventListener('abort', () => this.#checks.delete(listener), { once: true });
  }

  /** Says whether the condition came true in time. */
  async until(condition: () => unknown, ms: number, signal?: AbortSignal): Promise<boolean> {
    if (condition()) return true;
    let check = (): void => undefined;
    const met = new Promise<void>((resolve) => this.#checks.add((check = () => (condition() ? resolve() : undefined))));
    try {
      return (await within(met, ms, signal)) !== TIMED_OUT;
    } finally {
      this.#checks.delete(check);
    }
  }
}
