import type { Item, Listing } from './listing.ts';

const TOKEN = /[A-Z]?[a-z]{1,7}|[A-Z]{1,2}|\d{1,3}|[!-/:-@[-`{-~]{1,2}|[\u0400-\u04ff]{1,3}|\n|\S/g;

/** Close to what models' tokenizers count, in any script, and a hundred times cheaper. */
export const estimateTokens = (text: string): number => text.match(TOKEN)?.length ?? 0;

/** The length of the longest start of the text that fits. */
export function lengthWithin(text: string, tokens: number): number {
  let count = 0;
  for (const { index } of text.matchAll(TOKEN)) if (++count > tokens) return index;
  return text.length;
}

/** Equal for text that a person would call the same. */
export const folded = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, ' ')
    .trim();

const PART_TOKENS = 1400;
const MAX_PART_LENGTH = 12_000;
const CONTAINERS = new Set(['gap', 'iframe', 'scrollarea', 'navigation', 'menu', 'tablist']);

function textOf({ role, name, value, states, glue }: Item): string {
  if (role === 'heading' && glue === undefined) return `# ${name}`;
  if (states?.includes('checked') || states?.includes('unchecked'))
    return `${states.includes('checked') ? '☑' : '☐'} ${name}`;
  if (value !== undefined) return name ? `${name}: ${value}` : value;
  return role === 'img' ? `[image: ${name}]` : name;
}

/** The page as a person would read it aloud. */
export function pageText({ items }: Listing): string {
  const readable = items.filter((item) => !item.inRow && !CONTAINERS.has(item.role));
  return readable
    .map((item) => (item.glue ?? '\n') + textOf(item))
    .join('')
    .replace(/\n\s*\n/g, '\n')
    .trim();
}

/** Where the part that starts here ends: at a line's end if one is near, else a word's. */
export function endOfPart(text: string, start: number): number {
  const rest = text.slice(start, start + MAX_PART_LENGTH);
  const part = rest.slice(0, lengthWithin(rest, PART_TOKENS));
  if (start + part.length === text.length) return text.length;
  const cut = [part.lastIndexOf('\n'), part.lastIndexOf(' ')].find((index) => index > part.length * 0.7);
  return start + (cut ? cut + 1 : part.isWellFormed() ? part.length : part.length - 1);
}
