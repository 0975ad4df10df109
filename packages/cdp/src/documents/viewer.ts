import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { ignore } from '@wheelhouse/base';
import type { ViewerApi } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import type { CDPSession } from '../browser/connection.ts';
import { fileNameIn } from '../files/names.ts';
import type { SessionDownload } from '../files/transfers.ts';
import { blobFrom, type PageFile } from './streams.ts';

const MAX_SHOWN_BYTES = 100 * 1024 ** 2;
const CHUNK_BYTES = 3 * 1024 ** 2;
const ASSET_PATH = /^(cmaps|standard_fonts|wasm)\/[\w-]+\.\w+$/;

/** The viewer's document loads nothing and runs no script of its own. Its worker evaluates the parser. */
export const VIEWER_POLICY =
  "default-src 'none'; script-src 'unsafe-eval'; worker-src data:; img-src data: blob:; style-src 'unsafe-inline'";

const readAsset = async (path: string, encoding: BufferEncoding) =>
  readFile(createRequire(import.meta.url).resolve(`#assets/pdf/${path}`), encoding);

/** The PDF viewer in one document. It has a world of its own, which neither the page nor our other script reaches. */
export class Viewer {
  /** Set when a wait for it times out, so that a file that never finishes delays one action and not every one. */
  overdue = false;

  private constructor(
    private readonly session: CDPSession,
    private readonly contextId: number,
  ) {}

  static async in(session: CDPSession, frameId: string): Promise<Viewer> {
    // A `blob:` document inherits the site's policy, which a world with one of its own is free of.
    const contentSecurityPolicy = `${VIEWER_POLICY}; connect-src 'self' blob:`;
    const world = { frameId, worldName: 'wheelhouse-pdf', contentSecurityPolicy };
    return new Viewer(session, (await session.send('Page.createIsolatedWorld', world)).executionContextId);
  }

  /** The file at the document's own address, from the browser's cache if it is there. */
  async fetchOwnFile(url: string): Promise<PageFile | undefined> {
    const source = `fetch(location.href, { cache: 'force-cache' }).then((response) => response.ok && response.blob())`;
    const file = await blobFrom(this.session, this.contextId, source);
    return file && { ...file, name: fileNameIn(url) };
  }

  async show(download: SessionDownload | undefined): Promise<void> {
    const [script, parser] = await Promise.all([readAsset('viewer.js', 'utf8'), readAsset('parser.js', 'utf8')]);
    await this.#evaluate(script);
    if (!(await this.#call('start', download?.FileName ?? '', parser))) await this.#evaluate(parser);
    if (!download?.path) return this.#call('refuse', 'This PDF could not be loaded in full, so it cannot be shown.');
    if (download.Bytes > MAX_SHOWN_BYTES)
      return this.#call('refuse', `This PDF is over ${MAX_SHOWN_BYTES / 1024 ** 2} MB, so it is saved but not shown.`);
    for await (const chunk of createReadStream(download.path, { highWaterMark: CHUNK_BYTES }))
      await this.#call('add', (chunk as Buffer).toString('base64'));
    this.#serveAssets().catch(ignore);
    await this.#call('open');
  }

  /** Resolves once the pages in view are drawn and, with `whole`, every page can be read. */
  async ready(whole: boolean): Promise<void> {
    await this.#call('ready', whole);
    this.overdue = false;
  }

  /** Ends with the document. */
  async #serveAssets(): Promise<void> {
    while (!this.session.detached) {
      const path = await this.#call('nextAsset');
      if (path === undefined) continue;
      await this.#call('giveAsset', ASSET_PATH.test(path) ? await readAsset(path, 'base64').catch(ignore) : undefined);
    }
  }

  async #evaluate(expression: string): Promise<void> {
    valueOf(await this.session.send('Runtime.evaluate', { expression, contextId: this.contextId }));
  }

  async #call<Method extends keyof ViewerApi>(
    method: Method,
    ...args: Parameters<ViewerApi[Method]>
  ): Promise<Awaited<ReturnType<ViewerApi[Method]>>> {
    const answer = await this.session.send('Runtime.callFunctionOn', {
      functionDeclaration: `function (...args) { return viewer.${method}(...args); }`,
      arguments: args.map((value) => ({ value })),
      executionContextId: this.contextId,
      awaitPromise: true,
    });
    return valueOf(answer) as Awaited<ReturnType<ViewerApi[Method]>>;
  }
}

function valueOf({ result, exceptionDetails }: Protocol.Runtime.EvaluateResponse): unknown {
  if (!exceptionDetails) return result.value;
  throw new Error(`The PDF viewer failed: ${exceptionDetails.exception?.description ?? exceptionDetails.text}`);
}
