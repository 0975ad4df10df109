import { Excerpt, OUTLINE_TOKENS, indexesWhere, isWorthALine } from './excerpt.ts';
import type { Item, Listing } from './listing.ts';
import type { Refs } from './refs.ts';

// Each kind of line may take this much before the next has had its share, so that none crowds the others out.
const URGENT_TOKENS = 400;
const CONTROL_TOKENS = 400;
const ASIDE_TOKENS = 300;
/** What is only near the view does not get the whole budget. */
const NEAR_TOKENS = 1150;

/** What is in or near the view, and a last line on how to get the rest. */
export function outline({ items, modal, scroll }: Listing, refs: Refs): string[] {
  const excerpt = new Excerpt(items);
  const share = (tokens: number, test: (item: Item) => boolean | undefined) =>
    excerpt.takeWhileFitting(
      indexesWhere(items, (item) => test(item) === true),
      Math.min(excerpt.spent + tokens, OUTLINE_TOKENS),
    );
  const inView = (item: Item) => item.distance === 0;
  share(URGENT_TOKENS, (item) => item.fresh || item.focused || (inView(item) && item.floating && !item.aside));
  share(CONTROL_TOKENS, (item) => inView(item) && item.actionable && item.role !== 'link' && !item.inRow);
  share(ASIDE_TOKENS, (item) => inView(item) && item.aside);
  share(OUTLINE_TOKENS, (item) => inView(item) && !item.aside);
  share(OUTLINE_TOKENS, inView);
  const below = indexesWhere(items, (item) => item.distance > 0 && !item.aside);
  const above = indexesWhere(items, (item) => item.distance < 0 && !item.aside).reverse();
  const rest = indexesWhere(items, (item) => item.distance !== 0 && item.aside === true);
  for (const near of [above.slice(0, 3), below, above, rest]) excerpt.takeWhileFitting(near, NEAR_TOKENS);

  const lines = excerpt.render(refs);
  const remarks = [
    lines.length === 0 &&
      'The page shows nothing that can be read. Use browser_Wait if it is loading, or browser_Screenshot.',
    modal && 'This is the modal in front; the page behind it is left out.',
    ...whatIsLeftOut(excerpt, scroll),
  ].filter(Boolean);
  return remarks.length > 0 ? [...lines, `(${remarks.join(' ')})`] : lines;
}

function whatIsLeftOut(excerpt: Excerpt, scroll: Listing['scroll']): string[] {
  const { items } = excerpt;
  const isMissing = (item: Item, index: number) => item.role === 'gap' || (!excerpt.has(index) && isWorthALine(item));
  if (!items.some(isMissing)) return [];
  const next = items.findIndex((item, index) => isMissing(item, index) && item.distance >= 0 && !item.aside);
  const lastRead = items.findLast((item, index) => index < next && item.role !== 'gap');
  const hasEarlier = items.some((item, index) => isMissing(item, index) && (!lastRead || index < next));
  const ways = [
    lastRead && `cursor "${lastRead.uid}" reads on`,
    hasEarlier && 'cursor "top" reads from the start',
    'find searches the whole page',
  ];
  const position =
    scroll.range > 0 ? ` The view is ${Math.round((100 * scroll.top) / scroll.range)}% down the page.` : '';
  return [`More of the page is left out.${position} In browser_Inspect, ${ways.filter(Boolean).join('; ')}.`];
}

/** The whole page's lines from one on, as far as the budget goes. */
export function outlineFrom({ items }: Listing, start: number, refs: Refs): string[] {
  const excerpt = new Excerpt(items);
  const rest = indexesWhere(items, (_item, index) => index >= start);
  const taken = excerpt.takeWhileFitting(rest);
  const last = items[rest[taken - 1] ?? -1];
  const footer =
    last && taken < rest.length
      ? `(${rest.length - taken} more lines. In browser_Inspect, cursor "${last.uid}" reads on.)`
      : '(That is the end of the page.)';
  return [...excerpt.render(refs), footer];
}
