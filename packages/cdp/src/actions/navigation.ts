import { WheelhouseError, type ActionOf } from '@wheelhouse/base';
import { afterHandover, ignore } from '../browser/connection.ts';
import { TIMED_OUT } from '../browser/waiting.ts';
import { parseWebAddress } from '../network/web-address.ts';
import { shortUrl } from '../perception/wording.ts';
import { fillLabelsInAddress } from '../secrets/labels.ts';
import type { Step } from './step.ts';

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
