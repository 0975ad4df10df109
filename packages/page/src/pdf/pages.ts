import type { PDFDocumentProxy, PDFPageProxy, RenderTask } from 'pdfjs-dist';
import { create } from './style.ts';
import { textLayerOf } from './text-layer.ts';

export const MAX_PAGES = 5000;
const MAX_CANVAS_PIXELS = 2 ** 24;
/** Text is added for this many pages at once, since each addition is searched for secrets and laid out. */
const PAGES_IN_A_BATCH = 16;

/** One page: its number, its words once they are read, and its picture while it is near the view. */
class Sheet {
  readonly section: HTMLElement;
  hasText: boolean | undefined;
  readonly #canvas = create('canvas', { width: 0, height: 0, role: 'presentation' });
  readonly #layer = create('div', { className: 'text' });
  readonly #paper = create('div', { className: 'sheet' }, this.#canvas, this.#layer);
  readonly #heading: HTMLElement;
  #reading: Promise<() => void> | undefined;
  #drawing: { width: number; done: Promise<void>; task?: RenderTask; page?: PDFPageProxy } | undefined;

  constructor(
    private readonly file: PDFDocumentProxy,
    private readonly number: number,
    ratio: number,
  ) {
    this.#heading = create('h2', {}, `Page ${number} of ${file.numPages}`);
    this.section = create('section', { id: `page=${number}` }, this.#heading, this.#paper);
    this.#paper.style.aspectRatio = String(ratio);
  }

  /** Resolves to the function that puts its words in the document. */
  read(): Promise<() => void> {
    return (this.#reading ??= this.#read().catch(() => () => this.#remark('damaged')));
  }

  draw(width: number): Promise<void> {
    if (this.#drawing?.width === width) return this.#drawing.done;
    this.erase();
    const drawing: { width: number; done: Promise<void>; task?: RenderTask; page?: PDFPageProxy } = {
      width,
      // The words come first, so that a secret is covered before it is drawn.
      done: this.read()
        .then(async (show) => {
          show();
          const page = (drawing.page = await this.file.getPage(this.number));
          if (this.#drawing !== drawing) return;
          const size = page.getViewport({ scale: 1 });
          const largest = Math.sqrt(MAX_CANVAS_PIXELS / (size.width * size.height));
          const viewport = page.getViewport({ scale: Math.min((width * devicePixelRatio) / size.width, largest) });
          Object.assign(this.#canvas, { width: viewport.width, height: viewport.height });
          drawing.task = page.render({ canvas: this.#canvas, viewport });
          await drawing.task.promise;
        })
        .catch(() => {
          if (this.#drawing === drawing) this.#remark('damaged');
        }),
    };
    return (this.#drawing = drawing).done;
  }

  erase(): void {
    this.#drawing?.task?.cancel();
    this.#drawing?.page?.cleanup();
    this.#drawing = undefined;
    Object.assign(this.#canvas, { width: 0, height: 0 });
  }

  async #read(): Promise<() => void> {
    const page = await this.file.getPage(this.number);
    const parts = await textLayerOf(this.file, page);
    const { width, height } = page.getViewport({ scale: 1 });
    return () => {
      if (this.hasText !== undefined) return;
      this.hasText = parts.some(({ textContent }) => textContent !== '');
      if (!this.hasText) this.#remark('no text');
      this.#paper.style.aspectRatio = String(width / height);
      Object.assign(this.#layer.style, {
        width: `${width}px`,
        height: `${height}px`,
        scale: `calc(var(--width) / ${width})`,
      });
      for (const part of parts) this.#layer.append(part);
    };
  }

  #remark(words: string): void {
    this.#heading.textContent = `Page ${this.number} of ${this.file.numPages} (${words})`;
  }
}

/** A file's pages, one below the other and as wide as the view. Only those in or next to it are drawn. */
export class Pages {
  readonly #main = create('main');
  readonly #sheets: Sheet[];
  #drawn: Sheet[] = [];
  #readingAll: Promise<void> | undefined;

  /** `ratio` is the first page's, which stands for the others' until they are read. */
  constructor(file: PDFDocumentProxy, ratio: number) {
    const length = Math.min(file.numPages, MAX_PAGES);
    this.#sheets = Array.from({ length }, (_, index) => new Sheet(file, index + 1, ratio));
    this.#main.append(...this.#sheets.map(({ section }) => section));
    document.body.append(this.#main);
    addEventListener('scroll', () => void this.draw());
    new ResizeObserver(() => void this.draw()).observe(this.#main);
  }

  /** Whether the pages that have been read have no words at all. */
  get isScanned(): boolean {
    const read = this.#sheets.filter(({ hasText }) => hasText !== undefined);
    return read.length > 0 && read.every(({ hasText }) => !hasText);
  }

  async draw(): Promise<void> {
    const width = this.#main.clientWidth;
    this.#main.style.setProperty('--width', String(width));
    const near = width > 0 ? this.#between(-innerHeight / 2, innerHeight * 1.5) : [];
    for (const sheet of this.#drawn) if (!near.includes(sheet)) sheet.erase();
    this.#drawn = near;
    // An outline reads further than the eye does.
    const read = this.#read(width > 0 ? this.#between(-innerHeight, Math.max(innerHeight, 600) * 2.5) : []);
    await Promise.all([read, ...near.map((sheet) => sheet.draw(width))]);
  }

  readAll(): Promise<void> {
    return (this.#readingAll ??= (async () => {
      for (let start = 0; start < this.#sheets.length; start += PAGES_IN_A_BATCH)
        await this.#read(this.#sheets.slice(start, start + PAGES_IN_A_BATCH));
    })());
  }

  async #read(sheets: Sheet[]): Promise<void> {
    for (const show of await Promise.all(sheets.map((sheet) => sheet.read()))) show();
  }

  #between(top: number, bottom: number): Sheet[] {
    return this.#sheets.filter(({ section }) => {
      const start = section.offsetTop - scrollY;
      return start < bottom && start + section.offsetHeight > top;
    });
  }
}
