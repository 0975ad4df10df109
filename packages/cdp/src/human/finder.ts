import {
  TIMED_OUT,
  ignore,
  within,
  type HolderMessage,
  type HumanInputOf,
  type Rectangle,
  type Turn,
} from '@wheelhouse/base';
import type { Box, TextMatches } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import type { Browser } from '../context/browser.ts';

/** A page that has not taken the shortcut by then loses it to the find bar. */
const KEY_TIMEOUT_MS = 1500;
/** A frame that hangs is left out, and is not waited for again until it has answered. */
const FRAME_TIMEOUT_MS = 1500;
/** After this, a long PDF is searched as far as it has been read. */
const PDF_TIMEOUT_MS = 20_000;
const OPEN_TIMEOUT_MS = 5000;
const STEPS = { next: 1, previous: -1 };

/** The search of one page. */
interface Search {
  tab: Tab;
  main: PageDocument;
  searched: Set<PageDocument>;
  /** The text that was last searched for, and the document with its current match. */
  text?: string;
  at?: PageDocument;
  /** What has been asked for since: the latest text, and how far to move on. */
  wanted?: { text: string; steps: number };
  running?: Promise<void>;
}

type Found = TextMatches & { document: PageDocument };

/** A person's find bar: it searches all of the active tab's documents, and keeps one match current among them. */
export class Finder {
  #search: Search | undefined;
  readonly #late = new WeakSet<PageDocument>();

  constructor(
    private readonly browser: Browser,
    private readonly turn: Turn,
    private readonly tell: (message: HolderMessage) => void,
  ) {}

  /** Tells whether the page has cancelled the shortcut that is being pressed. */
  async offerKey(pressing: Promise<unknown>): Promise<void> {
    const { documents } = this.browser.tabs.active.frames;
    const ask = (document: PageDocument) => this.#inTime(document, () => document.call('wasFindKeyTaken'));
    const wasPressed = (await within(pressing, KEY_TIMEOUT_MS).catch(ignore)) !== TIMED_OUT;
    const answers = wasPressed ? await Promise.all(documents.map(ask)) : [];
    this.tell({ Kind: 'find-key', Taken: answers.includes(true) });
  }

  /** It holds up no other input. Requests that pile up behind a slow search are merged. */
  find({ Text: text, Step }: HumanInputOf<'find'>): void {
    const tab = this.browser.tabs.active;
    const { main } = tab.frames;
    if (text === '' || !main) return void this.end();
    const search = (this.#search ??= { tab, main, searched: new Set() });
    const { wanted } = search;
    // The first press for a text goes to its first match, and not past it.
    const isKnown = text === (wanted?.text ?? search.text);
    const step = Step && (isKnown || Step === 'previous') ? STEPS[Step] : 0;
    search.wanted = { text, steps: (isKnown ? (wanted?.steps ?? 0) : 0) + step };
    search.running ??= this.#run(search);
  }

  /** With `selects`, the search that is under way is finished first, and its match stays selected. */
  async end({ selects = false } = {}): Promise<void> {
    const search = this.#search;
    if (!search) return;
    if (selects && search.running) await within(search.running, FRAME_TIMEOUT_MS / 2);
    if (this.#search !== search) return;
    this.#search = undefined;
    this.tell({ Kind: 'found' });
    const end = (document: PageDocument) => document.call('endFind', selects && document === search.at).catch(ignore);
    const ended = new Map(Array.from(search.searched, (document) => [document, end(document)]));
    if (search.at) await ended.get(search.at);
  }

  endIfStale(): void {
    const search = this.#search;
    if (search && (search.main.gone || search.tab !== this.browser.tabs.active)) void this.end();
  }

  async #run(search: Search): Promise<void> {
    for (let wanted; this.#search === search && (wanted = search.wanted);) {
      search.wanted = undefined;
      search.text = wanted.text;
      await this.#look(search, wanted).catch(ignore);
    }
    search.running = undefined;
  }

  async #look(search: Search, { text, steps }: NonNullable<Search['wanted']>): Promise<void> {
    const found = await this.#findAll(search, text);
    if (this.#search !== search) return;
    const counted = (some: Found[]) => some.reduce((sum, { count }) => sum + count, 0);
    const Count = counted(found);
    const place = found.findIndex(({ document }) => document === search.at);
    const last = found[place];
    const from = last ? counted(found.slice(0, place)) + (last.current ?? last.count) : 0;
    const current = Count > 0 ? (((from + steps) % Count) + Count) % Count : -1;
    let before = 0;
    const showing = found.map(async ({ document, count }) => {
      const index = current >= before && current < before + count ? current - before : null;
      before += count;
      if (index !== null) search.at = document;
      const show = async () => this.#scrollTo(search, document, await document.call('showMatch', index));
      return this.#inTime(document, show);
    });
    const Box = (await Promise.all(showing)).find((box) => box !== undefined);
    const More = found.some(({ hasMore }) => hasMore);
    if (this.#search === search) this.tell({ Kind: 'found', Matches: { Current: current + 1, Count, More, Box } });
  }

  /** The page's own matches come first, and then each frame's. */
  async #findAll(search: Search, text: string): Promise<Found[]> {
    const { tab, main } = search;
    const { documents, tabs } = this.browser;
    // A PDF that has just arrived has no viewer yet.
    if (search.searched.size === 0)
      await tabs.changes.until(() => documents.work.isIdle, OPEN_TIMEOUT_MS, this.turn.Signal);
    const viewers = documents.viewersIn(tab);
    await within(Promise.allSettled(viewers.map((viewer) => viewer.ready(true))), PDF_TIMEOUT_MS, this.turn.Signal);
    const findIn = async (document: PageDocument): Promise<Found | undefined> => {
      if (!(await this.#isShown(search, document)) || this.#search !== search) return undefined;
      search.searched.add(document);
      return { ...(await document.call('findText', text)), document };
    };
    const own = await findIn(main);
    const frames = tab.frames.documents.filter((document) => document !== main);
    const framed = await Promise.all(frames.map((document) => this.#inTime(document, () => findIn(document))));
    return [own, ...framed].filter((found) => found !== undefined);
  }

  async #isShown(search: Search, document: PageDocument): Promise<boolean> {
    const owner = await search.tab.frames.ownerOf(document);
    if (!owner) return document === search.main;
    return (await owner.parent.call('isShown', owner.id)) === true && this.#isShown(search, owner.parent);
  }

  /** Scrolls each frame around the document to a box in it. Returns where that then is in the viewport. */
  async #scrollTo(search: Search, document: PageDocument, box: Box | undefined): Promise<Rectangle | undefined> {
    const owner = box && (await search.tab.frames.ownerOf(document));
    if (!box || this.#search !== search) return undefined;
    if (!owner) return { X: box.left, Y: box.top, Width: box.right - box.left, Height: box.bottom - box.top };
    return this.#scrollTo(search, owner.parent, await owner.parent.call('showInFrame', owner.id, box));
  }

  async #inTime<T>(document: PageDocument, ask: () => Promise<T>): Promise<T | undefined> {
    if (this.#late.has(document)) return undefined;
    const asking = ask().catch(ignore);
    const answer = await within(asking, FRAME_TIMEOUT_MS);
    if (answer !== TIMED_OUT) return answer;
    this.#late.add(document);
    void asking.then(() => this.#late.delete(document));
    return undefined;
  }
}
