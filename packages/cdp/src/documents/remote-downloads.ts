// A browser on another machine may save nothing there. Its downloads are read through the connection instead.
import { ignore, within } from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import type { Tabs } from '../browser/tabs.ts';
import type { Downloads } from '../files/transfers.ts';
import { fileAt, type HeldResponse } from './streams.ts';
import type { Work } from './work.ts';

/** What Chrome shows, or may show once it has looked at the content. It downloads the rest. */
const SHOWN_TYPE =
  /^(text\/(?!(x-)?(csv|calendar|vcalendar|vcard|tsv|tab-separated-values|comma-separated-values|rtf|qif|ofx|ldif|directory)$)|image\/(?!tiff|heic)|audio\/|video\/|multipart\/|message\/|application\/(.*\+)?(json|xml|ogg|(x-)?(java|ecma)script|unknown|(x-|vnd\.apple\.)mpegurl)$|unknown\/|\*|[^/]*$)/;
const NAMING_TIMEOUT_MS = 2000;

export class RemoteDownloads {
  /** By address: downloads that have been read, and wait for the name that the browser would have given them. */
  readonly #unnamed = new Map<string, ((name: string) => void)[]>();

  constructor(
    private readonly tabs: Tabs,
    private readonly downloads: Downloads,
    private readonly work: Work,
  ) {}

  /** Takes a response that the browser would download. One without a `networkId` is for a `download` link. */
  take(response: HeldResponse): Promise<unknown> | undefined {
    const { networkId, request, frameId, resourceType } = response.paused;
    if (
      resourceType !== 'Document' ||
      !response.hasFile ||
      (networkId && !response.isAttachment && SHOWN_TYPE.test(response.type))
    )
      return undefined;
    const file = { url: request.url, name: response.fileName, frameId };
    return this.downloads.save(file, this.#read(response, file));
  }

  /** The browser has refused a download of its own. */
  onRefused({ url, suggestedFilename: name, frameId }: Protocol.Browser.DownloadWillBeginEvent): void {
    const onName = this.#unnamed.get(url.replace(/#.*/s, ''))?.shift();
    if (onName) onName(name);
    else this.work.add(this.downloads.save({ url, name, frameId }, this.#readFromPage(url)));
  }

  async *#read(response: HeldResponse, file: { url: string; name: string }): AsyncGenerator<Buffer> {
    try {
      yield* response.body();
    } finally {
      await this.#handOverEmpty(response, file);
    }
  }

  /** The browser gets an empty download, so that it names the file and treats the tab as it does for any other. */
  async #handOverEmpty(response: HeldResponse, file: { url: string; name: string }): Promise<void> {
    const waiting = this.#unnamed.get(file.url) ?? [];
    this.#unnamed.set(file.url, waiting);
    let onName: (name: string) => void = ignore;
    const named = new Promise((resolve) => waiting.push((onName = (name) => resolve((file.name = name)))));
    const disposition = response
      .header('content-disposition')
      .replace(/^\s*(inline\b;?|attachment\b;?)?/i, 'attachment;');
    try {
      await response.replace([
        { name: 'Content-Type', value: response.type || 'application/octet-stream' },
        { name: 'Content-Disposition', value: disposition },
      ]);
      await within(named, NAMING_TIMEOUT_MS);
    } finally {
      if (waiting.includes(onName)) waiting.splice(waiting.indexOf(onName), 1);
      if (waiting.length === 0) this.#unnamed.delete(file.url);
    }
  }

  async *#readFromPage(url: string): AsyncGenerator<Uint8Array> {
    const file = await fileAt(this.tabs, url);
    if (!file) throw new Error('No open document has the file.');
    yield* file.chunks;
  }
}
