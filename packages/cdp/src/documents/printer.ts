import { ignore, within } from '@wheelhouse/base';
import type { PageReport } from '@wheelhouse/page';
import type { CDPSession, Target } from '../browser/connection.ts';
import type { PageDocument } from '../browser/frames.ts';
import type { Tabs } from '../browser/tabs.ts';
import { nameOfPdf } from '../files/names.ts';
import type { Downloads } from '../files/transfers.ts';
import type { Paused } from '../network/site-auth.ts';
import { fulfil, readStream } from './streams.ts';
import type { Work } from './work.ts';

const MAX_JOBS = 3;
/** A picture or a style sheet that takes longer is left out. */
const LOAD_TIMEOUT_MS = 2500;
const HEADERS = [
  { name: 'Content-Type', value: 'text/html; charset=utf-8' },
  // It keeps its origin, for the sake of its pictures and fonts, but runs nothing and goes nowhere.
  { name: 'Content-Security-Policy', value: "sandbox allow-same-origin; frame-src data:; object-src 'none'" },
];

/** Makes a PDF download of the copy that a document sends when it prints, in a tab that nobody sees. */
export class Printer {
  /** By tab: the copy that it is about to ask for. */
  readonly #copies = new Map<string, string>();
  #jobs = 0;

  constructor(
    private readonly tabs: Tabs,
    private readonly downloads: Downloads,
    private readonly work: Work,
  ) {}

  print({ html, title }: Extract<PageReport, { kind: 'print' }>, { frameId }: PageDocument): void {
    const refuse = (cause: string) =>
      this.tabs.notices.add({ kind: 'limit', reason: `The page was not printed: ${cause}.` });
    if (html === undefined) return refuse('it is too large');
    if (this.#jobs >= MAX_JOBS) return refuse(`${MAX_JOBS} printouts are being made already`);
    const origin = this.tabs.originOf(frameId) ?? '';
    const url = this.tabs.tabOf(frameId)?.url ?? origin;
    const name = nameOfPdf('', origin, title || this.downloads.titleBehind(frameId, origin));
    this.#jobs++;
    this.work.add(this.downloads.save({ url, name }, this.#pdfOf(html, origin)).finally(() => this.#jobs--));
  }

  answer(target: Target, paused: Paused): Promise<void> | undefined {
    const html = this.#copies.get(paused.frameId);
    return html === undefined ? undefined : fulfil(target, paused, HEADERS, html);
  }

  async *#pdfOf(html: string, origin: string): AsyncGenerator<Buffer> {
    const { targetId, session } = await this.tabs.openUnlisted();
    try {
      this.#copies.set(targetId, html);
      await load(session, targetId, html, origin);
      const options = { printBackground: true, preferCSSPageSize: true, generateTaggedPDF: false };
      const { stream = '' } = await session.send('Page.printToPDF', { ...options, transferMode: 'ReturnAsStream' });
      yield* readStream(session, stream);
    } finally {
      this.#copies.delete(targetId);
      this.tabs.connection.send('Target.closeTarget', { targetId }).catch(ignore);
    }
  }
}

async function load(session: CDPSession, frameId: string, html: string, origin: string): Promise<void> {
  await Promise.all([
    session.send('Page.enable'),
    session.send('Network.enable'),
    session.send('Network.setBypassServiceWorker', { bypass: true }),
    session.send('Emulation.setScriptExecutionDisabled', { value: true }),
    session.send('Emulation.setEmulatedMedia', { media: 'print' }),
    session.send('Runtime.runIfWaitingForDebugger'),
  ]);
  const hasOrigin = /^https?:/.test(origin);
  const loaded = new Promise((resolve) => {
    const onLoad = () => session.once('Page.loadEventFired', resolve);
    if (hasOrigin) session.on('Page.frameNavigated', ({ frame }) => frame.url.startsWith(origin) && onLoad());
    else onLoad();
  });
  await (hasOrigin
    ? session.send('Page.navigate', { url: origin })
    : session.send('Page.setDocumentContent', { frameId, html }));
  await within(loaded, LOAD_TIMEOUT_MS);
  await session.send('Page.stopLoading');
}
