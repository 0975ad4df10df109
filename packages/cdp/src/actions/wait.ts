import { MAX_WAIT_MS, type ActionOf } from '@wheelhouse/base';
import { listPage } from '../perception/listing.ts';
import { pageText } from '../perception/page-text.ts';
import { folded } from '../perception/wording.ts';
import { NotYet, type Step } from './step.ts';
import { describeQuery, namesElement, refOf, search } from './targets.ts';

const DEFAULT_WAIT_MS = 10_000;

export async function wait(step: Step, action: ActionOf<'wait'>): Promise<void> {
  const ms = Math.min(action.Ms ?? DEFAULT_WAIT_MS, MAX_WAIT_MS);
  if (!namesElement(action)) {
    const cutShort = await step.until(() => step.tab.dialog, ms);
    return step.succeed(cutShort ? 'Waited until a dialog opened.' : `Waited ${ms} ms.`);
  }
  const what = refOf(action) ?? describeQuery(action);
  const gone = action.Gone ?? false;
  step.fail(`Stopped waiting for ${what}.`);
  const failure = `Waited ${ms} ms, and ${what} ${gone ? 'is still there' : 'did not appear'}. Wait longer, or use browser_Inspect.`;
  await step.retry(async () => ((await isPresent(step, action)) === gone ? new NotYet(failure) : undefined), ms);
  step.succeed(gone ? `Nothing shows ${what} now.` : `Found ${what}.`);
}

async function isPresent(step: Step, action: ActionOf<'wait'>): Promise<boolean> {
  const ref = refOf(action);
  if (ref) {
    const { document, id } = step.browser.refs.resolve(ref);
    return (await step.ask(step.askFrame(document, () => document.call('isShown', id)))) === true;
  }
  if (action.Selector) return (await search(step, action)).best.length > 0;
  return showsText(step, folded(action.Text ?? ''));
}

/** A long page is read whole only if it shows the longest word, and the phrase may run on from there. */
async function showsText(step: Step, phrase: string): Promise<boolean> {
  const [word = ''] = (phrase.match(/[\p{L}\p{N}]+/gu) ?? []).sort((a, b) => b.length - a.length);
  const listing = await listPage(step, { whole: true, mentioning: word });
  const text = folded(pageText(listing));
  if (text.includes(phrase) || !listing.cutShort || !text.includes(word)) return text.includes(phrase);
  return folded(pageText(await listPage(step, { whole: true }))).includes(phrase);
}
