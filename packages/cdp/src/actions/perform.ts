import { isDeepStrictEqual } from 'node:util';
import {
  ActionError,
  WheelhouseError,
  describeDialog,
  hint,
  ignore,
  isReadAction,
  isUnchanged,
  maskStrings,
  partsOfError,
  quote,
  reportOf,
  say,
  shortUrl,
  toolFor,
  type ActionKind,
  type ActionOf,
  type ActionReport,
  type Message,
  type Notice,
  type RemoteBrowserAction,
  type Turn,
} from '@wheelhouse/base';
import { ActionContext } from '../context/action-context.ts';
import type { Browser } from '../context/browser.ts';
import { isInterruption } from '../perception/listing.ts';
import { HOST } from '../perception/observer.ts';
import { awaitDocuments, readsWholePage } from './documents.ts';
import { key, type } from './keyboard.ts';
import { answerDialog, manageTabs, navigate, reload, resize, traverse } from './navigation.ts';
import { click, drag, hover, scroll } from './pointer.ts';
import { readFile, readsFile } from './read-file.ts';
import { elements, getPageText, inspect, wait } from './reading.ts';
import { NAVIGATION_TIMEOUT_MS, awaitDocument, settle, withRepaint } from './settle.ts';
import { fillAndSubmit } from './submit.ts';
import { glance, surpriseOf } from './surprise.ts';
import { upload } from './upload.ts';

const handlers: { [K in ActionKind]: (ctx: ActionContext, action: ActionOf<K>) => Promise<unknown> } = {
  navigate,
  back: traverse,
  forward: traverse,
  reload,
  click,
  hover,
  drag,
  type,
  key,
  fill: fillAndSubmit,
  scroll,
  wait,
  tabs: manageTabs,
  dialog: answerDialog,
  upload,
  resize,
  inspect,
  getPageText,
  elements,
};

/** These work whatever state the tab's page is in. */
const NEEDS_NO_PAGE = new Set<ActionKind>(['navigate', 'back', 'forward', 'reload', 'tabs', 'dialog', 'wait']);
const MAX_READING_ATTEMPTS = 3;

/** The one place where actions are carried out: act, wait for what that caused, and say what changed. */
export async function perform(browser: Browser, action: RemoteBrowserAction, turn: Turn): Promise<ActionReport> {
  const ctx = new ActionContext(browser, turn);
  try {
    const { Next: next } = turn;
    const before = next && (await glance(ctx));
    await act(ctx, action).catch((error: unknown) => recordFailure(ctx, error));
    if (!isReadAction(action) && !ctx.tab.frames.main?.overdue && !ctx.reading) await settle(ctx);
    if (!isReadAction(action) && !ctx.reading) await awaitDocuments(ctx);
    browser.masks.finishTyping();
    const notices = before ? takeNotices(ctx, action) : [];
    const surprise =
      before && ctx.outcome.success ? await surpriseOf(ctx, { action, next, before, notices }) : undefined;
    // The page is not read between two steps, so refs keep the meaning that their reader was shown.
    const isPassing = next && ctx.outcome.success && !surprise && !isReadAction(action) && !isReadAction(next);
    const reading = isPassing ? { body: dialogOf(ctx) } : (ctx.reading ?? (await readPage(ctx)));
    // A reading finds things too, such as a CAPTCHA.
    if (!isPassing)
      notices.push(...takeNotices(ctx, action).filter((late) => !notices.some((one) => isDeepStrictEqual(one, late))));
    const { outcome, remarks, fault } = ctx;
    return reportOf(outcome.success, outcome.message, {
      url: browser.masks.mask(ctx.tab.url),
      remarks,
      notices,
      fault,
      ...(surprise && { surprise }),
      ...reading,
    });
  } finally {
    ctx.end();
    browser.masks.finishTyping();
  }
}

function takeNotices(ctx: ActionContext, { Kind }: RemoteBrowserAction): Notice[] {
  // A program that asks for elements would drop the notices unread.
  const all = Kind === 'elements' ? [] : ctx.tabs.notices.take(ctx.turn.Reader ?? HOST, ctx.startedAt);
  // A code editor is filled by pasting, which may make it look at the clipboard too.
  const notices = all.filter((notice) => !(Kind === 'fill' && 'request' in notice && notice.request === 'paste'));
  const { chooser } = ctx.tab;
  if (chooser && chooser.openedAt >= ctx.startedAt) notices.push({ kind: 'file-chooser', multiple: chooser.multiple });
  if (Kind === 'navigate' && notices.some((notice) => notice.kind === 'auth' && notice.failed)) ctx.fault ??= 'auth';
  return notices;
}

/** What the next step is about to answer. */
const dialogOf = ({ tab: { dialog }, masks }: ActionContext): Message[] =>
  dialog ? [`The page's ${dialog.Kind} dialog said ${quote(masks.mask(dialog.Message), 600)}.`] : [];

async function act<K extends ActionKind>(ctx: ActionContext, action: ActionOf<K>): Promise<void> {
  // A download can be read whatever state the tab is in.
  if (readsFile(action)) return readFile(ctx, action);
  const kind: K = action.Kind as K;
  if (!Object.hasOwn(handlers, kind))
    throw new WheelhouseError('bad-input', `Unknown action. Use one of: ${Object.keys(handlers).join(', ')}.`);
  if (!isReadAction(action) && !['dialog', 'wait', 'tabs'].includes(kind)) ctx.tab.dialogs.declineResubmit();
  if (!NEEDS_NO_PAGE.has(kind)) await awaitDocument(ctx, NAVIGATION_TIMEOUT_MS);
  const obstacle = whyUnreadable(ctx);
  const mayProceed = ctx.tab.dialog ? kind === 'dialog' || kind === 'tabs' : NEEDS_NO_PAGE.has(kind);
  if (obstacle && !mayProceed) {
    ctx.reading = {};
    if (ctx.tab.crashed) ctx.fault = 'crashed';
    throw new ActionError(
      'refused',
      say`${isReadAction(action) ? 'The page cannot be read.' : 'Nothing was done.'} ${obstacle}`,
    );
  }
  if (isReadAction(action) || (kind !== 'wait' && readsWholePage(action)))
    await awaitDocuments(ctx, readsWholePage(action));
  if (!isReadAction(action) && kind !== 'wait') ctx.browser.privateTurn.expire();
  if (!isReadAction(action) && kind !== 'navigate' && kind !== 'dialog') await beginWatching(ctx, kind);
  await handlers[kind](ctx, action);
}

/** From here on, each document notes what the action causes. */
async function beginWatching(ctx: ActionContext, kind: ActionKind): Promise<void> {
  // A document answers calls in order, so only a key press, which makes no further call, has to await this one.
  if (kind === 'key') await ctx.askAll((document) => document.call('beginAction'));
  else for (const document of ctx.tab.frames.documents) document.call('beginAction').catch(ignore);
}

function recordFailure(ctx: ActionContext, error: unknown): void {
  ctx.signal.throwIfAborted();
  if (isInterruption(error)) return;
  if (!(error instanceof WheelhouseError)) throw error;
  const { outcome, remarks } = partsOfError(error);
  ctx.fail(outcome);
  ctx.remarks.push(...remarks);
  if (error.Code === 'not-found') ctx.fault ??= 'not-found';
  ctx.wantsOutline = false;
  ctx.refused = true;
}

function whyUnreadable({ tab, browser, masks }: ActionContext): Message | undefined {
  const open = toolFor('navigate');
  if (tab.dialog) return describeDialog(maskStrings(tab.dialog, masks.mask));
  if (tab.loads.pendingUrl)
    return say`The tab is still waiting for ${shortUrl(masks.mask(tab.loads.pendingUrl))} to answer. ${hint`Use ${toolFor('wait')}, or ${open} to go elsewhere.`}`;
  if (tab.crashed) return say`The page crashed. ${hint`Use ${open} to load it again.`}`;
  if (!tab.unreachable) return undefined;
  return say`The tab shows an error in place of ${shortUrl(masks.mask(tab.url))}. ${masks.mask(browser.tabs.notices.loadFailure)} ${hint`Use ${open} or ${toolFor('back')}.`}`;
}

async function readPage(ctx: ActionContext): Promise<ActionContext['reading']> {
  for (let attempt = 1; attempt <= MAX_READING_ATTEMPTS; attempt++) {
    const obstacle = whyUnreadable(ctx);
    if (obstacle) return { body: [obstacle] };
    if (ctx.refused && ctx.tab.frames.main?.overdue) return {};
    try {
      const view = await ctx.browser.observer.observe(ctx, ctx.turn.Reader ?? HOST, ctx.wantsOutline);
      return ctx.refused && isUnchanged(view) ? {} : { view: await withRepaint(ctx, view) };
    } catch (error) {
      ctx.signal.throwIfAborted();
      if (error instanceof WheelhouseError) return { body: [partsOfError(error).outcome] };
      if (!isInterruption(error)) throw error;
      await awaitDocument(ctx, NAVIGATION_TIMEOUT_MS / MAX_READING_ATTEMPTS);
    }
  }
  return {
    body: [say`The page keeps changing, so it could not be read. Use ${toolFor('wait')}, then ${toolFor('inspect')}.`],
  };
}
