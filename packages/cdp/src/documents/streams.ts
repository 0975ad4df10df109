// The bytes of a file that is in the browser: a response that is held, or what a `blob:` or `data:` address stands for.
import { ignore } from '@wheelhouse/base';
import contentDisposition from 'content-disposition';
import type { Protocol } from 'puppeteer-core';
import type { CDPSession, Target } from '../browser/connection.ts';
import type { Tabs } from '../browser/tabs.ts';
import { fileNameIn } from '../files/names.ts';
import type { Paused } from '../network/site-auth.ts';

const CHUNK_BYTES = 512 * 1024;
/** A copy comes in one message. */
const MAX_COPIED_BYTES = 100 * 1024 ** 2;

export async function* readStream(target: Target, handle: string): AsyncGenerator<Buffer> {
  try {
    for (let isOver = false; !isOver;) {
      const { data, base64Encoded, eof } = await target.send('IO.read', { handle, size: CHUNK_BYTES });
      isOver = eof;
      yield Buffer.from(data, base64Encoded ? 'base64' : 'utf8');
    }
  } finally {
    target.send('IO.close', { handle }).catch(ignore);
  }
}

/** A response whose headers have come, and which the browser holds until it is told what to do. */
export class HeldResponse {
  constructor(
    private readonly target: Target,
    readonly paused: Paused,
  ) {}

  get headers(): Protocol.Fetch.HeaderEntry[] {
    return this.paused.responseHeaders ?? [];
  }

  /** Not a redirect, an error or an answer without content. */
  get hasFile(): boolean {
    return [200, 201, 202, 203].includes(this.paused.responseStatusCode ?? 0);
  }

  get type(): string {
    return this.header('content-type')
      .replace(/[;,].*/, '')
      .trim()
      .toLowerCase();
  }

  get isAttachment(): boolean {
    return /^\s*(?!inline\b)[\w-]+\s*(;|$)/i.test(this.header('content-disposition'));
  }

  /** A service worker has fetched it for a tab or a frame, which will show it. */
  get isForPage(): boolean {
    const isSmall = Number(this.header('content-length')) <= MAX_COPIED_BYTES;
    const { Accept = '' } = this.paused.request.headers;
    return this.hasFile && !this.isAttachment && isSmall && Accept.startsWith('text/html');
  }

  get fileName(): string {
    // Many servers leave out the type or the quotes, which browsers forgive.
    const header = this.header('content-disposition');
    try {
      return contentDisposition.parse(header).parameters.filename ?? fileNameIn(this.paused.request.url);
    } catch {
      return /filename="?([^";]+)/i.exec(header)?.[1] ?? fileNameIn(this.paused.request.url);
    }
  }

  header(wanted: string): string {
    return this.headers.find(({ name }) => name.toLowerCase() === wanted)?.value ?? '';
  }

  /** Once this is read, the response can only be replaced. The browser ends a broken one like a whole one. */
  async *body(): AsyncGenerator<Buffer> {
    const { stream } = await this.target.send('Fetch.takeResponseBodyAsStream', { requestId: this.paused.requestId });
    let bytes = 0;
    for await (const chunk of readStream(this.target, stream)) {
      bytes += chunk.length;
      yield chunk;
    }
    if (!this.header('content-encoding') && bytes < Number(this.header('content-length')))
      throw new Error('The response broke off.');
  }

  async *copyOfBody(): AsyncGenerator<Buffer> {
    const { requestId } = this.paused;
    const { body, base64Encoded } = await this.target.send('Fetch.getResponseBody', { requestId });
    yield Buffer.from(body, base64Encoded ? 'base64' : 'utf8');
  }

  release(): Promise<void> {
    return this.target.send('Fetch.continueRequest', { requestId: this.paused.requestId });
  }

  /** Throws if the browser has given the request up. */
  replace(responseHeaders: Protocol.Fetch.HeaderEntry[], body = ''): Promise<void> {
    return fulfil(this.target, this.paused, responseHeaders, body);
  }
}

export function fulfil(
  target: Target,
  { requestId }: Paused,
  responseHeaders: Protocol.Fetch.HeaderEntry[],
  body: string,
): Promise<void> {
  const response = { responseCode: 200, responseHeaders, body: Buffer.from(body).toString('base64') };
  return target.send('Fetch.fulfillRequest', { requestId, ...response });
}

export interface PageFile {
  /** Empty, unless the page named it. */
  name: string;
  chunks: AsyncIterable<Uint8Array>;
}

/** The `Blob` that an expression gives, if it gives one. */
export async function blobFrom(session: CDPSession, contextId: number, source: string): Promise<PageFile | undefined> {
  // The browser would read a blob of a text type as UTF-8.
  const expression = `Promise.resolve(${source}).then((blob) => blob && new File([blob], blob.name ?? ''))`;
  const { result, exceptionDetails } = await session.send('Runtime.evaluate', {
    expression,
    contextId,
    awaitPromise: true,
  });
  const { objectId } = result;
  if (!objectId || exceptionDetails) return undefined;
  const [{ uuid }, name] = await Promise.all([
    session.send('IO.resolveBlob', { objectId }),
    session.send('Runtime.callFunctionOn', { objectId, functionDeclaration: 'function () { return this.name; }' }),
  ]);
  async function* chunks(held: string): AsyncGenerator<Buffer> {
    try {
      yield* readStream(session, `blob:${uuid}`);
    } finally {
      session.send('Runtime.releaseObject', { objectId: held }).catch(ignore);
    }
  }
  return { name: String(name.result.value), chunks: chunks(objectId) };
}

/** What a `data:` address holds, or a `blob:` address that one of the open documents made. */
export async function fileAt(tabs: Tabs, address: string): Promise<PageFile | undefined> {
  const url = address.replace(/#.*/s, '');
  if (url.startsWith('data:')) {
    const { body } = await fetch(url);
    return body ? { name: '', chunks: body } : undefined;
  }
  if (!url.startsWith('blob:')) return undefined;
  const { origin } = new URL(url);
  const asked = tabs.everyTab.flatMap(({ frames }) =>
    frames.documents
      .filter(({ frameId }) => origin === 'null' || frames.originOf(frameId) === origin)
      .map(async ({ session, contextId }) => {
        const file = await blobFrom(session, contextId, `wheelhouse('blobAt', ${JSON.stringify(url)})`);
        return file ?? Promise.reject(new Error('Another document made it.'));
      }),
  );
  return Promise.any(asked).catch(ignore);
}
