import {
  TIMED_OUT,
  WheelhouseError,
  ignore,
  within,
  type RemoteBrowserActionResult,
  type Turn,
} from '@wheelhouse/base';
import type { Box, Point, Preview } from '@wheelhouse/page';
import { DocumentGone, type PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import type { Inquiry } from '../settling/settle.ts';
import type { Browser } from './browser.ts';

const ANSWER_DEADLINE_MS = 10_000;
const FRAME_DEADLINE_MS = 1000;
/** How long an element may take to appear, be enabled, or come out from under something. */
export const TARGET_WAIT_MS = 2500;

/** A dialog or a navigation has stopped the page from answering. The reply says which. */
export class Interrupted extends Error {}

export const isInterruption = (error: unknown): boolean =>
  error instanceof Interrupted || error instanceof DocumentGone;

/** Not yet possible, with the failure to report if that stays so. */
export class NotYet {
  constructor(readonly failure: string) {}
}

/** One action in progress: its turn, its waits, and what the reply will say. */
export class Step {
  readonly startedAt = performance.now();
  readonly turn: Turn;
  /** Kept true to what has been done so far, since a dialog or a navigation can end the action at any await. */
  outcome = { success: false, summary: 'Nothing was done, because the page changed first.' };
  /** Lines after the summary. Unlike it, they are not put in the event stream, so they may hold typed text. */
  readonly notes: string[] = [];
  wantsOutline = false;
  /** The rest of the reply, from an action that has read the page itself. */
  body: string[] | undefined;
  /** What the reply holds for programs. */
  readonly extras: Omit<RemoteBrowserActionResult, 'Success' | 'CurrentUrl' | 'Detail'> = {};
  settled = false;
  /** Settling that was begun early, in the hope that the action is over. */
  inquiry: Inquiry | undefined;
  /** How each document looked when it settled, while that is still how it looks. */
  previews = new Map<PageDocument, Preview>();
  /** While a secret is being entered: the only document that may get it. */
  secretFor: PageDocument | undefined;
  /** The action was refused, so a page that has not changed is not worth a remark. */
  refused = false;
  readonly #end = new AbortController();

  constructor(
    readonly browser: Browser,
    { Holder, Signal }: Turn,
  ) {
    this.turn = { Holder, Signal: AbortSignal.any([Signal, this.#end.signal]) };
  }

  get tab(): Tab {
    return this.browser.tabs.active;
  }

  get document(): PageDocument {
    const { main } = this.tab.frames;
    if (!main) throw new DocumentGone();
    return main;
  }

  succeed(summary: string): void {
    this.outcome = { success: true, summary };
  }

  fail(summary: string): void {
    this.outcome = { success: false, summary };
  }

  /** Shows those who watch where the agent is about to act. `around` is the element's edges, from the point. */
  showAim(Label: string, { x, y }: Point, around?: Box): void {
    const Box = around && {
      X: x + around.left,
      Y: y + around.top,
      Width: around.right - around.left,
      Height: around.bottom - around.top,
    };
    this.browser.report({ Type: 'aim', X: x, Y: y, Box, Label });
  }

  /** The browser is slower to tell of a title than the page is. */
  retitle(title: string): void {
    this.tab.title = title;
    this.browser.changes.announce();
  }

  /** Lets go of any button that the action still holds. */
  end(): void {
    this.#end.abort('ended');
  }

  until(condition: () => unknown, ms: number): Promise<boolean> {
    return this.browser.changes.until(() => Boolean(condition()), ms, this.turn.Signal);
  }

  /** Waits for a promise, unless a condition comes true or the time runs out first. */
  async race<T>(promise: Promise<T>, condition: () => unknown, ms: number): Promise<T | typeof TIMED_OUT> {
    const state = { finished: false };
    const finish = () => {
      state.finished = true;
      this.browser.changes.announce();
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
    throw new WheelhouseError(
      'unavailable',
      'The page is not responding. Use browser_Wait, or browser_OpenUrl to load it again.',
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

  /** Tries until it works, across navigations too. `attempt` is told when it is the last. */
  async retry<T>(
    attempt: (isLast: boolean) => Promise<T | NotYet>,
    ms = this.browser.context.Options.ActionTimeoutMs ?? TARGET_WAIT_MS,
  ): Promise<T> {
    const deadline = performance.now() + ms;
    for (let pause = 10; ; pause = Math.min(pause * 1.5, 80)) {
      const began = performance.now();
      const isLast = began >= deadline;
      const result = await attempt(isLast).catch((error: unknown) => {
        if (isLast || this.tab.dialog || !isInterruption(error)) throw error;
        return new NotYet('');
      });
      if (!(result instanceof NotYet)) return result;
      if (isLast) throw new WheelhouseError('not-found', result.failure);
      // A large page is searched less often, so that it has time for its own work.
      const rest = Math.min(Math.max(pause, performance.now() - began), deadline - performance.now() + 1);
      if (await this.until(() => this.tab.dialog, rest)) throw new Interrupted();
    }
  }
}
