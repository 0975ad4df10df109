import {
  WheelhouseError,
  ignore,
  isReadAction,
  type ActionOf,
  type RemoteBrowserAction,
  type RemoteBrowserActionResult,
  type Turn,
} from '@wheelhouse/base';
import { Step, isInterruption } from '../context/action-context.ts';
import type { Browser } from '../context/browser.ts';
import { describeDialog } from '../context/notices.ts';
import { shortUrl } from '../perception/wording.ts';
import { NAVIGATION_BOUND_MS, awaitDocument, settle } from '../settling/settle.ts';
import { elements } from './elements.ts';
import { fill } from './fill.ts';
import { key, type } from './keyboard.ts';
import { answerDialog, manageTabs, navigate, reload, resize, traverse } from './navigation.ts';
import { click, drag, hover, scroll } from './pointer.ts';
import { getPageText, inspect, wait } from './reading.ts';
import { upload } from './upload.ts';

type Kind = RemoteBrowserAction['Kind'];

const handlers: { [K in Kind]: (step: Step, action: ActionOf<K>) => Promise<void> } = {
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
const NEEDS_NO_PAGE = new Set<Kind>(['navigate', 'back', 'forward', 'reload', 'tabs', 'dialog', 'wait']);
const MAX_READING_ATTEMPTS = 3;

/** The one place where actions are carried out: act, wait for what that caused, and say what changed. */
export async function perform(
  browser: Browser,
  action: RemoteBrowserAction,
  turn: Turn,
): Promise<RemoteBrowserActionResult> {
  const step = new Step(browser, turn);
  try {
    await act(step, action).catch((error: unknown) => recordFailure(step, error));
    if (!isReadAction(action) && !step.tab.frames.main?.overdue && !step.body) await settle(step);
    const page = step.body ?? (await describePage(step));
    if (action.Kind === 'navigate' && browser.happenings.authFailed) step.extras.Fault ??= 'auth';
    const lines = [step.outcome.summary, ...step.notes, ...browser.happenings.take(step.startedAt), ...page];
    return { Success: step.outcome.success, CurrentUrl: step.tab.url, Detail: lines.join('\n'), ...step.extras };
  } finally {
    step.end();
  }
}

async function act<K extends Kind>(step: Step, action: ActionOf<K>): Promise<void> {
  const kind: K = action.Kind as K;
  if (!Object.hasOwn(handlers, kind))
    throw new WheelhouseError('bad-input', `Unknown action. Use one of: ${Object.keys(handlers).join(', ')}.`);
  if (!NEEDS_NO_PAGE.has(kind)) await awaitDocument(step, NAVIGATION_BOUND_MS);
  const obstacle = whyUnreadable(step);
  const mayProceed = step.tab.dialog ? kind === 'dialog' || kind === 'tabs' : NEEDS_NO_PAGE.has(kind);
  if (obstacle && !mayProceed) {
    step.body = [];
    if (step.tab.crashed) step.extras.Fault = 'crashed';
    throw new WheelhouseError(
      'refused',
      `${isReadAction(action) ? 'The page cannot be read.' : 'Nothing was done.'} ${obstacle}`,
    );
  }
  if (!isReadAction(action) && kind !== 'navigate') await beginWatching(step, kind);
  await handlers[kind](step, action);
}

/** From here on, each document notes what the action causes. */
async function beginWatching(step: Step, kind: Kind): Promise<void> {
  const begin = () => step.tab.frames.documents.map((document) => document.call('beginAction').catch(ignore));
  // Any later question to a document is answered after this one, so only a key, which asks none, has to wait.
  if (kind === 'key') await step.askAll((document) => document.call('beginAction'));
  else if (kind !== 'dialog') void begin();
}

function recordFailure(step: Step, error: unknown): void {
  step.turn.Signal.throwIfAborted();
  if (isInterruption(error)) return;
  if (!(error instanceof WheelhouseError)) throw error;
  const [summary = '', ...notes] = error.message.split('\n');
  step.fail(summary);
  if (error.Code === 'not-found') step.extras.Fault ??= 'not-found';
  step.notes.push(...notes);
  step.wantsOutline = false;
  step.refused = true;
}

function whyUnreadable({ tab, browser }: Step): string | undefined {
  if (tab.dialog) return describeDialog(tab.dialog);
  if (tab.loads.pendingUrl)
    return `The tab is still waiting for ${shortUrl(tab.loads.pendingUrl)} to answer. Use browser_Wait, or browser_OpenUrl to go elsewhere.`;
  if (tab.crashed) return 'The page crashed. Use browser_OpenUrl to load it again.';
  if (tab.unreachable)
    return `The tab shows an error in place of ${shortUrl(tab.url)}. ${browser.happenings.loadFailure} Use browser_OpenUrl or browser_Back.`;
  return undefined;
}

async function describePage(step: Step): Promise<string[]> {
  for (let attempt = 1; attempt <= MAX_READING_ATTEMPTS; attempt++) {
    const obstacle = whyUnreadable(step);
    if (obstacle) return [obstacle];
    if (step.refused && step.tab.frames.main?.overdue) return [];
    try {
      const { chooser } = step.tab;
      const choosing =
        chooser && chooser.openedAt >= step.startedAt
          ? [
              `A file chooser is open, for ${chooser.multiple ? 'one or more files' : 'one file'}. Answer it with browser_Upload.`,
            ]
          : [];
      return [...choosing, ...(await step.browser.observer.observe(step))];
    } catch (error) {
      step.turn.Signal.throwIfAborted();
      if (error instanceof WheelhouseError) return [error.message];
      if (!isInterruption(error)) throw error;
      await awaitDocument(step, NAVIGATION_BOUND_MS / MAX_READING_ATTEMPTS);
    }
  }
  return ['The page keeps changing, so it could not be read. Use browser_Wait, then browser_Inspect.'];
}
