import { createHash, randomUUID } from 'node:crypto';
import { closeSync, createWriteStream, mkdirSync, openSync, readSync, renameSync, rmSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { basename, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { WheelhouseError, ignore, type Download, type UploadFile } from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import sanitize from 'sanitize-filename';
import type { Connection } from '../browser/connection.ts';
import type { NodeID, PageDocument } from '../browser/frames.ts';
import { MAX_RAW_LENGTH } from '../browser/tab.ts';
import { nameOfPdf } from './names.ts';

/** Of all of a session's downloads together. */
const MAX_DOWNLOAD_BYTES = 2 * 1024 ** 3;
const MAX_DOWNLOADS = 1000;
const ANNOUNCE_AFTER_MS = 2000;

export interface SessionDownload extends Download {
  path?: string;
  startedAt: number;
  /** The participant in whose private turn it began. */
  privateTo?: string;
}

/** Where a file comes from. */
interface Source {
  url: string;
  /** It is read again when the file is complete. */
  name: string;
  /** The frame that asked to download it. Unset for a printout, and for a PDF that is shown where it arrived. */
  frameId?: string;
  /** An earlier download with the same content stands for it. */
  once?: boolean;
}

interface Entry {
  download: SessionDownload;
  source: Source;
  title: string;
  hash?: string;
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
  /** Is told of each PDF that was downloaded in public. */
  onPdf: ((download: SessionDownload, url: string, frameId: string) => void) | undefined;
  /** Is told of each download that a browser on another machine was denied. */
  onRefused: ((event: Protocol.Browser.DownloadWillBeginEvent) => void) | undefined;
  /** The title of the page that a file comes from, which may have to name it. */
  titleBehind: (frameId: string, url: string) => string = () => '';
  readonly #byGuid = new Map<string, Entry>();

  constructor(
    private readonly connection: Connection,
    private readonly folder: string,
    private readonly host: DownloadsHost,
  ) {}

  /** Those that the agent may know of. */
  get all(): SessionDownload[] {
    return [...this.#byGuid.values()].map(({ download }) => download).filter(({ privateTo }) => !privateTo);
  }

  /** `deny` is for a browser on another machine, where a file would be saved out of our reach. */
  async start({ deny = false, browserContextId }: { deny?: boolean; browserContextId?: string } = {}): Promise<void> {
    const { connection, folder } = this;
    connection.on('Browser.downloadWillBegin', (event) => {
      const { guid, url, suggestedFilename: name, frameId } = event;
      if (deny) return this.onRefused?.(event);
      const download = this.#begin(guid, { url, name, frameId });
      if (download.State === 'failed') this.#cancel(guid);
      else this.host.onChange(download);
    });
    connection.on('Browser.downloadProgress', (event) => this.#progress(event));
    // Chrome names each file by its guid, so a page's choice of name never becomes a path.
    const how = deny ? ({ behavior: 'deny' } as const) : ({ behavior: 'allowAndName', downloadPath: folder } as const);
    await connection.send('Browser.setDownloadBehavior', { ...how, browserContextId, eventsEnabled: true });
  }

  /** Saves a file that the server reads from the browser, within the same limits. The result says whether it failed. */
  async save(source: Source, chunks: AsyncIterable<Uint8Array>): Promise<SessionDownload> {
    const guid = randomUUID();
    const download = this.#begin(guid, source);
    const entry = this.#byGuid.get(guid);
    const hash = createHash('sha256');
    const count = (chunk: Uint8Array) => {
      if (entry && this.#grow(download, download.Bytes + chunk.length)) return void hash.update(chunk);
      this.#tellOfLimit();
      throw new Error('The limit was reached.');
    };
    // Only a slow one is announced, since a quick one may turn out to be a repeat.
    let isAnnounced = false;
    const timer = setTimeout(() => {
      isAnnounced = true;
      this.host.onChange(download);
    }, ANNOUNCE_AFTER_MS);
    const partial = join(this.folder, `${guid}.crdownload`);
    const isWhole = await mkdir(this.folder, { recursive: true, mode: 0o700 })
      .then(() =>
        pipeline(async function* () {
          for await (const chunk of chunks) yield (count(chunk), chunk);
        }, createWriteStream(partial)),
      )
      .then(() => true, ignore);
    clearTimeout(timer);
    if (entry && isWhole) entry.hash = hash.digest('hex');
    const earlier = entry && source.once && !isAnnounced ? this.#withContentOf(entry) : undefined;
    if (earlier) this.#forget(guid, download);
    else if (entry) this.#end(entry, isWhole && partial);
    await rm(partial, { force: true }).catch(ignore);
    return earlier ?? download;
  }

  /** Past the limit, the download has failed from the start, and is not listed. */
  #begin(guid: string, source: Source): SessionDownload {
    const hasRoom = this.count < MAX_DOWNLOADS;
    const download: SessionDownload = {
      DownloadID: hasRoom ? `d${++this.count}` : '',
      FileName: this.#fileName(source.name),
      Url: this.host.mask(source.url.slice(0, MAX_RAW_LENGTH)).slice(0, 2000),
      privateTo: this.host.privateTo(),
      State: hasRoom ? 'in-progress' : 'failed',
      Bytes: 0,
      startedAt: performance.now(),
    };
    if (hasRoom)
      this.#byGuid.set(guid, { download, source, title: this.titleBehind(source.frameId ?? '', source.url) });
    return download;
  }

  #progress({ guid, state, receivedBytes }: Protocol.Browser.DownloadProgressEvent): void {
    const entry = this.#byGuid.get(guid);
    if (!entry && state === 'completed' && /^[\w-]+$/.test(guid)) rmSync(join(this.folder, guid), { force: true });
    if (entry?.download.State !== 'in-progress') return;
    const fits = this.#grow(entry.download, receivedBytes);
    if (state !== 'inProgress') this.#end(entry, state === 'completed' && join(this.folder, guid));
    else if (!fits) this.#cancel(guid);
  }

  /** Says whether the session is still within its limit. */
  #grow(download: Download, bytes: number): boolean {
    this.#bytes += bytes - download.Bytes;
    download.Bytes = bytes;
    return this.#bytes <= MAX_DOWNLOAD_BYTES;
  }

  #end({ download, source: { url, name, frameId }, title }: Entry, file: string | false | undefined): void {
    // An Illustrator file, for one, is a PDF under another name.
    const isPdf = file && frameId !== undefined && !/\.ai$/i.test(name) && startsAsPdf(file);
    download.FileName = this.#fileName(isPdf ? nameOfPdf(name, url, title) : name);
    download.path = file ? this.#keep(file, download) : undefined;
    if (!download.path) this.#bytes -= download.Bytes;
    download.State = download.path ? 'completed' : 'failed';
    if (isPdf && download.path && !download.privateTo && !this.host.privateTo()) this.onPdf?.(download, url, frameId);
    this.host.onChange(download);
  }

  #withContentOf({ hash, download: { privateTo } }: Entry): SessionDownload | undefined {
    const same = [...this.#byGuid.values()].filter((other) => hash && other.hash === hash);
    return same.find(({ download }) => download.path && download.privateTo === privateTo)?.download;
  }

  #forget(guid: string, download: Download): void {
    this.#grow(download, 0);
    this.#byGuid.delete(guid);
    if (download.DownloadID === `d${this.count}`) this.count--;
  }

  /** Call once the browser has exited. */
  discardUnfinished(): void {
    for (const [guid, { download }] of this.#byGuid) {
      if (download.State === 'in-progress') rmSync(join(this.folder, `${guid}.crdownload`), { force: true });
    }
  }

  #cancel(guid: string): void {
    this.#tellOfLimit();
    this.connection.send('Browser.cancelDownload', { guid }).catch(ignore);
  }

  #tellOfLimit(): void {
    this.host.onLimit(
      `A download was stopped: a session keeps at most ${MAX_DOWNLOADS} files and ${MAX_DOWNLOAD_BYTES / 1024 ** 3} GB.`,
    );
  }

  #fileName(name: string): string {
    return sanitize(this.host.mask(name)) || 'download';
  }

  #keep(file: string, { DownloadID, FileName }: Download): string | undefined {
    const path = join(this.folder, DownloadID, FileName);
    try {
      mkdirSync(join(this.folder, DownloadID), { recursive: true, mode: 0o700 });
      renameSync(file, path);
      return path;
    } catch {
      return undefined;
    }
  }
}

function startsAsPdf(path: string): boolean {
  const start = Buffer.alloc(16);
  try {
    const file = openSync(path, 'r');
    readSync(file, start);
    closeSync(file);
  } catch {
    return false;
  }
  return start.toString().trimStart().startsWith('%PDF-');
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
