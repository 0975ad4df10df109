import { TIMED_OUT, WheelhouseError, ignore, requireFeature, type ActionOf } from '@wheelhouse/base';
import { afterHandover } from '../browser/connection.ts';
import type { Tab } from '../browser/tab.ts';
import type { Step } from '../context/action-context.ts';
import { destinationOf, parseWebAddress } from '../network/hosts.ts';
import { countOf, quote, shortUrl } from '../perception/wording.ts';
import { fillLabelsInAddress } from '../secrets/labels.ts';

const RESPONSE_DEADLINE_MS = 20_000;
const COMMIT_DEADLINE_MS = 5000;
const HISTORY_START_MS = 1000;

/** The address that the agent wrote, if the session may open it. */
export function permittedAddress(step: Step, written: string): URL {
  const url = parseWebAddress(fillLabelsInAddress(step, written));
  const refusal = step.browser.policy.refusePage(url);
  if (!refusal) return url;
  step.extras.Fault = 'blocked';
  throw new WheelhouseError('refused', `${shortUrl(url.href)} is blocked. ${refusal}`);
}

function prepareToLeave(step: Step, href: string): void {
  const { session, frames } = step.tab;
  step.turn.Signal.throwIfAborted();
  step.browser.gate.purpose = href.replace(/#.*/s, '');
  step.browser.happenings.refusal = undefined;
  step.wantsOutline = true;
  // A page that is stuck in a loop would never make way for the next one from its site.
  if (frames.main?.overdue) session.send('Runtime.terminateExecution').catch(ignore);
}

export async function navigate(step: Step, { Url }: Pick<ActionOf<'navigate'>, 'Url'>): Promise<void> {
  const { tab, browser } = step;
  const { href } = permittedAddress(step, Url);
  const address = shortUrl(href);
  const { commits } = tab.loads;
  const deadlineMs = browser.context.Options.NavigationTimeoutMs ?? RESPONSE_DEADLINE_MS;
  prepareToLeave(step, href);
  step.fail(`${address} has not been opened yet.`);
  const result = await step.race(tab.session.send('Page.navigate', { url: href }), () => tab.dialog, deadlineMs);
  if (result === TIMED_OUT) {
    if (tab.dialog) return;
    await tab.session.send('Page.stopLoading').catch(ignore);
    step.extras.Fault = 'timeout';
    throw new WheelhouseError(
      'unavailable',
      `${address} did not answer within ${deadlineMs / 1000} s. Check the address, or try again later.`,
    );
  }
  if (result.errorText === 'net::ERR_ABORTED') {
    step.wantsOutline = false;
    const { refusal } = browser.happenings;
    if (result.isDownload) return step.succeed(`${address} is a file, not a page, so the tab stays where it was.`);
    if (refusal) step.extras.Fault = 'blocked';
    return step.fail(
      refusal
        ? `${address} leads to an address that is blocked. ${refusal}`
        : `${address} gave no page to show, so the tab stays where it was.`,
    );
  }
  if (result.loaderId) await step.until(() => tab.loads.commits > commits || tab.dialog, COMMIT_DEADLINE_MS);
  if (result.errorText && browser.happenings.refusal) step.extras.Fault = 'blocked';
  if (result.errorText) return step.fail(`${address} could not be opened.`);
  step.succeed(`Opened ${address}`);
}

export async function traverse(step: Step, { Kind }: ActionOf<'back' | 'forward'>): Promise<void> {
  const { session, loads } = step.tab;
  const { currentIndex, entries } = await afterHandover(() => session.send('Page.getNavigationHistory'));
  const index = currentIndex + (Kind === 'back' ? -1 : 1);
  const entry = entries[index];
  if (!entry || (index === 0 && entry.url === 'about:blank')) {
    const way =
      step.tab.opener && Kind === 'back'
        ? 'Use browser_Tabs to return to the tab that opened it.'
        : 'Use browser_OpenUrl.';
    throw new WheelhouseError('refused', `This tab has no page to go ${Kind} to. ${way}`);
  }
  prepareToLeave(step, entry.url);
  step.succeed(`Went ${Kind}.`);
  loads.expect(undefined, HISTORY_START_MS);
  await step.ask(session.send('Page.navigateToHistoryEntry', { entryId: entry.id }));
}

export async function reload(step: Step): Promise<void> {
  const { session, loads, url } = step.tab;
  prepareToLeave(step, url);
  step.succeed('Reloaded the page.');
  loads.expect(undefined, HISTORY_START_MS);
  await step.ask(afterHandover(() => session.send('Page.reload')));
}

// Actions on the browser's window rather than on the page in it: tabs, dialogs and its size.

function listTabs({ browser: { tabs } }: Step): string[] {
  return tabs.all.map(
    (tab) => `tab ${tab.number} ${quote(tab.title, 100)} ${shortUrl(tab.url)}${tab === tabs.active ? ' active' : ''}`,
  );
}

function tabNumbered(step: Step, number: number | undefined): Tab {
  const tab = step.browser.tabs.all.find((open) => open.number === number);
  if (tab) return tab;
  const fault = number === undefined ? 'No tab was named.' : `There is no tab ${number}.`;
  throw new WheelhouseError('not-found', [`${fault} Give the number of one of these:`, ...listTabs(step)].join('\n'));
}

export async function manageTabs(step: Step, { Action, Tab: number, Url }: ActionOf<'tabs'>): Promise<void> {
  const { tabs, context } = step.browser;
  if (Action === 'list') {
    step.body = listTabs(step);
    return step.succeed(`${countOf(tabs.all.length, 'tab')} open.`);
  }
  step.turn.Signal.throwIfAborted();
  step.wantsOutline = true;
  if (Action === 'new') {
    requireFeature(context.Features, 'MultiTab', context.ProviderName);
    if (Url) permittedAddress(step, Url);
    step.succeed(`Opened tab ${(await tabs.open()).number}.`);
    return Url ? navigate(step, { Url }) : undefined;
  }
  const tab = Action === 'close' && number === undefined ? step.tab : tabNumbered(step, number);
  step.succeed(Action === 'close' ? `Closed tab ${tab.number}.` : `Switched to tab ${tab.number}.`);
  if (Action === 'switch') return tabs.activate(tab);
  step.wantsOutline = tab === step.tab;
  await tabs.close(tab);
}

export async function answerDialog(step: Step, { Accept, Text }: ActionOf<'dialog'>): Promise<void> {
  const { tab } = step;
  const { dialog } = tab;
  if (!dialog)
    throw new WheelhouseError(
      'refused',
      "No browser dialog is open. A dialog in the page's outline is answered with browser_Click.",
    );
  const promptText =
    Text === undefined ? dialog.DefaultText : step.browser.context.Secrets.Fill(Text, destinationOf(tab.dialogSource));
  step.turn.Signal.throwIfAborted();
  if (dialog.Kind === 'beforeunload' && Accept) tab.loads.expect(undefined, 1000);
  await tab.session.send('Page.handleJavaScriptDialog', { accept: Accept, promptText });
  await step.until(() => tab.dialog !== dialog, 1000);
  step.succeed(`${Accept ? 'Accepted' : 'Dismissed'} the ${dialog.Kind} dialog.`);
}

export async function resize(step: Step, { Width, Height }: ActionOf<'resize'>): Promise<void> {
  step.turn.Signal.throwIfAborted();
  step.wantsOutline = true;
  step.succeed(`The viewport is ${Width}x${Height}.`);
  const resized = step.browser.tabs.resize({ Width, Height });
  step.browser.report({ Type: 'viewport', Viewport: { Width, Height } });
  await step.ask(resized);
  await step.ask(step.document.call('painted'));
}
