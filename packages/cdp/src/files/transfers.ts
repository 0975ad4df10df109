import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { mkdtemp, readFile, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { WheelhouseError, ignore, type Download, type UploadFile } from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import sanitize from 'sanitize-filename';
import type { Connection } from '../browser/connection.ts';
import type { NodeID, PageDocument } from '../browser/frames.ts';
import { MAX_RAW_LENGTH } from '../browser/tab.ts';

/** Of all of a session's downloads together. */
const MAX_DOWNLOAD_BYTES = 2 * 1024 ** 3;
const MAX_DOWNLOADS = 1000;

interface SessionDownload extends Download {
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
    if (this.count >= MAX_DOWNLOADS) return this.#cancel(guid);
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
    if (this.#bytes > MAX_DOWNLOAD_BYTES && state === 'inProgress') this.#cancel(guid);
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

  #cancel(guid: string): void {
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

const MAX_UPLOAD_BYTES = 20 * 1024 ** 2;

const MAX_SESSION_UPLOAD_BYTES = 1024 ** 3;

const SET_FILES = `function (files) {
  const transfer = new DataTransfer();
  for (const { name, type, base64 } of files)
    transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name, { type }));
  this.files = transfer.files;
  for (const type of ['input', 'change']) this.dispatchEvent(new Event(type, { bubbles: true }));
}`;

async function readForSending(path: string): Promise<{ name: string; type: string; base64: string }> {
  const name = basename(path);
  if ((await stat(path)).size > MAX_UPLOAD_BYTES) {
    throw new WheelhouseError(
      'too-large',
      `A remote browser takes files of up to ${MAX_UPLOAD_BYTES / 1024 ** 2} MB, and ${JSON.stringify(name)} is larger.`,
    );
  }
  const { default: mime } = await import('mime');
  return { name, type: mime.getType(name) ?? '', base64: await readFile(path, 'base64') };
}

/** Resolves the agent's files to paths: given content, a download, or a file in the upload folder, and nothing else. */
export class Uploads {
  #bytes = 0;

  constructor(
    private readonly scratchDir: string,
    private readonly downloads: Downloads,
    private readonly uploadDir: string | undefined,
    private readonly sharesDisk: boolean,
  ) {}

  /** Puts files from `pathOf` in a file input. A browser on another machine is sent their content. */
  give(document: PageDocument, input: NodeID, files: string[]): Promise<unknown> {
    const { session } = document;
    return document.withHandle(input, async (objectId) => {
      if (this.sharesDisk) return session.send('DOM.setFileInputFiles', { files, objectId });
      const contents = { value: await Promise.all(files.map(readForSending)) };
      await session.send('Runtime.callFunctionOn', { objectId, functionDeclaration: SET_FILES, arguments: [contents] });
    });
  }

  async pathOf(file: UploadFile): Promise<string> {
    const content = contentOf(file);
    if (content) {
      if (this.#bytes + content.length > MAX_SESSION_UPLOAD_BYTES) {
        throw new WheelhouseError(
          'too-large',
          `A session takes at most ${MAX_SESSION_UPLOAD_BYTES / 1024 ** 3} GB of uploads. Start another.`,
        );
      }
      this.#bytes += content.length;
      const path = join(
        await mkdtemp(join(this.scratchDir, 'upload-')),
        sanitize(file.Name.split(/[\\/]/).pop() ?? '') || 'file',
      );
      await writeFile(path, content);
      return path;
    }
    const download = this.downloads.all.findLast(
      ({ path, DownloadID, FileName }) => path && [DownloadID, FileName, path].includes(file.Name),
    );
    const path = download?.path ?? (await this.#inUploadDir(file.Name));
    if (path) return path;
    const folder = this.uploadDir ? 'nor a file in the upload folder' : 'and there is no upload folder (--upload-dir)';
    throw new WheelhouseError(
      'not-found',
      `${JSON.stringify(file.Name)} is not one of this session's downloads, ${folder}. Give its content as text or base64.`,
    );
  }

  async #inUploadDir(name: string): Promise<string | undefined> {
    if (!this.uploadDir) return undefined;
    // Real paths, so that neither `..` nor a link leads out.
    const root = await realpath(this.uploadDir).catch(ignore);
    const path = root && (await realpath(resolve(root, name)).catch(ignore));
    if (!root || !path) return undefined;
    const inside = relative(root, path);
    return inside.split(sep)[0] !== '..' && !isAbsolute(inside) && (await stat(path)).isFile() ? path : undefined;
  }
}

function contentOf({ Name, Text, Base64 }: UploadFile): Buffer | undefined {
  const refuse = (fault: string) => new WheelhouseError('bad-input', `${JSON.stringify(Name)} ${fault}`);
  if (Text && Base64) throw refuse('has both text and base64. Give one.');
  const encoded = Base64?.replace(/^data:[^,]*;base64,/, '');
  if (encoded && /[^\w+/=\s-]/.test(encoded))
    throw refuse('has base64 that is not valid. For plain content, use text.');
  const content = encoded
    ? Buffer.from(encoded, 'base64')
    : (Text ?? Base64) === undefined
      ? undefined
      : Buffer.from(Text ?? '');
  if (content && content.length > MAX_UPLOAD_BYTES)
    throw refuse(`is over ${MAX_UPLOAD_BYTES / 1024 ** 2} MB. Put it in the upload folder instead.`);
  return content;
}
