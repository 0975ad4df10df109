import { allRoots, lineageOf } from '../dom/flat-tree.ts';
import { CONTROL_SELECTOR } from '../semantics/roles.ts';

/** A page with fewer elements is quickly read whole. */
const LONG_PAGE = 2000;
const MOST_MENTIONS = 400;
const MOST_ELEMENTS_THAT_FOLLOW = 200;
const NAMING_ATTRIBUTES = ['aria-label', 'title', 'alt', 'placeholder', 'value'];
/** These can be named by text that is somewhere else. */
const NAMED_FROM_AFAR = 'input,select,textarea,[aria-labelledby]';

/**
 * The few parts of a long page that may show this text, found without laying anything out.
 * Undefined if the page has to be read whole.
 */
export function mentionsOf(text: string): Set<Element> | undefined {
  const words = (text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])
    .sort((a, b) => b.length - a.length)
    .slice(0, 3);
  if (words.length === 0 || !document.getElementsByTagName('*')[LONG_PAGE]) return undefined;
  const roots = allRoots();
  for (const word of words) {
    const found = roots.flatMap((root) => mentionsIn(root, word));
    if (found.length <= MOST_MENTIONS) return new Set(found.map(partAround));
  }
  return undefined;
}

/** Adds what a reader needs around each part: the headings, and what follows it. */
export function inContext(parts: Set<Element> | undefined): Set<Element> | undefined {
  if (!parts) return undefined;
  const headings = [...document.querySelectorAll('h1,h2,h3,h4,h5,h6,[role=heading]')];
  const isShort = (next: Element) => !next.getElementsByTagName('*')[MOST_ELEMENTS_THAT_FOLLOW];
  const following = [...parts].flatMap((part) => part.nextElementSibling ?? []).filter(isShort);
  return new Set([...parts, ...headings, ...following]);
}

const withoutAccents = (text: string) =>
  (/[^ -~\s]/.test(text) ? text.normalize('NFKD').replace(/\p{M}/gu, '') : text).toLowerCase();

function mentionsIn(root: Document | ShadowRoot, word: string): Node[] {
  const inAttributes = NAMING_ATTRIBUTES.map((name) => `[${name}*="${word}" i]`);
  const found: Node[] = [...root.querySelectorAll([NAMED_FROM_AFAR, ...inAttributes].join())];
  const bare = withoutAccents(word);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node; found.length <= MOST_MENTIONS && (node = walker.nextNode());)
    if (withoutAccents((node as Text).data).includes(bare)) found.push(node);
  return found;
}

/** The row, the control or the paragraph whose line the node is a part of. */
function partAround(node: Node): Element {
  const near = lineageOf(node).slice(0, 6);
  const part =
    near.find((element) => element.matches('tr,[role=row]')) ??
    near.find((element) => element.matches(`label,${CONTROL_SELECTOR}`));
  const isBlock = (element: Element) => getComputedStyle(element).display !== 'inline';
  return (part ? lineageOf(part) : lineageOf(node)).find(isBlock) ?? document.documentElement;
}
