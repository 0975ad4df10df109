import { isDeepStrictEqual } from 'node:util';
import {
  ActionError,
  hint,
  ignore,
  mention,
  quoteEcho,
  say,
  toolFor,
  withoutMarks,
  type Message,
} from '@wheelhouse/base';
import type { Described, Meanings, Reported } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';

const MAX_REFS_KEPT = 100_000;

/** An element in one document. */
export interface Located {
  document: PageDocument;
  id: number;
  /** Set when the agent named it by a ref, which holds only while this does. */
  reported?: Reported;
  /** What it and its look-alikes meant when it, or its row, was last reported. */
  seen?: Promise<Meanings | undefined>;
  /** The same, from when it was last reported itself, with its ref. */
  listed?: Located['seen'];
}

interface Shown {
  names: string;
  seen: Promise<Meanings | undefined>;
  /** Once the page has answered. */
  rows?: string[];
}

/** Reads `e12` as models write it: also `[e12]`, `@e12`, `ref=e12` or `E12`. */
export const asRef = (written: string): string | undefined =>
  /^\[?(?:@|(?:aria-)?ref=)?(e\d+)\]?$/i.exec(written.trim())?.[1]?.toLowerCase();

/** The short names that the agent has been given for elements. A number is never used twice. */
export class Refs {
  readonly #elements = new Map<string, Located>();
  readonly #byDocument = new WeakMap<PageDocument, Map<number, string>>();
  readonly #lastShown = new WeakMap<PageDocument, Shown>();
  /** The number of the last ref. A browser that replaces a lost one goes on from there. */
  count = 0;

  give(document: PageDocument, id: number, reported: Reported | undefined, seen?: Located['seen']): string {
    const known = this.#byDocument.get(document) ?? new Map<number, string>();
    const ref = known.get(id) ?? `e${++this.count}`;
    this.#byDocument.set(document, known.set(id, ref));
    this.#elements.set(ref, { document, id, reported, seen, listed: seen });
    this.#elements.delete(`e${this.count - MAX_REFS_KEPT}`);
    return ref;
  }

  /** Asks what elements mean, for `give`. Nothing waits for the answer unless one of them is redrawn. */
  witness(document: PageDocument, ids: number[]): Promise<Meanings | undefined> {
    return document.call('witness', ids).catch(ignore);
  }

  /**
   * The same, for the controls of a reply, which `names` tell apart. If only words have changed since the last reply, as
   * when a form is filled in, and those that were `replaced` named no row, the last answer holds.
   */
  witnessShown(document: PageDocument, ids: number[], names: string, replaced?: string[]): Located['seen'] {
    const last = this.#lastShown.get(document);
    const namedRow = (words: string) => last?.rows?.some((row) => row.includes(words)) ?? true;
    if (last?.names === names && replaced && !replaced.some(namedRow)) return last.seen;
    const shown: Shown = { names, seen: this.witness(document, ids) };
    void shown.seen.then((all) => (shown.rows = all?.elements.flatMap(({ Row }) => (Row ? withoutMarks(Row) : []))));
    this.#lastShown.set(document, shown);
    return shown.seen;
  }

  /** If the element has a ref, that now stands for it in the row where it is now. */
  renew(document: PageDocument, id: number, seen: Located['seen']): void {
    const known = this.#known(document, id);
    if (known) known.seen = seen;
  }

  #known(document: PageDocument, id: number): Located | undefined {
    return this.#elements.get(this.#byDocument.get(document)?.get(id) ?? '');
  }

  /**
   * A ref for a program. Unlike `give`, it keeps what the agent was last shown of the element, so a stale ref still
   * fails.
   */
  lend(document: PageDocument, id: number, reported: Reported, seen?: Located['seen']): string {
    const known = this.#byDocument.get(document)?.get(id);
    return known && this.#elements.has(known) ? known : this.give(document, id, reported, seen);
  }

  /** Names an element in a sentence, with the ref that it has or now gets. */
  mention(document: PageDocument, element: Described, seen?: Located['seen']): Message {
    const known = this.#known(document, element.id);
    const reported = { name: element.name };
    const isAsKnown = !seen && isDeepStrictEqual(known?.reported, reported);
    return mention(element, this[isAsKnown ? 'lend' : 'give'](document, element.id, reported, seen));
  }

  resolve(written: string): Located {
    const ref = asRef(/^\d+$/.test(written) ? `e${written}` : written);
    if (!ref) {
      throw new ActionError(
        'bad-input',
        say`${quoteEcho(written, 80)} is not a ref. Refs look like e12 and come from the outline.`,
      );
    }
    const located = this.#elements.get(ref);
    if (!located)
      throw new ActionError(
        'not-found',
        say`There is no ref ${ref}. ${hint`Use ${toolFor('inspect')} to get the page's refs.`}`,
      );
    return located;
  }
}
