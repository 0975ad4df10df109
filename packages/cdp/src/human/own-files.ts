// The files that a person sends from their own device.
import {
  MAX_CHOSEN_BYTES,
  WheelhouseError,
  ignore,
  quote,
  within,
  type HumanInputOf,
  type Message,
  type Turn,
} from '@wheelhouse/base';
import type { Point } from '@wheelhouse/page';
import type { Frames, PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import type { Browser } from '../context/browser.ts';
import { dragFiles } from '../files/drag.ts';

type OwnFiles = HumanInputOf<'drop'>['Files'];

const MAX_NAMES_TOLD = 10;

export function whyTooLarge(files: OwnFiles): string | undefined {
  const bytes = files.reduce((sum, { Base64 }) => sum + Buffer.byteLength(Base64, 'base64'), 0);
  if (bytes <= MAX_CHOSEN_BYTES) return undefined;
  return `The files are over ${MAX_CHOSEN_BYTES / 1024 ** 2} MB. Choose smaller ones.`;
}

export const namesOf = (files: OwnFiles, { masks }: Browser): string =>
  files
    .slice(0, MAX_NAMES_TOLD)
    .map(({ Name }) => quote(masks.mask(Name), 80))
    .join(', ');

const refusal = (words: string) => new WheelhouseError('refused', words, { forPeople: true });

/** Follows a point into any frames that it lies in. */
async function placeOf(frames: Frames, document: PageDocument, point: Point): Promise<[PageDocument, Point]> {
  const there = await document.call('describeAt', point);
  const child = there?.role === 'iframe' && (await frames.childIn(document, there.id));
  return child ? placeOf(frames, child, await document.call('pointInFrame', there.id, point)) : [document, point];
}

/** Drops a person's files on the page, one drop at a time, since a browser has only one drag. */
export class Drops {
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly browser: Browser,
    private readonly turn: Turn,
    private readonly steps: { add(summary: Message): void },
  ) {}

  /** Throws at once for files that are too large. */
  plan(input: HumanInputOf<'drop'>): () => Promise<void> {
    const fault = whyTooLarge(input.Files);
    if (fault) throw new WheelhouseError('bad-input', fault, { forPeople: true });
    return () => {
      const tab = this.browser.tabs.active;
      const { main } = tab.frames;
      const dropped = this.#last.then(() => main && this.#drop(input, tab, main));
      this.#last = dropped.catch(ignore);
      return dropped;
    };
  }

  async #drop({ X, Y, Files }: HumanInputOf<'drop'>, tab: Tab, main: PageDocument): Promise<void> {
    const { uploads } = this.browser;
    const signal = this.turn.Signal;
    const ask = <T>(work: Promise<T>) => within(work, Infinity, signal) as Promise<T>;
    const point = { x: X, y: Y };
    const [document, inDocument] = await ask(placeOf(tab.frames, main, point));
    const paths = await ask(Promise.all(Files.map((file) => uploads.pathOf(file))));
    const field = await ask(document.call('fileInputAt', inDocument));
    const entered = () => ask(document.call('painted')).then(ignore);
    if (!(await dragFiles(uploads, paths, { tab, document, point, signal, ask, entered }))) {
      // The browser itself would fill a file input, but its drag holds no files.
      if (!field) throw refusal('The page takes no files there. Drop them where it asks for them, or use its button.');
      if (paths.length > 1 && !field.multiple) throw refusal('The page takes one file there. Drop one.');
      await uploads.give(document, field.id, paths);
    }
    this.steps.add(`Dropped ${namesOf(Files, this.browser)} on the page`);
  }
}
