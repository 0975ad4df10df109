import { findSame, identityOf, isAlike, withoutAges, withoutCounts, type Meaning } from '@wheelhouse/base';
import { listPage, type Item, type PageAccess } from './listing.ts';
import type { Located } from './refs.ts';

/** The page's elements that may have this role and name. A line does not always give them as its element has them. */
export async function mayBeAlike(page: PageAccess, { Role, Name = '' }: Meaning): Promise<Item[]> {
  const [mentioning] = withoutAges(Name).match(/[\p{L}\p{M}]{2,}/u) ?? [];
  const { items } = await listPage(page, { whole: true, mentioning });
  const isShortened = ({ name, fingerprint }: Item) => fingerprint !== undefined || name.endsWith('…');
  return items.filter((item) =>
    item.actionable
      ? isShortened(item) || isAlike({ Role, Name }, { Role: item.role, Name: item.name })
      : item.key.includes('t') && isAlike({ Name }, { Name: item.name }),
  );
}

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
    withoutCounts(found.Section) === withoutCounts(before.Section) &&
    longNumbersIn(found) === longNumbersIn(before);
  if (before.Row === undefined && !isSameView) return undefined;
  return { document, id: found.id, reported: { name: found.Name } };
}

/** The ref's element, or the one drawn in its place. If there is neither, the ref as it was. */
export async function asDrawnNow(page: PageAccess, located: Located): Promise<Located> {
  const { document, id, seen } = located;
  if (!seen || document.gone) return located;
  const isGone = (await page.ask(page.askFrame(document, () => document.call('isShown', id)))) === undefined;
  return (isGone && (await findRedrawn(page, located))) || located;
}
