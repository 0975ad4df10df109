// The PDF viewer. The server evaluates it in a world of its own, in a document that has the file's address.
import { GlobalWorkerOptions, PasswordResponses, getDocument } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { SIGNAL } from '../protocol.ts';
import { MAX_PAGES, Pages } from './pages.ts';
import { STYLE, create } from './style.ts';
import { coverSecrets } from './text-layer.ts';

/** A worker from a `data:` address has an origin of its own, so the code that parses the file has none of the site's rights. */
const WORKER = 'data:text/javascript,onmessage = ({ data }) => { onmessage = null; (0, eval)(data); }';
const FOLDERS: Record<string, string> = { cMapUrl: 'cmaps', standardFontDataUrl: 'standard_fonts', wasmUrl: 'wasm' };
const ASSET_POLL_MS = 20_000;
/** Whoever asked for the file is answered before its other pages are read. */
const READ_ALL_AFTER_MS = 300;
const SCANNED = 'This PDF has no text to read: it is scanned, or holds only pictures.';

const status = create('p', { className: 'status', role: 'status' });
const chunks: Uint8Array<ArrayBuffer>[] = [];
let pages: Pages | undefined;
/** Resolves once the file is shown, has failed, or waits for a password. */
let opening = Promise.withResolvers<void>();

function decode(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

const wanted: { path: string; resolve(bytes: Uint8Array): void; reject(error: Error): void }[] = [];
let onWanted: (() => void) | undefined;

/** Character maps, fonts and decoders come from the server, not from the network. */
class Assets {
  fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      wanted.push({ path: `${FOLDERS[kind]}/${filename}`, resolve, reject });
      onWanted?.();
    });
  }
}

function askForPassword(answer: (password: string) => void, reason: number): void {
  status.textContent =
    reason === PasswordResponses.INCORRECT_PASSWORD
      ? 'That password is wrong. This PDF is encrypted.'
      : 'This PDF is encrypted, and needs its password.';
  const field = create('input', { type: 'password', autocomplete: 'off' });
  const form = create('form', {}, create('label', {}, 'Password ', field), create('button', {}, 'Open'));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    form.remove();
    opening = Promise.withResolvers();
    answer(field.value);
  });
  document.body.append(form);
  opening.resolve();
}

async function show(): Promise<void> {
  const data = await new Blob(chunks.splice(0)).arrayBuffer();
  const task = getDocument({ data, BinaryDataFactory: Assets, useWorkerFetch: false, verbosity: 0 });
  task.onPassword = askForPassword;
  const file = await task.promise;
  const { width, height } = (await file.getPage(1)).getViewport({ scale: 1 });
  status.textContent = file.numPages > MAX_PAGES ? `Only the first ${MAX_PAGES} pages of this PDF are shown.` : '';
  pages = new Pages(file, width / height);
  document.getElementById(/page=\d+/.exec(location.hash)?.[0] ?? '')?.scrollIntoView();
  await pages.draw();
  setTimeout(() => void viewer.ready(true), READ_ALL_AFTER_MS);
}

const viewer = {
  /** Takes the document over. Resolves to whether the parser runs in a worker, which the page's policy may forbid. */
  async start(name: string, parser: string): Promise<boolean> {
    if (document.readyState === 'loading')
      await new Promise((resolve) => addEventListener('DOMContentLoaded', resolve));
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    document.documentElement.removeAttribute('style');
    document.body = create('body', {}, status);
    document.title = name;
    addEventListener(SIGNAL.masked, coverSecrets);
    return new Promise<boolean>((resolve, reject) => {
      const worker = new Worker(WORKER);
      worker.onerror = (event) => (event.preventDefault(), reject(new Error('The worker was refused.')));
      worker.onmessage = () => {
        GlobalWorkerOptions.workerPort = worker;
        resolve(true);
      };
      worker.postMessage(parser);
    }).catch(() => false);
  },

  add: (base64: string): void => void chunks.push(decode(base64)),

  /** Shows what has been added. */
  open(): void {
    void show()
      .catch(() => viewer.refuse('This file is damaged, or is not a PDF, so it cannot be shown.'))
      .then(() => opening.resolve());
  },

  refuse(reason: string): void {
    status.textContent = reason;
    opening.resolve();
  },

  /** Resolves once the pages in view are drawn and, with `whole`, every page's words are in the document. */
  async ready(whole: boolean): Promise<void> {
    await opening.promise;
    await pages?.draw();
    // A picture on the cover does not make a scan.
    if (whole || pages?.isScanned) await pages?.readAll();
    if (pages?.isScanned && status.textContent === '') status.textContent = SCANNED;
  },

  /** The path of the next asset that the file needs, or undefined after a while, since a command has a time limit. */
  async nextAsset(): Promise<string | undefined> {
    if (wanted.length === 0) await new Promise<void>((resolve) => setTimeout((onWanted = resolve), ASSET_POLL_MS));
    return wanted[0]?.path;
  },

  giveAsset(base64?: string): void {
    const request = wanted.shift();
    if (base64) request?.resolve(decode(base64));
    else request?.reject(new Error('There is no such asset.'));
  },
};

export type ViewerApi = typeof viewer;

// PDF.js draws in animation frames, of which a frame out of sight gets none. Only this world sees the change.
const requestAnimationFrame = (step: () => void) => void scheduler.postTask(step);

Object.assign(globalThis, { viewer, requestAnimationFrame });
