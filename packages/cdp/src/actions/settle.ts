import { TIMED_OUT, hint, ignore, isUnchanged, quote, say, toolFor, type PageReading } from '@wheelhouse/base';
import type { SettleResult } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { ActionContext, SettleRequest } from '../context/action-context.ts';

/** Added to a frame's own time limit, so that an answer at that limit is not mistaken for a hang. */
const ANSWER_MARGIN_MS = 200;

function startSettling(ctx: ActionContext, limitMs: number): SettleRequest {
  const { documents, main } = ctx.tab.frames;
  const askAll = (ask: (document: PageDocument) => Promise<SettleResult>) =>
    Promise.all(documents.map((document) => ctx.askFrame(document, ask, limitMs + ANSWER_MARGIN_MS)));
  const settleAll = () =>
    askAll((document) => document.call('settle', limitMs, document === main ? {} : document.lastRead));
  // A message from one process to another is on its way only once its sender has finished a task.
  const spansProcesses = documents.some(({ session }) => session !== ctx.tab.session);
  const answers = spansProcesses ? askAll((document) => document.call('settle', 0)).then(settleAll) : settleAll();
  // A navigation may supersede the request, and then nobody awaits it.
  answers.catch(ignore);
  return { main, documents, answers };
}

/** Previews are dropped if any of several documents had to wait, since it may have changed the others meanwhile. */
function previewsOf({ documents }: SettleRequest, answers: (SettleResult | undefined)[]): ActionContext['previews'] {
  const hold = documents.length === 1 || !answers.some((answer) => answer?.waited);
  return new Map(
    documents.flatMap((document, index) => {
      const preview = answers[index]?.preview;
      return hold && preview ? [[document, preview] as const] : [];
    }),
  );
}

export const BUSY_TIMEOUT_MS = 3000;
export const NAVIGATION_TIMEOUT_MS = 8000;
/** The browser's event for a download or a closed window comes up to this long after the page's. */
const EVENT_LAG_MS = 500;

const STILL_BUSY = say`The page is still busy, so it may change further. ${hint`Use ${toolFor('wait')} or ${toolFor('inspect')} to see.`}`;

/**
 * Asks an action's last question and begins to settle in the same round trip. If `isOver` finds that the action must
 * go on, that settling is dropped.
 */
export async function askLast<T>(
  ctx: ActionContext,
  question: Promise<T>,
  isOver: (answer: T) => boolean = () => true,
): Promise<T> {
  const settling = isLoading(ctx) || isStuck(ctx) ? undefined : startSettling(ctx, BUSY_TIMEOUT_MS);
  const answer = await ctx.ask(question);
  if (isOver(answer)) ctx.settling = settling;
  return answer;
}

/** Waits, up to a bound, for the work that the action caused: navigations, new tabs, requests, timers, downloads. */
export async function settle(ctx: ActionContext): Promise<void> {
  if (ctx.settled) return;
  ctx.settled = true;
  const lastDeadline = performance.now() + NAVIGATION_TIMEOUT_MS;
  let deadline = performance.now() + BUSY_TIMEOUT_MS;
  let page = ctx.tab.frames.main;
  if (isLoading(ctx) || ctx.settling?.main !== page) ctx.settling = undefined;
  for (;;) {
    if (!(await awaitDocument(ctx, lastDeadline - performance.now())) || isStuck(ctx)) return;
    if (ctx.tab.frames.main !== page)
      deadline = Math.min(performance.now() + BUSY_TIMEOUT_MS, lastDeadline + EVENT_LAG_MS);
    page = ctx.tab.frames.main;
    const verdict = await settleDocuments(ctx, deadline);
    if (verdict === 'quiet' && !(await leaveRefusedPopup(ctx))) return;
    if (verdict === 'busy' || performance.now() > lastDeadline + EVENT_LAG_MS) return ctx.warn(STILL_BUSY);
  }
}

/** Notes a page that was refused. A tab that was opened for it would stay blank, so it is closed. Says whether it was. */
async function leaveRefusedPopup(ctx: ActionContext): Promise<boolean> {
  const { browser, tab, startedAt } = ctx;
  if (!browser.tabs.notices.refusal || tab.loads.pageAbortedAt < startedAt) return false;
  ctx.fault ??= 'blocked';
  if (!tab.opener || tab.loads.commits > 0) return false;
  await browser.tabs.close(tab).catch(ignore);
  return true;
}

function isLoading({ browser, tab }: ActionContext): boolean {
  return browser.tabs.expectingTab || tab.loads.navigating || !(tab.frames.main ?? tab.unreachable);
}

/** A dialog, a crash or an error page: waiting longer would change nothing. */
function isStuck({ tab }: ActionContext): boolean {
  return tab.dialog !== undefined || tab.crashed || (tab.unreachable && !tab.loads.navigating);
}

/** Waits until the active tab has a page to read, or never will. Says whether that was in time. */
export function awaitDocument(ctx: ActionContext, ms: number): Promise<boolean> {
  return ctx.until(() => !isLoading(ctx) || isStuck(ctx), ms);
}

async function settleDocuments(ctx: ActionContext, deadline: number): Promise<'quiet' | 'busy' | 'disturbed'> {
  const { tab, startedAt } = ctx;
  const remaining = () => Math.max(0, deadline - performance.now());
  const settling = ctx.settling ?? startSettling(ctx, remaining());
  const { documents, main } = settling;
  ctx.settling = undefined;
  const isDisturbed = () => ctx.tab !== tab || tab.frames.main !== main || isLoading(ctx) || isStuck(ctx);
  const answers = await ctx.race(settling.answers, isDisturbed, remaining() + EVENT_LAG_MS);
  if (isDisturbed()) return 'disturbed';
  if (answers === TIMED_OUT || answers.some((answer) => answer?.busy)) return 'busy';

  if (tab.loads.hasPending(startedAt)) {
    for (const document of documents) document.call('expectScripts').catch(ignore);
    if (!(await ctx.until(() => !tab.loads.hasPending(startedAt) || isDisturbed(), remaining()))) return 'busy';
    // A script runs a moment after its last byte has come.
    if (main && !isDisturbed()) await ctx.race(main.call('painted').catch(ignore), isDisturbed, remaining());
    return 'disturbed';
  }
  if (tab.frames.documents.some((document) => !documents.includes(document)))
    return remaining() > 0 ? 'disturbed' : 'busy';
  if (answers.some((answer) => answer?.closing) && (await ctx.until(() => tab.closed, EVENT_LAG_MS)))
    return 'disturbed';

  noteValidationError(ctx, documents, answers);
  if (answers.some((answer) => answer?.working)) ctx.warn(STILL_BUSY);
  ctx.touched = documents.filter((_document, index) => answers[index]?.mayHaveRepainted);
  const downloads = () => ctx.browser.downloads.all.filter((download) => download.startedAt >= startedAt);
  if (tab.loads.abortedAt >= startedAt || answers.some((answer) => answer?.download)) {
    await ctx.until(() => downloads().length > 0 || ctx.tabs.notices.refusal, EVENT_LAG_MS);
  } else if (downloads().length === 0) ctx.previews = previewsOf(settling, answers);
  await ctx.until(() => downloads().every(({ State }) => State !== 'in-progress'), remaining());
  return 'quiet';
}

/** Where the outline has not changed, asks whether the picture has. */
export async function withRepaint(ctx: ActionContext, view: PageReading): Promise<PageReading> {
  if (view.kind !== 'changes' || ctx.touched.length === 0 || !isUnchanged(view)) return view;
  const asked = ctx.touched.map((document) => ctx.askFrame(document, () => document.call('hasRepainted')));
  return { ...view, repainted: (await ctx.ask(Promise.all(asked))).includes(true) };
}

function noteValidationError(
  ctx: ActionContext,
  documents: PageDocument[],
  answers: (SettleResult | undefined)[],
): void {
  const index = answers.findIndex((answer) => answer?.validationError);
  const [document, validationError] = [documents[index], answers[index]?.validationError];
  if (!document || !validationError) return;
  const field = ctx.browser.refs.mention(document, validationError.field);
  ctx.warn(say`The browser holds the form back. At ${field} it says ${quote(validationError.message, 300)}`);
}
