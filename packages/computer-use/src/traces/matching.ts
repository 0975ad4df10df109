// Finds a trace's elements on the page as it is now.
import {
  findSame,
  foldText,
  identityOf,
  isAlike,
  withoutCounts,
  withoutMarks,
  type PageElement,
} from '@wheelhouse/base';
import type { RunBrowser } from '../browser/run-browser.ts';
import type { TraceTarget } from './trace.ts';

/** The page's elements with the target's role and name. */
async function lookAlikes(browser: RunBrowser, target: TraceTarget, Renew?: boolean): Promise<PageElement[]> {
  const { Role, Name, Selector } = target;
  // Something that is no control may have no line in the outline.
  const queries = [Name !== undefined && { Role, Name }, Name && { Text: Name }, Selector && { Selector }];
  for (const query of queries) {
    const alike = query ? (await browser.elements({ ...query, Renew })).filter((found) => isAlike(target, found)) : [];
    if (alike.length > 0) return alike;
  }
  return [];
}

/** What a trace keeps of an element. */
export async function targetOf(browser: RunBrowser, element: PageElement): Promise<TraceTarget> {
  const { Role, Name, Parts, Hint, Selector, Ref } = element;
  const alike = await lookAlikes(browser, { Role, Name, Parts, Hint });
  const self = alike.find((found) => found.Ref === Ref);
  const identity = self ? identityOf(self, alike) : identityOf(element, [element, ...alike]);
  return { ...identity, Selector };
}

/** Whether it was written by hand or by version 1, and so knows no more of its place than a `Context`. */
const isPlain = ({ Row, Around }: TraceTarget) => Row === undefined && Around === undefined;

/** The recorded element, wherever it is now. */
export async function findRecorded(browser: RunBrowser, target: TraceTarget): Promise<PageElement | undefined> {
  if (!isPlain(target)) return findSame(target, await lookAlikes(browser, target, true));
  const { Selector, Context, Repeated } = target;
  const selected = Selector
    ? (await browser.elements({ Selector, Renew: true })).filter((found) => isAlike(target, found))
    : [];
  if (Context === undefined && selected.length > 0) return only(selected);
  const alike = await lookAlikes(browser, target, true);
  const isAlone = alike.length === 1 && !Repeated;
  if (Context === undefined) return isAlone ? only(alike) : undefined;
  if (isAlone && alike[0]?.Row === undefined) return only(alike);
  // A context that is only the field's own label fits every row, and a selector with a number names a position.
  const isTelling = foldText(Context) !== foldText(target.Name);
  const isByName = !/\d/.test(Selector ?? '0');
  const inPlace = alike.filter((found) => hasContext(found, Context));
  if (inPlace.length === 1 && (isTelling || !inPlace[0]?.Row)) return only(inPlace);
  const [hinted] = selected;
  const mayHint = hinted && (!isTelling || inPlace.some(({ Ref }) => Ref === hinted.Ref));
  if (mayHint && (isByName || hinted.Row === undefined)) return only(selected);
  return isAlone && !isTelling && isByName ? only(alike) : undefined;
}

const only = (elements: PageElement[]) => (elements.length === 1 ? elements[0] : undefined);

/** A `Context` is the nearest text around an element, on one line, and may have been cut short. */
function hasContext({ Row, Around = [], Context = '' }: PageElement, recorded: string): boolean {
  const steady = (text: string) => withoutCounts(withoutMarks(text));
  const isCut = recorded.endsWith('…');
  const wanted = steady(recorded);
  return [Row ?? Context, ...Around].some((text) =>
    isCut ? steady(text).startsWith(wanted) : steady(text) === wanted,
  );
}

/** Whether the recorded selector still leads to it. A step whose selector does not has to be healed. */
export async function isWhereRecorded(
  browser: RunBrowser,
  { Selector }: TraceTarget,
  element: PageElement,
): Promise<boolean> {
  if (!Selector || Selector === element.Selector) return true;
  return (await browser.elements({ Selector })).some(({ Ref }) => Ref === element.Ref);
}

/** Whether two steps were aimed at one element. A refusal may have added its words to the row in between. */
export function isSameTarget(one: TraceTarget | undefined, other: TraceTarget | undefined): boolean {
  if (!one || !other) return one === other;
  if (!isAlike(one, other) || one.Section !== other.Section) return false;
  if (one.Position ?? other.Position) return one.Selector === other.Selector;
  return one.Repeated ? findSame(one, [other]) !== undefined : !other.Repeated;
}

/** Whether the page shows an element, or, for a target that is only a name, that text. */
export async function isVisible(browser: RunBrowser, target: TraceTarget): Promise<boolean> {
  const { Role, Name, Selector } = target;
  if (!Role && !Selector) return (await browser.act({ Kind: 'wait', Text: Name, Ms: 0 })).success;
  return (await lookAlikes(browser, target)).length > 0;
}
