// Actions on the browser's window rather than on the page in it: tabs, dialogs and its size.
import { WheelhouseError, requireFeature, type ActionOf } from '@wheelhouse/base';
import type { Tab } from '../browser/tab.ts';
import { countOf, quote, shortUrl } from '../perception/wording.ts';
import { destinationOf } from '../secrets/destination.ts';
import { navigate, permittedAddress } from './navigation.ts';
import type { Step } from './step.ts';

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
