import {
  findSame,
  foldText,
  identityOf,
  isAlike,
  steadyHeading,
  withoutCounts,
  withoutMarks,
  type Meaning,
} from '@wheelhouse/base';
import { listPage, type Item, type PageAccess } from './listing.ts';
import type { Located } from './refs.ts';

/** The page's elements that may have this role and name. A line does not always give them as its element has them. */
export async function mayBeAlike(page: PageAccess, { Role, Name = '' }: Meaning): Promise<Item[]> {
  const words = wordsIn(Name);
  const mentioning = words.find((word) => word.length > 1 && foldText(Name).includes(word));
  const { items } = await listPage(page, { whole: true, mentioning });
  const isShortened = ({ name, fingerprint }: Item) => fingerprint !== undefined || name.endsWith('…');
  const hasWords = ({ name }: Item) => name === Name || wordsIn(name).join() === words.join();
  return items.filter((item) =>
    item.actionable
      ? isShortened(item) || ((Role ?? item.role) === item.role && hasWords(item))
      : item.key.includes('t') && hasWords(item),
  );
}

const wordsIn = (name: string): string[] => withoutCounts(name).match(/[\p{L}\p{M}]+/gu) ?? [];

const longNumbersIn = ({ Around }: Meaning) =>
  withoutCounts(Around?.[0])
    .match(/\d{3,}/g)
    ?.join();

/** The element that the page has drawn in place of a ref's, if exactly one means the same. */
export async function findRedrawn(page: PageAccess, { document, id, seen }: Located): Promise<Located | undefined> {
  const then = seen && (await page.ask(seen));
  const before = then?.elements.find((element) => element.id === id);
  if (!then || !before) return undefined;
  const identity = identityOf(before, then.elements);
  // The page may have been redrawn because one of them was removed or moved.
  if (identity.Position) return undefined;
  const ids = (await mayBeAlike(page, before)).filter((item) => item.document === document).map((item) => item.id);
  const now = await page.ask(document.call('meanings', [...new Set(ids)]));
  const found = findSame(identity, now.elements);
  if (!found) return undefined;
  // Outside a row, only the view says what a button acts on. A replay checks that by the address of each step.
  const isSameView =
    now.address === then.address &&
    steadyHeading(found.Section) === steadyHeading(before.Section) &&
    longNumbersIn(found) === longNumbersIn(before);
  if (before.Row === undefined && !isSameView) return undefined;
  return { document, id: found.id, reported: { name: found.Name } };
}

/**
 * What a ref's element means now, if the page has given it to another row, as a list that reuses its elements does. A
 * row that has only been edited is still the same row.
 */
export async function findReuse(page: PageAccess, located: Located): Promise<Meaning | undefined> {
  const { document, id, listed } = located;
  if (!listed) return undefined;
  // Mostly it is known already that the element is in no row, and the page need not be asked.
  const known = await Promise.race([listed, Promise.resolve(undefined)]);
  if (known && !known.elements.some((element) => element.id === id && element.Row)) return undefined;
  const [then, current] = await page.ask(Promise.all([listed, document.call('meanings', [id])]));
  const [before, now] = [then, current].map((meanings) => meanings?.elements.find((element) => element.id === id));
  if (!then || !before?.Row || !now || before.Row === now.Row || !isAlike(before, now)) return undefined;
  const identity = identityOf(before, then.elements);
  // Rows that differ only in ages or counts cannot be followed once those change.
  if (findSame({ ...identity, Exact: false, Position: undefined }, [now])) return undefined;
  if (then.elements.some((other) => isAlike(other, now) && withoutCounts(other.Row) === withoutCounts(now.Row)))
    return now;
  const moved = await findRedrawn(page, { document, id, seen: listed });
  return moved && moved.id !== id ? now : undefined;
}

/** Whether an element whose name has changed is in the row that it was reported in, or still in none. */
export async function isInSameRow(page: PageAccess, { document, id, seen }: Located): Promise<boolean> {
  const both = await page.ask(Promise.all([seen, document.call('meanings', [id])]));
  const [before, now] = both.map((meanings) => meanings?.elements.find((element) => element.id === id));
  const rest = ({ Row = '', Name = '', MarkupName = Name }: Meaning) =>
    withoutCounts(withoutMarks(Row).replace(MarkupName, ''));
  return (
    !before ||
    (now !== undefined && (withoutCounts(before.Row) === withoutCounts(now.Row) || rest(before) === rest(now)))
  );
}

/** The ref's element, or the one drawn in its place. If there is neither, the ref as it was. */
export async function asDrawnNow(page: PageAccess, located: Located): Promise<Located> {
  const { document, id, seen } = located;
  if (!seen || document.gone) return located;
  const isGone = (await page.ask(page.askFrame(document, () => document.call('isShown', id)))) === undefined;
  return (isGone && (await findRedrawn(page, located))) || located;
}
