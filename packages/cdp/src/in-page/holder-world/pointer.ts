import { elementAt, lineageOf } from '../isolated-world/dom/flat-tree.ts';
import { clip } from '../isolated-world/semantics/names.ts';
import { takesText } from '../isolated-world/semantics/roles.ts';
import { selectedText } from './clipboard.ts';
import { afterPage, beforePage, tell } from './listening.ts';

const LONGEST_TOOLTIP = 500;
const LONGEST_LINK = 32_000;

function isOverText(element: Element, x: number, y: number): boolean {
  const range = new Range();
  return [...element.childNodes].slice(0, 200).some((node) => {
    if (!(node instanceof Text)) return false;
    range.selectNode(node);
    return [...range.getClientRects()].some(
      (box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom,
    );
  });
}

function cursorAt(element: Element, x: number, y: number): string {
  const { cursor, userSelect } = getComputedStyle(element);
  // A list of images ends in the keyword to fall back on.
  const keyword = /[a-z-]+$/.exec(cursor)?.[0] ?? 'auto';
  if (keyword !== 'auto') return keyword;
  return element.matches(':read-write') || (userSelect !== 'none' && isOverText(element, x, y)) ? 'text' : 'default';
}

/** Tells the person what a picture cannot: the cursor's shape, tooltips, and that they asked for a menu. */
export function watchPointer(): void {
  let told = '';
  // The pointer may have been in another frame meanwhile.
  beforePage('mouseover', () => (told = ''));
  beforePage('mousemove', ({ clientX, clientY }) => {
    const hit = elementAt(clientX, clientY);
    if (!hit) return;
    const Cursor = cursorAt(hit, clientX, clientY);
    const Tooltip = clip(hit.closest('[title]')?.getAttribute('title') ?? '', LONGEST_TOOLTIP);
    if (told !== `${Cursor} ${Tooltip}`) tell({ Kind: 'cursor', Cursor, Tooltip });
    told = `${Cursor} ${Tooltip}`;
  });
  afterPage('contextmenu', (event) => {
    const hit = elementAt(event.clientX, event.clientY);
    if (event.defaultPrevented || !hit) return;
    // The browser's own menu would be in no picture, and would swallow the next click.
    event.preventDefault();
    const href = lineageOf(hit).find((element) => element instanceof HTMLAnchorElement)?.href ?? '';
    const Link = /^https?:/.test(href) && href.length <= LONGEST_LINK ? href : undefined;
    const Editable = takesText(hit) || hit.matches(':read-write');
    tell({ Kind: 'menu', Link, Selection: selectedText() !== '', Editable });
  });
}
