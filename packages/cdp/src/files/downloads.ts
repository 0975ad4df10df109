import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ignore, type Download } from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import sanitize from 'sanitize-filename';
import type { Connection } from '../browser/connection.ts';
import { MAX_RAW_LENGTH } from '../browser/tab.ts';

/** Of all of a session's downloads together. */
const MAX_DOWNLOAD_BYTES = 2 * 1024 ** 3;
const MAX_DOWNLOADS = 1000;

export interface SessionDownload extends Download {
  path?: string;
  startedAt: number;
  /** The participant in whose private turn it began. */
  privateTo?: string;
}

interface DownloadsHost {
  mask(text: string): string;
  privateTo(): string | undefined;
  onLimit(text: string): void;
  onChange(download: SessionDownload): void;
}

/** Saves what the browser downloads as `<folder>/<DownloadID>/<FileName>`. */
export class Downloads {
  count = 0;
  #bytes = 0;
  readonly #byGuid = new Map<string, SessionDownload>();

  constructor(
    private readonly connection: Connection,
    private readonly folder: string,
    private readonly host: DownloadsHost,
  ) {}

  /** Those that the agent may know of. */
  get all(): SessionDownload[] {
    return [...this.#byGuid.values()].filter(({ privateTo }) => !privateTo);
  }

  /** `deny` is for a browser on another machine, where a file would be saved out of our reach. */
  async start({ deny = false, browserContextId }: { deny?: boolean; browserContextId?: string } = {}): Promise<void> {
    const { connection, folder } = this;
    connection.on('Browser.downloadWillBegin', (event) => this.#begin(event));
    connection.on('Browser.downloadProgress', (event) => this.#progress(event));
    // Chrome names each file by its guid, so a page's choice of name never becomes a path.
    const how = deny ? ({ behavior: 'deny' } as const) : ({ behavior: 'allowAndName', downloadPath: folder } as const);
    await connection.send('Browser.setDownloadBehavior', { ...how, browserContextId, eventsEnabled: true });
  }

  #begin({ guid, url, suggestedFilename }: Protocol.Browser.DownloadWillBeginEvent): void {
    if (this.count >= MAX_DOWNLOADS) return this.#turnAway(guid);
    const download: SessionDownload = {
      DownloadID: `d${++this.count}`,
      FileName: sanitize(this.host.mask(suggestedFilename)) || 'download',
      Url: this.host.mask(url.slice(0, MAX_RAW_LENGTH)).slice(0, 2000),
      privateTo: this.host.privateTo(),
      State: 'in-progress',
      Bytes: 0,
      startedAt: performance.now(),
    };
    this.#byGuid.set(guid, download);
    this.host.onChange(download);
  }

  #progress({ guid, state, receivedBytes }: Protocol.Browser.DownloadProgressEvent): void {
    const download = this.#byGuid.get(guid);
    if (!download && state === 'completed' && /^[\w-]+$/.test(guid)) rmSync(join(this.folder, guid), { force: true });
    if (download?.State !== 'in-progress') return;
    this.#bytes += receivedBytes - download.Bytes;
    download.Bytes = receivedBytes;
    if (this.#bytes > MAX_DOWNLOAD_BYTES && state === 'inProgress') this.#turnAway(guid);
    if (state === 'inProgress') return;
    download.path = state === 'completed' ? this.#keep(guid, download) : undefined;
    if (!download.path) this.#bytes -= receivedBytes;
    download.State = download.path ? 'completed' : 'failed';
    this.host.onChange(download);
  }

  /** Call once the browser has exited. */
  discardUnfinished(): void {
    for (const [guid, { State }] of this.#byGuid) {
      if (State === 'in-progress') rmSync(join(this.folder, `${guid}.crdownload`), { force: true });
    }
  }

  #turnAway(guid: string): void {
    this.host.onLimit(
      `A download was stopped: a session keeps at most ${MAX_DOWNLOADS} files and ${MAX_DOWNLOAD_BYTES / 1024 ** 3} GB.`,
    );
    this.connection.send('Browser.cancelDownload', { guid }).catch(ignore);
  }

  #keep(guid: string, { DownloadID, FileName }: Download): string | undefined {
    const path = join(this.folder, DownloadID, FileName);
    try {
      mkdirSync(join(this.folder, DownloadID), { recursive: true, mode: 0o700 });
      renameSync(join(this.folder, guid), path);
      return path;
    } catch {
      return undefined;
    }
  }
}
