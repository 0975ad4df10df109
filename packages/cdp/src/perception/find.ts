import type { OutlineLine } from '@wheelhouse/base';
import { listPage, type Item, type Listing, type PageAccess } from './listing.ts';
import { Excerpt, MAX_OUTLINE_TOKENS, normalized, indexesWhere, isListed } from './outline.ts';
import type { Refs } from './refs.ts';

const MAX_CONTROLS_OF_A_MATCH = 12;

const MAX_ADDRESSES = 5;

const phraseOf = (written: string) => normalized(written.replace(/^"(.+)"$/, '$1'));
const searchedText = ({ name, value, hint, options, colour }: Item) =>
  normalized([name, value, colour, hint, options?.join(' ')].filter(Boolean).join(' '));

const ROLE_WORDS =
  /\b(button|link|tab|menu(item)?|option|(check|text|search|combo|list)box|radio|switch|slider|heading|row|table|dialog|img|clickable)\b/gi;

/** Enough of the page to hold every match. */
export async function listingToSearch(page: PageAccess, written: string): Promise<Listing> {
  const listing = await listPage(page, { whole: true, mentioning: written });
  // In "leave button", one word is not on the page.
  const mentioning = written.replace(ROLE_WORDS, '');
  const isEnough =
    !listing.cutShort ||
    mentioning === written ||
    listing.items.some((item) => searchedText(item).includes(phraseOf(written)));
  return isEnough ? listing : listPage(page, { whole: true, mentioning });
}

/** The lines that match, best first: the phrase, else the phrase across a paragraph's lines, else all of its words. */
export function findMatches({ items }: Listing, written: string): number[] {
  const phrase = phraseOf(written);
  const texts = items.map(searchedText);
  const words = phrase.split(/[\s"]+/).filter(Boolean);
  const searches = [
    () => indexesWhere(items, (_item, index) => texts[index]?.includes(phrase) === true),
    () => indexesWhere(items, (_item, index) => startsIn(items, index, phrase)),
    () =>
      indexesWhere(items, ({ role }, index) => words.every((word) => role === word || texts[index]?.includes(word))),
  ];
  const rankOf = (index: number) => {
    const item = items[index];
    return (
      Number(texts[index] !== phrase) * 2 +
      Number(!item?.actionable && item?.role !== 'heading') +
      Number(item?.aside === true) * 2
    );
  };
  for (const search of searches) {
    const found = search();
    if (found.length > 0) return found.sort((a, b) => rankOf(a) - rankOf(b) || a - b);
  }
  return [];
}

/** Whether a phrase that links cut into several lines begins in this one. */
function startsIn(items: Item[], start: number, phrase: string): boolean {
  if (items[start + 1]?.glue === undefined) return false;
  const own = items[start]?.name ?? '';
  let text = own;
  for (
    let index = start + 1;
    items[index]?.glue !== undefined && text.length < own.length + phrase.length * 2;
    index++
  ) {
    text += `${items[index]?.glue}${items[index]?.name}`;
  }
  const at = normalized(text).indexOf(phrase);
  return at >= 0 && at < normalized(own).length;
}

/** Shows as many matches as fit, each with a ref and with the lines that belong to it. Says how many that was. */
export async function showMatches(
  page: PageAccess,
  listing: Listing,
  matches: number[],
  refs: Refs,
): Promise<{ lines: OutlineLine[]; shown: number }> {
  const items = [...listing.items];
  const excerpt = new Excerpt(items);
  const refused = matches.findIndex(
    (index) => !excerpt.take(withContext(items, index, matches.length), MAX_OUTLINE_TOKENS - 150),
  );
  const shown = refused < 0 ? matches : matches.slice(0, refused);
  const links = shown
    .flatMap((index) => (items[index]?.role === 'row' ? [index + 1] : index))
    .filter((index) => items[index]?.role === 'link' && excerpt.has(index));
  const addressed = [...new Set(links)].slice(0, MAX_ADDRESSES);
  await Promise.all(
    [...new Set([...shown, ...addressed])].map(async (index) => {
      const item = items[index];
      if (item && addressed.includes(index)) {
        const href = await page.askFrame(item.document, (document) => document.call('addressOf', item.id));
        items[index] = { ...item, href: href && page.masks.mask(href) };
      }
      if (!item || item.actionable) return;
      const [fingerprint] =
        (await page.askFrame(item.document, (document) => document.call('fingerprints', [item.id]))) ?? [];
      items[index] = { ...item, fingerprint };
    }),
  );
  return { lines: excerpt.lines(refs), shown: shown.length };
}

/** A match comes with the controls inside it, its neighbours if there is room, and the heading that it is under. */
function withContext(items: Item[], match: number, matchCount: number): number[] {
  const depth = items[match]?.depth ?? 0;
  const group = [match];
  for (let index = match + 1; (items[index]?.depth ?? 0) > depth && group.length <= MAX_CONTROLS_OF_A_MATCH; index++)
    group.push(index);
  if (items[match]?.role !== 'row' && !items[match]?.inRow) {
    if (items[match]?.glue !== undefined) group.push(match - 1);
    if (items[match + 1]?.glue !== undefined || matchCount <= 5) group.push(match + 1);
    if (matchCount <= 3 && items[match + 1]?.role !== 'gap') group.push(match + 2);
  }
  let heading = match;
  while (heading > match - 300 && heading >= 0 && items[heading]?.role !== 'heading') heading--;
  if (items[heading]?.role === 'heading' && items[heading]?.aside === items[match]?.aside) group.push(heading);
  return group.filter((index) => items[index] && isListed(items[index]));
}
