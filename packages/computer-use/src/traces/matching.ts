import type { PageElement } from '@wheelhouse/base';
import type { RunBrowser } from '../browser/run-browser.ts';
import type { TraceTarget } from './trace.ts';

export const ENOUGH_CONFIDENCE = 0.6;
/** A name that has gained or lost one of these means something else. */
const CHANGES_MEANING = /^(not?|don|never|without|all|every\w*|cancel|undo|delete|remove|pay|buy|permanently)$/;

interface Match {
  element?: PageElement;
  confidence: number;
}

const wordsOf = (text = ''): string[] =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+|[^\s\p{P}]/gu) ?? [];
const folded = (text = '') => wordsOf(text).join(' ') || text.trim();

export const targetOf = ({ Role, Name, Selector, Context }: PageElement): TraceTarget => ({
  Role,
  Name,
  Selector,
  Context,
});

const hasRole = ({ Role }: TraceTarget, element: PageElement) => Role === undefined || Role === element.Role;

export const isSame = (target: TraceTarget, element: PageElement): boolean =>
  hasRole(target, element) && (target.Name === undefined || folded(target.Name) === folded(element.Name));

const inPlace = ({ Context }: TraceTarget, element: PageElement) => folded(Context) === folded(element.Context);

function isRenamed(target: TraceTarget, element: PageElement): boolean {
  const [short = [], long = []] = [wordsOf(target.Name), wordsOf(element.Name)].sort((a, b) => a.length - b.length);
  const differences = long.filter((word) => !short.includes(word));
  return (
    hasRole(target, element) &&
    short.length > 0 &&
    ` ${long.join(' ')} `.includes(` ${short.join(' ')} `) &&
    !differences.some((word) => CHANGES_MEANING.test(word))
  );
}

/** The element that the recorded selector finds, if it is still the one that was recorded. */
export async function findRecorded(browser: RunBrowser, target: TraceTarget): Promise<PageElement | undefined> {
  const { Selector, Context, Repeated } = target;
  if (!Selector) {
    const { element, confidence } = bestMatch(target, await browser.elements({}));
    return confidence > ENOUGH_CONFIDENCE ? element : undefined;
  }
  const [element, other] = (await browser.elements({ Selector })).filter((found) => isSame(target, found));
  if (!element || other) return undefined;
  // A position, unlike an id, passes to another row when a list changes.
  if (Context === undefined || inPlace(target, element) || !Selector.includes(':nth-of-type')) return element;
  const twins = (await browser.elements({})).filter((found) => isSame(target, found));
  return Repeated || twins.length > 1 ? undefined : element;
}

/** 0.9 for the only element of that role and name, 0.6 for the only one whose name has grown or shrunk. */
export function bestMatch(target: TraceTarget, elements: PageElement[]): Match {
  const same = target.Name === undefined ? [] : elements.filter((element) => isSame(target, element));
  const candidates = same.length > 0 ? same : elements.filter((element) => isRenamed(target, element));
  const needsContext = candidates.length > 1 || target.Repeated || !target.Name;
  const canBeTold = target.Context !== undefined && same.length > 0;
  const [element, other] = needsContext
    ? candidates.filter((found) => canBeTold && inPlace(target, found))
    : candidates;
  if (element && !other) return { element, confidence: same.length > 0 ? 0.9 : ENOUGH_CONFIDENCE };
  return { confidence: candidates.length > 0 ? 0.3 : 0 };
}

/** Whether the page shows an element, or, for a target that is only a name, that text. */
export async function isVisible(browser: RunBrowser, target: TraceTarget): Promise<boolean> {
  const { Role, Name, Selector } = target;
  if (!Role && !Selector) return (await browser.act({ Kind: 'wait', Text: Name, Ms: 0 })).success;
  const queries = [...(Selector ? [{ Selector }] : []), ...(Name ? [{ Text: Name }, {}] : [])];
  for (const query of queries) if ((await browser.elements(query)).some((found) => isSame(target, found))) return true;
  return false;
}
