import { TIMED_OUT, ignore } from '@wheelhouse/base';
import type { Settled } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { Step } from '../context/action-context.ts';
import { quote } from '../perception/wording.ts';

/** A frame's own limit comes first, so that its answer is not taken for a hang. */
const ANSWER_MARGIN_MS = 200;

/** One question to all of a tab's documents: whether they are done, and how they look if so. */
export interface Inquiry {
  main: PageDocument | undefined;
  documents: PageDocument[];
  answers: Promise<(Settled | undefined)[]>;
}

export function inquire(step: Step, limitMs: number): Inquiry {
  const { documents, main } = step.tab.frames;
  const askAll = (ask: (document: PageDocument) => Promise<Settled>) =>
    Promise.all(documents.map((document) => step.askFrame(document, ask, limitMs + ANSWER_MARGIN_MS)));
  const settleAll = () =>
    askAll((document) => document.call('settle', limitMs, document === main ? {} : document.lastRead));
  // A message from one process to another is on its way only once its sender has finished a task.
  const spansProcesses = documents.some(({ session }) => session !== step.tab.session);
  const answers = spansProcesses ? askAll((document) => document.call('settle', 0)).then(settleAll) : settleAll();
  // One that is overtaken by events is never awaited.
  answers.catch(ignore);
  return { main, documents, answers };
}

/** A document that had to wait may have changed another that did not, so then only a lone one's preview holds. */
export function previewsOf({ documents }: Inquiry, answers: (Settled | undefined)[]): Step['previews'] {
  const hold = documents.length === 1 || !answers.some((answer) => answer?.waited);
  return new Map(
    documents.flatMap((document, index) => {
      const preview = answers[index]?.preview;
      return hold && preview ? [[document, preview] as const] : [];
    }),
  );
}

export const BUSY_BOUND_MS = 3000;
export const NAVIGATION_BOUND_MS = 8000;
/** The browser tells of a download or a closed window a moment after the page does. */
const ANNOUNCEMENT_MS = 500;

const STILL_BUSY = 'The page is still busy, so it may change further. Use browser_Wait or browser_Inspect to see.';

/**
 * Asks an action's last question and begins to settle in the same round trip. If `isOver` finds that the action must
 * go on, that settling is dropped.
 */
export async function askLast<T>(
  step: Step,
  question: Promise<T>,
  isOver: (answer: T) => boolean = () => true,
): Promise<T> {
  const inquiry = isLoading(step) || isStuck(step) ? undefined : inquire(step, BUSY_BOUND_MS);
  const answer = await step.ask(question);
  if (isOver(answer)) step.inquiry = inquiry;
  return answer;
}

/** Waits, up to a bound, for the work that the action caused: navigations, new tabs, requests, timers, downloads. */
export async function settle(step: Step): Promise<void> {
  if (step.settled) return;
  step.settled = true;
  const lastDeadline = performance.now() + NAVIGATION_BOUND_MS;
  let deadline = performance.now() + BUSY_BOUND_MS;
  let page = step.tab.frames.main;
  if (isLoading(step) || step.inquiry?.main !== page) step.inquiry = undefined;
  for (;;) {
    if (!(await awaitDocument(step, lastDeadline - performance.now())) || isStuck(step)) return;
    if (step.tab.frames.main !== page)
      deadline = Math.min(performance.now() + BUSY_BOUND_MS, lastDeadline + ANNOUNCEMENT_MS);
    page = step.tab.frames.main;
    const verdict = await settleDocuments(step, deadline);
    if (verdict === 'quiet' && !(await leaveRefusedPopup(step))) return;
    if (verdict === 'busy' || performance.now() > lastDeadline + ANNOUNCEMENT_MS)
      return void step.notes.push(STILL_BUSY);
  }
}

/** Notes a page that was refused. A tab that was opened for it would stay blank, so it is closed. Says whether it was. */
async function leaveRefusedPopup({ browser, tab, startedAt, extras }: Step): Promise<boolean> {
  if (!browser.happenings.refusal || tab.loads.pageAbortedAt < startedAt) return false;
  extras.Fault ??= 'blocked';
  if (!tab.opener || tab.loads.commits > 0) return false;
  await browser.tabs.close(tab).catch(ignore);
  return true;
}

function isLoading({ browser, tab }: Step): boolean {
  return browser.tabs.expectingTab || tab.loads.navigating || !(tab.frames.main ?? tab.unreachable);
}

/** Nothing more will happen by itself. */
function isStuck({ tab }: Step): boolean {
  return tab.dialog !== undefined || tab.crashed || (tab.unreachable && !tab.loads.navigating);
}

/** Waits until the active tab has a page to read, or never will. Says whether that was in time. */
export function awaitDocument(step: Step, ms: number): Promise<boolean> {
  return step.until(() => !isLoading(step) || isStuck(step), ms);
}

async function settleDocuments(step: Step, deadline: number): Promise<'quiet' | 'busy' | 'disturbed'> {
  const { tab, startedAt } = step;
  const remaining = () => Math.max(0, deadline - performance.now());
  const inquiry = step.inquiry ?? inquire(step, remaining());
  const { documents, main } = inquiry;
  step.inquiry = undefined;
  const isDisturbed = () => step.tab !== tab || tab.frames.main !== main || isLoading(step) || isStuck(step);
  const answers = await step.race(inquiry.answers, isDisturbed, remaining() + ANNOUNCEMENT_MS);
  if (isDisturbed()) return 'disturbed';
  if (answers === TIMED_OUT || answers.some((answer) => answer?.busy)) return 'busy';

  if (tab.loads.hasPending(startedAt)) {
    for (const document of documents) document.call('expectScripts').catch(ignore);
    if (!(await step.until(() => !tab.loads.hasPending(startedAt) || isDisturbed(), remaining()))) return 'busy';
    // A script runs a moment after its last byte has come.
    if (main && !isDisturbed()) await step.race(main.call('painted').catch(ignore), isDisturbed, remaining());
    return 'disturbed';
  }
  if (tab.frames.documents.some((document) => !documents.includes(document)))
    return remaining() > 0 ? 'disturbed' : 'busy';
  if (answers.some((answer) => answer?.closing) && (await step.until(() => tab.closed, ANNOUNCEMENT_MS)))
    return 'disturbed';

  noteComplaint(step, documents, answers);
  const downloads = () => step.browser.downloads.all.filter((download) => download.startedAt >= startedAt);
  if (tab.loads.abortedAt >= startedAt || answers.some((answer) => answer?.download)) {
    await step.until(() => downloads().length > 0 || step.browser.happenings.refusal, ANNOUNCEMENT_MS);
  } else if (downloads().length === 0) step.previews = previewsOf(inquiry, answers);
  await step.until(() => downloads().every(({ State }) => State !== 'in-progress'), remaining());
  return 'quiet';
}

function noteComplaint(step: Step, documents: PageDocument[], answers: (Settled | undefined)[]): void {
  const index = answers.findIndex((answer) => answer?.complaint);
  const [document, complaint] = [documents[index], answers[index]?.complaint];
  if (!document || !complaint) return;
  const field = step.browser.refs.mention(document, complaint.field);
  step.notes.push(`The browser holds the form back. At ${field} it says ${quote(complaint.message, 300)}`);
}
