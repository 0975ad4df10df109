import { isDeepStrictEqual } from 'node:util';
import { ActionError, TIMED_OUT, hint, ignore, say, toolFor, within } from '@wheelhouse/base';
import type { Line, Preview, ReadOptions, Reading } from '@wheelhouse/page';
import { DocumentGone, type PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import type { Tabs } from '../browser/tabs.ts';
import type { Masks } from '../masking/masks.ts';

const ANSWER_TIMEOUT_MS = 10_000;
const FRAME_TIMEOUT_MS = 1000;

/** A dialog or a navigation has stopped the page from answering. The reply says which. */
export class Interrupted extends Error {}

export const isInterruption = (error: unknown): boolean =>
  error instanceof Interrupted || error instanceof DocumentGone;

/** Asks the active tab's documents questions, for as long as `signal` allows. */
export class PageAccess {
  /** How each document looked when it settled, while that is still how it looks. */
  previews = new Map<PageDocument, Preview>();

  constructor(
    readonly tabs: Tabs,
    readonly signal: AbortSignal,
    readonly masks: Masks,
  ) {}

  get tab(): Tab {
    return this.tabs.active;
  }

  get document(): PageDocument {
    const { main } = this.tab.frames;
    if (!main) throw new DocumentGone();
    return main;
  }

  until(condition: () => unknown, ms: number): Promise<boolean> {
    return this.tabs.changes.until(condition, ms, this.signal);
  }

  /** Waits for a promise, unless a condition comes true or the time runs out first. */
  async race<T>(promise: Promise<T>, condition: () => unknown, ms: number): Promise<T | typeof TIMED_OUT> {
    const state = { finished: false };
    const finish = () => {
      state.finished = true;
      this.tabs.changes.announce();
    };
    promise.then(finish, finish);
    await this.until(() => state.finished || condition(), ms);
    return state.finished ? promise : TIMED_OUT;
  }

  /** Awaits the page's answer. Throws `Interrupted` at a dialog or a navigation, and an error if the page hangs. */
  async ask<T>(answer: Promise<T>, ms = ANSWER_TIMEOUT_MS): Promise<T> {
    const { tab } = this;
    const isCutOff = () => Boolean(tab.dialog ?? tab.loads.pendingUrl) || tab.closed || tab.crashed;
    const result = await this.race(answer, isCutOff, ms).catch((error: unknown) => {
      throw tab.session.detached ? new Interrupted() : error;
    });
    if (result !== TIMED_OUT) return result;
    if (isCutOff()) throw new Interrupted();
    this.document.overdue = true;
    throw new ActionError(
      'unavailable',
      say`The page is not responding. ${hint`Use ${toolFor('wait')}, or ${toolFor('navigate')} to load it again.`}`,
    );
  }

  /** A frame's answer, or undefined if it has gone or hangs, so that one bad frame does not fail the whole page. */
  async askFrame<T>(
    document: PageDocument,
    question: (document: PageDocument) => Promise<T>,
    ms = FRAME_TIMEOUT_MS,
  ): Promise<T | undefined> {
    const inMainProcess = document.session === this.tab.session;
    if (inMainProcess)
      return question(document).catch((error: unknown) =>
        error instanceof DocumentGone ? undefined : Promise.reject(error as Error),
      );
    if (document.overdue) return undefined;
    const answer = await within(question(document), ms).catch(ignore);
    document.overdue = answer === TIMED_OUT;
    return answer === TIMED_OUT ? undefined : answer;
  }

  /** The answers of all of the tab's documents that give one. */
  async askAll<T>(question: (document: PageDocument) => Promise<T>): Promise<{ document: PageDocument; answer: T }[]> {
    const asked = this.tab.frames.documents.map(async (document) => {
      const answer = await this.askFrame(document, question);
      return answer === undefined ? [] : [{ document, answer }];
    });
    return (await this.ask(Promise.all(asked))).flat();
  }
}

const MAX_FRAME_DEPTH = 8;
const WHOLE_READ_TIMEOUT_MS = 30_000;

export interface Item extends Line {
  document: PageDocument;
  /** Unique across frames. */
  uid: string;
  /** Where a link leads, once that has been asked. */
  href?: string;
}

/** A page's lines, with those of its frames in their places. */
export interface Listing extends Pick<Reading, 'title' | 'modal' | 'scroll' | 'cutShort' | 'selection'> {
  document: PageDocument;
  items: Item[];
  /** The uids of lines that have left the page since the last listing. */
  gone: string[];
  /** For some of those, the part of the page that each went with. */
  goneWith?: [uid: string, part: string][];
}

export async function listPage(page: PageAccess, options: ReadOptions = {}): Promise<Listing> {
  const limitMs = options.whole ? WHOLE_READ_TIMEOUT_MS : undefined;
  return page.ask(listDocument(page, page.document, options, 0), limitMs);
}

async function listDocument(
  page: PageAccess,
  document: PageDocument,
  options: ReadOptions,
  depth: number,
): Promise<Listing> {
  const { frames } = page.tab;
  const children = frames.documents.filter((child) => frames.parentOf(child) === document);
  // A reading names only the frames that its document had been told of.
  const framesAreKnown = children.every(({ owner }) => owner?.parent === document);
  await Promise.all(children.map((child) => frames.ownerOf(child).catch(ignore)));
  const first = (framesAreKnown && takePreview(page, document, options)) || (await document.call('read', options));
  if (!options.whole) document.lastRead = options;
  const { lines, gone, goneWith, title, modal, scroll, cutShort, selection } = page.masks.catchUp(
    document,
    await withClosedRoots(document, first, options),
  );
  const uidOf = (key: string) => `${document.serial}.${key}`;
  const inner = new Map<Line, Listing | undefined>();
  const listFrame = async (line: Line) => {
    const child = line.frame && depth < MAX_FRAME_DEPTH ? frames.documentOf(line.frame.id) : undefined;
    const list = (frame: PageDocument) => listDocument(page, frame, { ...options, view: line.frame?.view }, depth + 1);
    inner.set(line, child && (await page.askFrame(child, list, options.whole ? WHOLE_READ_TIMEOUT_MS / 3 : undefined)));
  };
  await Promise.all(lines.filter((line) => line.role === 'iframe').map(listFrame));
  const items = lines.flatMap((line): Item | Item[] => {
    const item = Object.assign(line, { document, uid: uidOf(line.key) });
    if (line.role !== 'iframe') return item;
    const listing = inner.get(line);
    if (!listing) return { ...item, states: ['unread'] };
    return listing.items.length > 0 ? [item, ...listing.items.map((nested) => placeInFrame(nested, item))] : [];
  });
  const framed = [...inner.values()].filter((listing) => listing !== undefined);
  const parts = (goneWith ?? []).map((part, at): [string, string] => [uidOf(gone[at] ?? ''), uidOf(String(part))]);
  return {
    document,
    items,
    gone: [...gone.map(uidOf), ...framed.flatMap((listing) => listing.gone)],
    goneWith: [...parts, ...framed.flatMap((listing) => listing.goneWith ?? [])],
    title,
    modal,
    scroll,
    cutShort: cutShort || framed.some((listing) => listing.cutShort),
    selection: selection ?? framed.find((listing) => listing.selection)?.selection,
  };
}

/** The reading that came with settling, if it was made as this one would be. */
function takePreview(page: PageAccess, document: PageDocument, options: ReadOptions): Reading | undefined {
  const preview = page.previews.get(document);
  page.previews.delete(document);
  if (!preview || !isDeepStrictEqual(options, document.lastRead ?? {})) return undefined;
  document.call('acceptPreview').catch(ignore);
  return preview.reading;
}

function placeInFrame(item: Item, frame: Item): Item {
  item.depth += frame.depth + 1;
  if (frame.distance !== 0) item.distance = frame.distance + Math.sign(frame.distance) * Math.abs(item.distance);
  item.aside ||= frame.aside;
  item.floating = frame.floating;
  return item;
}

/** A closed shadow root that came with the markup is known only to the browser, so it is asked about likely hosts. */
async function withClosedRoots(document: PageDocument, reading: Reading, options: ReadOptions): Promise<Reading> {
  const revealed = await Promise.all(reading.possibleHosts.map((id) => document.openShadowRoot(id)));
  if (!revealed.includes(true)) return reading;
  return {
    ...(await withClosedRoots(document, await document.call('read', options), options)),
    gone: reading.gone,
    goneWith: reading.goneWith,
  };
}
