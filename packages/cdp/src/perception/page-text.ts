import type { Item, Listing } from './listing.ts';
import { lengthWithin } from './wording.ts';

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
