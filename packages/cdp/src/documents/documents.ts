import type { Target } from '../browser/connection.ts';
import type { Tab } from '../browser/tab.ts';
import type { Tabs } from '../browser/tabs.ts';
import type { Downloads } from '../files/transfers.ts';
import type { NetworkPolicy } from '../network/network-policy.ts';
import type { DocumentSource } from '../network/request-gate.ts';
import type { Paused } from '../network/site-auth.ts';
import { Pdfs } from './pdfs.ts';
import { Printer } from './printer.ts';
import { RemoteDownloads } from './remote-downloads.ts';
import { HeldResponse } from './streams.ts';
import type { Viewer } from './viewer.ts';
import { Work } from './work.ts';

interface DocumentsHost {
  isRemote: boolean;
  hasTabs: boolean;
  /** Whether the address was opened directly, and not from a page. */
  isIntended(url: string): boolean;
  onWorkerResponse(url: string): void;
}

/** The files that pass through the server on their way: PDFs, printouts, and a remote browser's downloads. */
export class Documents implements DocumentSource {
  readonly work: Work;
  readonly #pdfs: Pdfs;
  readonly #printer: Printer;
  readonly #remote: RemoteDownloads | undefined;

  constructor(tabs: Tabs, downloads: Downloads, policy: NetworkPolicy, host: DocumentsHost) {
    const { isRemote, hasTabs } = host;
    const work = (this.work = new Work(tabs.changes));
    const pdfs = (this.#pdfs = new Pdfs(tabs, downloads, policy, work));
    this.#printer = new Printer(tabs, downloads, work);
    // Where we have only tabs, downloads belong to the browser's owner.
    const remote = isRemote && tabs.sharing !== 'own-tabs' ? new RemoteDownloads(tabs, downloads, work) : undefined;
    this.#remote = remote;
    if (remote) downloads.onRefused = (event) => remote.onRefused(event);
    downloads.titleBehind = (frameId, url) => {
      const tab = tabs.tabOf(frameId);
      if (!tab || host.isIntended(url)) return '';
      // A page without a title has its address for one.
      const hasTitle = /^https?:/.test(tab.url) && !tab.url.includes(tab.title);
      return (hasTitle ? tab : tab.opener)?.title ?? '';
    };
    if (hasTabs) downloads.onPdf = (download, url, frameId) => pdfs.offer(download, url, frameId);
    tabs.onProcess = (session, tab) => {
      pdfs.watch(session, tab);
      session.on('Network.responseReceived', ({ type, response }) => {
        if (type === 'Document' && response.fromServiceWorker) host.onWorkerResponse(response.url);
      });
    };
    for (const tab of tabs.everyTab) tabs.onProcess(tab.session, tab);
    tabs.reportListeners.add((report, document) => {
      if (report.kind === 'leaving-for-blob') work.add(pdfs.saveBefore(document, report.url));
      // A PDF that is printed has been saved already.
      if (report.kind === 'print' && !pdfs.viewerIn(document)) this.#printer.print(report, document);
    });
  }

  viewersIn({ frames }: Tab): Viewer[] {
    return frames.documents.flatMap((document) => this.#pdfs.viewerIn(document) ?? []);
  }

  answer(target: Target, paused: Paused): Promise<unknown> | undefined {
    return this.#printer.answer(target, paused) ?? this.#pdfs.answer(target, paused);
  }

  take(target: Target, paused: Paused): Promise<unknown> | undefined {
    const response = new HeldResponse(target, paused);
    return this.#pdfs.take(response) ?? this.#remote?.take(response);
  }
}
