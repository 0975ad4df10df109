// Lists of options that a page draws itself.
import type { PageDocument } from '../browser/page-document.ts';
import { BUSY_BOUND_MS } from '../settling/settle.ts';
import { clickElement } from './pointer.ts';
import type { Step } from './step.ts';
import { aimAt, search, tryToAcquire } from './targets.ts';

/** Of the kinds of match for an option, the last that is its whole name. */
const WHOLE_NAME_TIER = 1;

const clickOption = (step: Step, Option: string) =>
  clickElement(step, (isLast) => tryToAcquire(step, { Option }, 'click', isLast));

/** The one option with this name, once the page has drawn what it is about to. */
async function shownOption(step: Step, document: PageDocument, Option: string) {
  await step.ask(document.call('settle', BUSY_BOUND_MS));
  const [match] = (await search(step, { Option })).best;
  const id = match?.answer.count === 1 && match.answer.tier <= WHOLE_NAME_TIER ? match.answer.found[0]?.id : undefined;
  return match && id !== undefined ? { document: match.document, id } : undefined;
}

export async function chooseOptions(
  step: Step,
  field: { document: PageDocument; id: number },
  { options, open }: { options: string[]; open: boolean },
): Promise<void> {
  const openList = () => clickElement(step, (isLast) => aimAt(step, field, 'click', isLast));
  if (!open) await openList();
  if (options.length === 1) return clickOption(step, options.join());
  for (const [index, option] of options.entries()) {
    let shown = await shownOption(step, field.document, option);
    // Some lists close after each choice.
    if (!shown && index > 0) {
      await openList();
      shown = await shownOption(step, field.document, option);
    }
    // A second click would take it out again.
    if (!shown || !(await step.ask(shown.document.call('isSelected', shown.id)))) await clickOption(step, option);
  }
}

/** What is typed into such a list counts only once its option is chosen. Says whether there was one. */
export async function takeSuggestion(step: Step, document: PageDocument, text: string): Promise<boolean> {
  if (!(await shownOption(step, document, text))) return false;
  await clickOption(step, text);
  return true;
}
