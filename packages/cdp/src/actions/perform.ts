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
  reportOf,
  say,
  shortUrl,
  toolFor,
  type ActionKind,
  type ActionOf,
  type ActionReport,
  type Message,
  type RemoteBrowserAction,
  type Turn,
} from '@wheelhouse/base';
import { ActionContext } from '../context/action-context.ts';
import type { Browser } from '../context/browser.ts';
import { isInterruption } from '../perception/listing.ts';
import { HOST } from '../perception/observer.ts';
import { fill } from './fill.ts';
import { key, type } from './keyboard.ts';
import { answerDialog, manageTabs, navigate, reload, resize, traverse } from './navigation.ts';
import { click, drag, hover, scroll } from './pointer.ts';
import { elements, getPageText, inspect, wait } from './reading.ts';
import { NAVIGATION_TIMEOUT_MS, awaitDocument, settle } from './settle.ts';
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
  fill,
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
    await act(ctx, action).catch((error: unknown) => recordFailure(ctx, error));
    if (!isReadAction(action) && !ctx.tab.frames.main?.overdue && !ctx.reading) await settle(ctx);
    browser.masks.finishTyping();
    const reading = ctx.reading ?? (await readPage(ctx));
    // A program that asks for elements would drop the notices unread.
    const notices = action.Kind === 'elements' ? [] : browser.tabs.notices.take(turn.Reader ?? HOST, ctx.startedAt);
    const { chooser } = ctx.tab;
    if (chooser && chooser.openedAt >= ctx.startedAt)
      notices.push({ kind: 'file-chooser', multiple: chooser.multiple });
    if (action.Kind === 'navigate' && notices.some((notice) => notice.kind === 'auth' && notice.failed))
      ctx.fault ??= 'auth';
    const { outcome, remarks, fault } = ctx;
    return reportOf(outcome.success, outcome.message, {
      url: browser.masks.mask(ctx.tab.url),
      remarks,
      notices,
      fault,
      ...reading,
    });
  } finally {
    ctx.end();
    browser.masks.finishTyping();
  }
}

async function act<K extends ActionKind>(ctx: ActionContext, action: ActionOf<K>): Promise<void> {
  const kind: K = action.Kind as K;
  if (!Object.hasOwn(handlers, kind))
    throw new WheelhouseError('bad-input', `Unknown action. Use one of: ${Object.keys(handlers).join(', ')}.`);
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
      return ctx.refused && isUnchanged(view) ? {} : { view };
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
