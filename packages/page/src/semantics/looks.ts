// What a person sees of an element that its markup does not say: its colour, its place, a tick.
import { elementsInside } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import type { Box } from '../protocol.ts';
import { colourWord } from './colours.ts';
import { cssTextOf } from './css-text.ts';
import { SHAPES } from './items.ts';

const UNSTYLED_BUTTON = 'rgb(239, 239, 239)';
const MAX_PARTS = 12;

function paintOf(element: Element): string | undefined {
  const { fill, stroke, backgroundColor } = getComputedStyle(element);
  if (element.matches(SHAPES))
    return (element.localName === 'line' ? undefined : colourWord(fill)) ?? colourWord(stroke);
  return backgroundColor === UNSTYLED_BUTTON ? undefined : colourWord(backgroundColor);
}

/** That of the first of its surfaces, or of their parts, that has one. A white frame yields to what is in it. */
export function colourOf(surfaces: Element[]): string | undefined {
  const colours = surfaces.flatMap((surface) => [surface, ...elementsInside(surface, MAX_PARTS)].map(paintOf));
  return colours.find((colour) => colour && colour !== 'white') ?? colours.find(Boolean);
}

export const centreOf = ({ left, right, top, bottom }: Box): string =>
  `at=${Math.round((left + right) / 2)},${Math.round((top + bottom) / 2)}`;

export const extentOf = ({ left, right, top, bottom }: Box): string[] => [
  `at=${Math.round(left)},${Math.round(top)}`,
  `size=${Math.round(right - left)}x${Math.round(bottom - top)}`,
];

const ADDED = /(^|[\s_-])(add(ed|ition)?|ins(ert(ed|ion)?)?)(line)?($|[\s_-])/i;
const REMOVED = /(^|[\s_-])(del(et(ed?|ion))?|removed?)(line)?($|[\s_-])/i;

/** The sign of a diff's line that only its class and its tint mark. */
export function diffSignOf(line: Element): string | undefined {
  const classes = line.getAttribute('class');
  const [sign, tint] = !classes
    ? []
    : ADDED.test(classes)
      ? ['+', /green/]
      : REMOVED.test(classes)
        ? ['-', /red|pink/]
        : [];
  return tint && [line, line.lastElementChild].some((part) => part && tint.test(paintOf(part) ?? ''))
    ? sign
    : undefined;
}

export const TICK = /[✓✔☑]/;
const NAMES_A_TICK = /(^|[\s#_-])(check(mark|ed)?|tick)(icon|\d|-(lg|solid|small|mark|icon|\d+))?($|\s)/i;
const CHECKED_CLASS = /(^|\s)(is-|[a-z-]+--)?checked(\s|$)/;
const LISTS = '[role=listbox],[role=menu],[role=combobox],[popover],[class*=dropdown i],[class*=menu i]';
const POINTS_ON_A_TICK = 16;
const MAX_TICK_PATH_LENGTH = 300;
const MAX_SHAPES_KEPT = 500;

const tickShapes = new Map<string, boolean>();

/** Down to the right, then further up to the right, whether as a stroke or as an outline. */
function hasTickShape(picture: SVGSVGElement): boolean {
  const [path, other] = picture.querySelectorAll<SVGGeometryElement>('path:not([d^="M0 0h"]),polyline,polygon');
  if (!path || other || picture.querySelector('circle,rect')) return false;
  const drawing = path.getAttribute('d') ?? path.getAttribute('points') ?? '';
  if (tickShapes.size > MAX_SHAPES_KEPT) tickShapes.clear();
  // A path that is not displayed cannot be measured, but another item may have shown it.
  if (!tickShapes.has(drawing) && drawing.length <= MAX_TICK_PATH_LENGTH && path.checkVisibility())
    tickShapes.set(drawing, tracesTick(path));
  return tickShapes.get(drawing) === true;
}

function tracesTick(path: SVGGeometryElement): boolean {
  const [box, length] = [path.getBBox(), path.getTotalLength()];
  if (length === 0) return false;
  return Array.from({ length: POINTS_ON_A_TICK + 1 }, (_, at) =>
    path.getPointAtLength((length * at) / POINTS_ON_A_TICK),
  )
    .map(({ x, y }) => [(x - box.x) / box.width, (y - box.y) / box.height] as const)
    .every(([x, y]) => Math.abs(y - (x < 0.35 ? 0.5 + x * 1.3 : (1 - x) * 1.45)) < 0.27);
}

function isTick(part: Element): boolean {
  if (part instanceof SVGSVGElement && hasTickShape(part)) return true;
  const text = part.textContent.trim();
  if (text) return /^([✓✔☑]\ufe0f?)$/.test(text) || (/^(check|done)$/.test(text) && part.matches('[class*=material]'));
  const names = ['class', 'data-testid', 'data-icon', 'href'].map((name) => part.getAttribute(name));
  const isIcon = part.matches('svg,use,i') || (!part.firstElementChild && drawsGlyph(part));
  return isIcon && NAMES_A_TICK.test(names.join(' '));
}

const drawsGlyph = (part: Element) => /^"[^"]/.test(getComputedStyle(part, '::before').content);

const tickIn = (item: Element) => elementsInside(item, MAX_PARTS * 2).find(isTick);

/** Whether an item of a list or a menu shows its tick. Undefined if it has none. */
export function showsTick(item: Element): boolean | undefined {
  const drawn = cssTextOf(item);
  const hasClass = CHECKED_CLASS.test(item.getAttribute('class') ?? '');
  const mayHaveIcon = item.firstElementChild && (item.querySelector('svg,i,span:empty') ?? TICK.test(item.textContent));
  if (!(drawn ?? (hasClass || mayHaveIcon)) || !item.parentElement?.closest(LISTS)) return undefined;
  const drawsTick = (part: Element) => TICK.test(Object.values(cssTextOf(part) ?? {}).join());
  if (hasClass || [item, ...elementsInside(item, MAX_PARTS)].some(drawsTick)) return true;
  const tick = tickIn(item);
  if (!tick) return undefined;
  if (!isShown(tick) || getComputedStyle(tick).color === 'rgba(0, 0, 0, 0)') return false;
  // Among commands that each have an icon, a tick is one more, as in "Mark as done".
  const row = item.closest('li') ?? item;
  const other = row.nextElementSibling ?? row.previousElementSibling;
  const icons = (of: Element) => of.querySelectorAll('svg,i').length;
  return other && icons(other) > 0 && icons(other) >= icons(row) && !tickIn(other) ? undefined : true;
}
