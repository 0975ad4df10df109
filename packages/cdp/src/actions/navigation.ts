import {
  ActionError,
  TIMED_OUT,
  WheelhouseError,
  countOf,
  echo,
  hint,
  ignore,
  maskStrings,
  quote,
  say,
  shortUrl,
  toolFor,
  type ActionOf,
} from '@wheelhouse/base';
import type { Tab } from '../browser/tab.ts';
import type { ActionContext } from '../context/action-context.ts';
import { destinationOf, parseWebAddress } from '../network/hosts.ts';
import { admitDialog } from './admission.ts';

const RESPONSE_TIMEOUT_MS = 20_000;
const COMMIT_TIMEOUT_MS = 5000;
const HISTORY_START_MS = 1000;

/** The address that the agent wrote, if the session may open it. */
function permittedAddress(ctx: ActionContext, written: string): URL {
  const url = parseWebAddress(fillLabelsInAddress(ctx, written));
  const refusal = ctx.browser.policy.refusePage(url);
  if (!refusal) return url;
  ctx.fault = 'blocked';
  throw new ActionError('refused', say`${shownAddress(written)} is blocked. ${echo(refusal)}`);
}

function fillLabelsInAddress(ctx: ActionContext, written: string): string {
  const { Secrets } = ctx.browser.context;
  if (!Secrets.IsLabelled(written)) return written;
  const withEach = (standIn: string) => parseWebAddress(written.replace(/\{\{[^{}]*\}\}/g, standIn));
  const { origin } = withEach('a');
  if (origin !== withEach('b').origin) {
    throw new WheelhouseError('bad-input', 'A label may be in the path or query of an address, but not in its host.');
  }
  return Secrets.Fill(written, { ...destinationOf(origin), encode: encodeURIComponent });
}

/** As the agent wrote it, labels included. */
const shownAddress = (written: string) =>
  echo(parseWebAddress(written).href.replace(/%7B%7B(.*?)%7D%7D/g, '{{$1}}'), 200);

export async function navigate(ctx: ActionContext, { Url }: Pick<ActionOf<'navigate'>, 'Url'>): Promise<void> {
  const { tab, browser } = ctx;
  const { href } = permittedAddress(ctx, Url);
  const address = shownAddress(Url);
  const { commits } = tab.loads;
  const deadlineMs = browser.context.Options.NavigationTimeoutMs ?? RESPONSE_TIMEOUT_MS;
  ctx.signal.throwIfAborted();
  ctx.wantsOutline = true;
  ctx.fail(say`${address} has not been opened yet.`);
  const result = await ctx.race(browser.navigate(href), () => tab.dialog, deadlineMs);
  if (result === TIMED_OUT) {
    if (tab.dialog) return;
    await tab.session.send('Page.stopLoading').catch(ignore);
    ctx.fault = 'timeout';
    throw new ActionError(
      'unavailable',
      say`${address} did not answer within ${deadlineMs / 1000} s. Check the address, or try again later.`,
    );
  }
  if (result.errorText === 'net::ERR_ABORTED') {
    ctx.wantsOutline = false;
    const { refusal } = browser.tabs.notices;
    if (result.isDownload) return ctx.succeed(say`${address} is a file, not a page, so the tab stays where it was.`);
    if (refusal) ctx.fault = 'blocked';
    return ctx.fail(
      refusal
        ? say`${address} leads to an address that is blocked. ${maskStrings(refusal, ctx.masks.mask, /^tool$/)}`
        : say`${address} gave no page to show, so the tab stays where it was.`,
    );
  }
  if (result.loaderId) await ctx.until(() => tab.loads.commits > commits || tab.dialog, COMMIT_TIMEOUT_MS);
  if (result.errorText && browser.tabs.notices.refusal) ctx.fault = 'blocked';
  if (result.errorText) return ctx.fail(say`${address} could not be opened.`);
  ctx.succeed(say`Opened ${address}`);
}

export async function traverse(ctx: ActionContext, { Kind }: ActionOf<'back' | 'forward'>): Promise<void> {
  const entry = (await ctx.browser.history())[Kind];
  if (!entry) {
    const way =
      ctx.tab.opener && Kind === 'back'
        ? hint`Use ${toolFor('tabs')} to return to the tab that opened it.`
        : hint`Use ${toolFor('navigate')}.`;
    throw new ActionError('refused', say`This tab has no page to go ${Kind} to. ${way}`);
  }
  await leave(ctx, `Went ${Kind}.`, () => ctx.browser.goTo(entry));
}

export function reload(ctx: ActionContext): Promise<void> {
  return leave(ctx, 'Reloaded the page.', () => ctx.browser.reload());
}

async function leave(ctx: ActionContext, outcome: string, go: () => Promise<void>): Promise<void> {
  ctx.signal.throwIfAborted();
  ctx.wantsOutline = true;
  ctx.succeed(outcome);
  ctx.tab.loads.expect(undefined, HISTORY_START_MS);
  const { tab } = ctx;
  const { commits } = tab.loads;
  try {
    await ctx.ask(go());
    await ctx.until(() => tab.dialog ?? (!tab.loads.navigating || tab.loads.pendingUrl), HISTORY_START_MS);
  } finally {
    const asked = tab.loads.commits === commits && tab.dialog?.Kind;
    if (asked === 'beforeunload') ctx.fail('The page has not been left yet.');
    if (asked === 'resubmit') ctx.fail('The page was not reloaded, because that would send its form again.');
  }
}

function listTabs({ tabs, masks: { mask } }: ActionContext): string[] {
  return tabs.all.map(
    (tab) =>
      `tab ${tab.number} ${quote(mask(tab.title), 100)} ${shortUrl(mask(tab.url))}${tab === tabs.active ? ' active' : ''}`,
  );
}

function tabNumbered(ctx: ActionContext, number: number | undefined): Tab {
  const tab = ctx.tabs.all.find((open) => open.number === number);
  if (tab) return tab;
  const fault = number === undefined ? 'No tab was named.' : `There is no tab ${number}.`;
  throw new ActionError('not-found', `${fault} Give the number of one of these:`, listTabs(ctx));
}

export async function manageTabs(ctx: ActionContext, { Action, Tab: number, Url }: ActionOf<'tabs'>): Promise<void> {
  const { tabs } = ctx;
  if (Action === 'list') {
    ctx.reading = { body: listTabs(ctx) };
    return ctx.succeed(`${countOf(tabs.all.length, 'tab')} open.`);
  }
  ctx.signal.throwIfAborted();
  ctx.wantsOutline = true;
  if (Action === 'new') {
    ctx.browser.requireRoomForTab();
    if (Url) permittedAddress(ctx, Url);
    ctx.succeed(`Opened tab ${(await tabs.open()).number}.`);
    return Url ? navigate(ctx, { Url }) : undefined;
  }
  const tab = Action === 'close' && number === undefined ? ctx.tab : tabNumbered(ctx, number);
  ctx.succeed(Action === 'close' ? `Closed tab ${tab.number}.` : `Switched to tab ${tab.number}.`);
  if (Action === 'switch') return tabs.activate(tab);
  ctx.wantsOutline = tab === ctx.tab;
  await tabs.askToClose(tab);
  if (!tab.closed) ctx.fail(`Tab ${tab.number} has not been closed yet.`);
}

export async function answerDialog(ctx: ActionContext, { Accept, Text }: ActionOf<'dialog'>): Promise<void> {
  const { tab } = ctx;
  const dialog = tab.dialogs.open;
  if (!dialog)
    throw new ActionError(
      'refused',
      say`No browser dialog is open. ${hint`A dialog in the page's outline is answered with ${toolFor('click')}.`}`,
    );
  if (Accept) await admitDialog(ctx);
  const text = Text && ctx.browser.context.Secrets.Fill(Text, destinationOf(dialog.source));
  const { Kind } = dialog.shown;
  ctx.signal.throwIfAborted();
  if (Accept) ctx.browser.masks.noteAnswer(dialog, text);
  if (Accept && (Kind === 'beforeunload' || Kind === 'resubmit')) tab.loads.expect(undefined, HISTORY_START_MS);
  // A tab that closes, or a page that objects to the reload, does not acknowledge it.
  await ctx.race(
    dialog.answer(Accept, text),
    () => tab.closed || (tab.dialog && tab.dialogs.open !== dialog),
    COMMIT_TIMEOUT_MS,
  );
  await ctx.until(() => tab.dialogs.open !== dialog, 1000);
  if (Kind !== 'resubmit') return ctx.succeed(say`${Accept ? 'Accepted' : 'Dismissed'} the ${hint`${Kind} `}dialog.`);
  ctx.succeed(Accept ? 'Chose to send the form again.' : 'The form was not sent again.');
}

export async function resize(ctx: ActionContext, { Width, Height }: ActionOf<'resize'>): Promise<void> {
  ctx.signal.throwIfAborted();
  ctx.wantsOutline = true;
  ctx.succeed(`The viewport is ${Width}x${Height}.`);
  await ctx.ask(ctx.browser.resize({ Width, Height }));
  await ctx.ask(ctx.document.call('painted'));
}
