import { setTimeout } from 'node:timers/promises';
import { ignore, type PageDialog, type Viewport } from '@wheelhouse/base';
import type { PageReport } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import { afterHandover, type CDPSession } from './connection.ts';
import { Frames, type PageDocument } from './frames.ts';
import { Loads, type LoadFault } from './loads.ts';

/** A page's words are kept this long, so that a secret in them is still whole when they are masked and then cut. */
export const MAX_RAW_LENGTH = 64_000;

const COMMIT_LAG_MS = 1000;

export interface TabListener {
  onChange: () => void;
  onFault: (fault: LoadFault) => void;
  onPageError: (message: string) => void;
  onReport: (report: PageReport, document: PageDocument) => void;
  /** The page has asked for a new tab, which the browser is about to make. */
  onWindowOpen: () => void;
}

export interface FileChooser {
  frameId: string;
  backendNodeId: number;
  multiple: boolean;
  openedAt: number;
}

/** One tab, with all of its frames. */
export class Tab {
  readonly frames: Frames;
  readonly loads: Loads;
  readonly ready: Promise<unknown>;
  url: string;
  title = '';
  /** Whether it shows the browser's error page in place of `url`. */
  unreachable = false;
  crashed = false;
  closed = false;
  /** Counts what may have added to its history. */
  navigations = 0;
  /** The participant in whose private turn it was left open, and who alone knows of it. */
  privateTo: string | undefined;
  dialog: PageDialog | undefined;
  /** The address of the frame that opened `dialog`. */
  dialogSource = '';
  chooser: FileChooser | undefined;
  #arrivedAt = -Infinity;

  constructor(
    readonly number: number,
    readonly id: string,
    readonly session: CDPSession,
    readonly opener: Tab | undefined,
    private viewport: Viewport,
    private userAgent: string | undefined,
    private readonly listener: TabListener,
    script: string | undefined,
  ) {
    this.url = 'about:blank';
    this.frames = new Frames(id, listener.onChange, listener.onReport);
    this.frames.runInNewDocuments(script);
    this.loads = new Loads(id, listener.onChange, listener.onFault);
    session.on('Page.javascriptDialogOpening', ({ type, message, defaultPrompt, url }) => {
      this.dialogSource = url;
      this.dialog = {
        Kind: type,
        Message: message.slice(0, MAX_RAW_LENGTH),
        DefaultText: defaultPrompt?.slice(0, MAX_RAW_LENGTH) || undefined,
      };
      listener.onChange();
    });
    session.on('Page.javascriptDialogClosed', () => {
      this.dialog = undefined;
      listener.onChange();
    });
    session.on('Inspector.targetCrashed', () => {
      this.crashed = true;
      this.frames.close();
    });
    this.ready = Promise.all([this.resize(viewport), this.#watch(session)]).catch(ignore);
  }

  /** The page reports that it has arrived a moment before the browser's history has it. */
  async history(): Promise<Protocol.Page.GetNavigationHistoryResponse> {
    const history = await afterHandover(() => this.session.send('Page.getNavigationHistory'));
    const isBehind =
      history.entries[history.currentIndex]?.url !== this.url && performance.now() < this.#arrivedAt + COMMIT_LAG_MS;
    return isBehind ? setTimeout(5).then(() => this.history()) : history;
  }

  /** A PNG in base64. */
  async screenshot(): Promise<string> {
    const before = this.viewport;
    try {
      return (await this.session.send('Page.captureScreenshot', { optimizeForSpeed: true })).data;
    } finally {
      // Chrome ends a screenshot by putting back the size with which it began.
      if (this.viewport !== before) await this.resize(this.viewport).catch(ignore);
    }
  }

  resize(viewport: Viewport): Promise<unknown> {
    const { Width, Height } = (this.viewport = viewport);
    const size = { width: Width, height: Height, screenWidth: Width, screenHeight: Height };
    return this.session.send('Emulation.setDeviceMetricsOverride', { ...size, deviceScaleFactor: 1, mobile: false });
  }

  identifyAs(userAgent: string | undefined, session = this.session): Promise<unknown> | undefined {
    this.userAgent = userAgent;
    return userAgent ? session.send('Emulation.setUserAgentOverride', { userAgent }) : undefined;
  }

  #watch(session: CDPSession): Promise<unknown> {
    const { listener } = this;
    session.on('Target.attachedToTarget', ({ sessionId, targetInfo }) => {
      const child = session.connection()?.session(sessionId);
      if (child && targetInfo.type === 'iframe') return void this.#watch(child);
      child?.send('Runtime.runIfWaitingForDebugger').catch(ignore);
      session.send('Target.detachFromTarget', { sessionId }).catch(ignore);
    });
    session.on('Page.frameNavigated', ({ frame }) => this.#navigated(frame));
    session.on('Page.navigatedWithinDocument', ({ frameId, url }) => {
      if (frameId === this.id) this.url = url;
      this.navigations++;
      listener.onChange();
    });
    session.on('Page.windowOpen', listener.onWindowOpen);
    session.on(
      'Page.frameRequestedNavigation',
      ({ disposition }) => disposition.startsWith('new') && listener.onWindowOpen(),
    );
    session.on('Page.fileChooserOpened', ({ frameId, backendNodeId, mode }) => {
      if (backendNodeId)
        this.chooser = { frameId, backendNodeId, multiple: mode === 'selectMultiple', openedAt: performance.now() };
      listener.onChange();
    });
    session.on('Runtime.exceptionThrown', ({ exceptionDetails: { exception, text } }) => {
      listener.onPageError(exception?.description ?? (typeof exception?.value === 'string' ? exception.value : text));
    });
    return Promise.all([
      this.identifyAs(this.userAgent, session),
      // Each process has its own idea of whether the window has the focus.
      session.send('Emulation.setFocusEmulationEnabled', { enabled: true }),
      this.frames.watch(session),
      this.loads.watch(session),
      session.send('Page.setInterceptFileChooserDialog', { enabled: true }),
      session.send('Runtime.runIfWaitingForDebugger'),
    ]).catch(ignore);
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
