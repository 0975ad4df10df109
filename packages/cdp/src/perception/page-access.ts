import { ActionError, TIMED_OUT, hint, ignore, say, toolFor, within } from '@wheelhouse/base';
import type { Preview } from '@wheelhouse/page';
import { DocumentGone, type PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import type { Tabs } from '../browser/tabs.ts';
import type { Masks } from '../masking/masks.ts';

const ANSWER_DEADLINE_MS = 10_000;
const FRAME_DEADLINE_MS = 1000;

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

  /** The page's answer. A dialog, a navigation or a page that hangs never holds it up. */
  async ask<T>(answer: Promise<T>, ms = ANSWER_DEADLINE_MS): Promise<T> {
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

  /** A frame's answer, or undefined if it has gone or hangs: one bad frame does not spoil the page. */
  async askFrame<T>(
    document: PageDocument,
    question: (document: PageDocument) => Promise<T>,
    ms = FRAME_DEADLINE_MS,
  ): Promise<T | undefined> {
    const sharesThePagesFate = document.session === this.tab.session;
    if (sharesThePagesFate)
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
