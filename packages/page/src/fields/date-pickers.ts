// Date pickers, read as a person reads them: a run of numbered days, a month and year above it, and arrows beside that.
import {
  elementsInside,
  documentRoots,
  focusedElement,
  idOf,
  isWithin,
  lineageOf,
  nodesInside,
  parentOf,
} from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import type { PickerStep } from '../protocol.ts';
import { tidy } from '../semantics/names.ts';
import { behaviourOf } from '../semantics/roles.ts';
import { isDisabled } from '../semantics/states.ts';
import { announce } from './announce.ts';
import { languagesAt, monthsIn, numbersIn, pad } from './dates.ts';
import { isFloating, wrappersOf } from './drawn-lists.ts';

const MAX_NODES_READ = 200_000;
/** Week numbers and prices that may lie between two days. */
const MAX_STRAY_NUMBERS = 3;
/** Further than this, it is quicker to go by way of the picker's list of months or years. */
const MAX_MONTHS_STEPPED = 12;
const PRESSED = 'button,a,[role=button]';
const UNAVAILABLE = /(^|[\s_-])(disabled|unavailable|unselectable|blocked|booked|sold-?out|not-?allowed)($|[\s_-])/i;
const DIRECTIONS = {
  back: /prev|earlier|backward|left|[‹«<←◀◄❮⟨]/i,
  on: /next|later|forward|right|[›»>→▶►❯⟩]/i,
};

/** The calendars that were on show before each field was clicked, and the picker that it then opened. */
const showing = new WeakMap<Element, { before: Set<Element>; picker?: Element }>();

interface Piece {
  element: Element;
  text: string;
}

/** The texts that a person sees in an element, with what its lists and boxes are set to. */
function piecesIn(root: Element, test = /\S/): Piece[] {
  return [...nodesInside(root, MAX_NODES_READ)].flatMap((node) => {
    const isField = node instanceof HTMLSelectElement || node instanceof HTMLInputElement;
    const text =
      node instanceof HTMLSelectElement ? node.selectedOptions[0]?.label : isField ? node.value : node.nodeValue;
    const element = isField ? node : text && test.test(text) && parentOf(node);
    return text && element && test.test(text) && !element.matches('option') && isShown(element)
      ? { element, text }
      : [];
  });
}

/** Each month that is drawn, as its days from the first on. */
function monthsDrawn(): Element[][] {
  const numbers = documentRoots()
    .flatMap((root) => piecesIn(root, /^\s*\d{1,2}[.日일]?\s*$/))
    .map(({ element, text }) => ({ element, day: parseInt(text) }));
  const byLastDay = new Map<Element | undefined, Element[]>();
  for (const [start, first] of numbers.entries()) {
    if (first.day !== 1) continue;
    const days = [first.element];
    for (let at = start + 1, stray = 0; stray <= MAX_STRAY_NUMBERS && at < numbers.length; at++) {
      const [{ element, day } = first, next] = [numbers[at], numbers[at + 1]];
      // A week's number comes just before its first day, and may equal it.
      const isDay = day === days.length + 1 && day !== next?.day;
      stray = isDay ? 0 : stray + 1;
      if (isDay) days.push(element);
    }
    if (days.length >= 28 && days.length <= 31) byLastDay.set(days.at(-1), days);
  }
  return [...byLastDay.values()];
}

const gridOf = (days: Element[]) =>
  lineageOf(days[0] ?? document).find((outer) => isWithin(days.at(-1) ?? document, outer)) ?? document.documentElement;

/** The elements around a part of a picker that are still the picker, nearest first. */
function layersAround(part: Element, field: Element): Element[] {
  const apart = lineageOf(part).filter((outer) => !isWithin(field, outer));
  return apart.slice(0, apart.findLastIndex(isFloating) + 1 || undefined);
}

function distance(a: Element, b: Element): number {
  const [one, other] = [a.getBoundingClientRect(), b.getBoundingClientRect()];
  return Math.hypot(one.left - other.left, Math.max(0, one.top - other.bottom, other.top - one.bottom));
}

/** The picker that belongs to the field, and its months. One that was on the page all along may be another's. */
function pickerOf(field: Element): { picker: Element; months: Element[][] } | undefined {
  const state = showing.get(field);
  const drawn = monthsDrawn();
  if (state && !(state.picker && isShown(state.picker))) {
    const grids = drawn.map(gridOf).sort((a, b) => distance(a, field) - distance(b, field));
    const grid =
      grids.find((candidate) => !state.before.has(candidate)) ??
      grids.find((candidate) => distance(candidate, field) < 150 && isOwn(candidate, field));
    state.picker = grid && layersAround(grid, field).at(-1);
  }
  const picker = state?.picker;
  return picker && { picker, months: drawn.filter(([first]) => first && isWithin(first, picker)) };
}

const isOwn = (grid: Element, field: Element) =>
  layersAround(grid, field).some(isFloating) || isWithin(grid, parentOf(wrappersOf(field).at(-1) ?? field) ?? field);

export function beginPicking(field: Element): void {
  // Some open only as the field gets the focus.
  if (field instanceof HTMLElement && field === focusedElement() && monthsDrawn().length === 0) field.blur();
  showing.set(field, { before: new Set(monthsDrawn().map(gridOf)) });
}

const yearsIn = (text: string) => numbersIn(text).filter((number) => number > 1799 && number < 2200);
const textOf = (pieces: Piece[]) => pieces.map(({ text }) => text).join(' ');
/** Months are counted from the year 0, so that they can be subtracted. */
const countOf = (year: number, month: number) => year * 12 + month - 1;
const nameOf = (count: number) => `${Math.floor(count / 12)}-${pad((count % 12) + 1)}`;

/** "mar" above a column is a Tuesday. */
const isWeekday = ({ element }: Piece) =>
  lineageOf(element)
    .slice(1, 3)
    .some((row) => [7, 8].includes(row.childElementCount) && !/\d/.test(row.textContent));

function monthNamed(text: string, languages: string[]): number | undefined {
  const [year] = yearsIn(text);
  const [, after, before] = /\b\d{4}\s?[-/.]\s?(\d\d?)\b|\b(\d\d?)\s?[-/.]\s?\d{4}\b/.exec(text) ?? [];
  const month = monthsIn(text, languages)[0] ?? Number(after ?? before);
  return year && month >= 1 && month <= 12 ? countOf(year, month) : undefined;
}

/** Which month these days are of, by the nearest heading, or else by what their markup says. */
function titleOf(days: Element[], months: Element[][], field: Element): { count: number; pieces: Piece[] } | undefined {
  const languages = languagesAt(field);
  const allDays = new Set(months.flat());
  for (const layer of layersAround(gridOf(days), field)) {
    const pieces = piecesIn(layer).filter((piece) => !allDays.has(piece.element) && !isWeekday(piece));
    const first = monthNamed(textOf(pieces), languages);
    const place = months.filter(([day]) => day && isWithin(day, layer)).indexOf(days);
    if (first !== undefined) return { count: first + place, pieces };
  }
  const [count] = lineageOf(days[14] ?? field)
    .slice(0, 3)
    .flatMap((cell) => [...cell.attributes].flatMap(({ value }) => monthNamed(value, languages) ?? []));
  return count === undefined ? undefined : { count, pieces: [] };
}

function isPressable(element: Element): boolean {
  const [own = '', outer = ''] = lineageOf(element)
    .slice(0, 2)
    .map((at) => getComputedStyle(at).cursor);
  return element.matches(PRESSED) || behaviourOf(element, own, outer) === 'clickable';
}

/** Of the element, or of the cell that holds nothing else. */
function isUnavailable(element: Element): boolean {
  const cells = lineageOf(element)
    .slice(0, 4)
    .filter((outer, index) => index === 0 || outer.childElementCount < 4);
  const { cursor, pointerEvents } = getComputedStyle(element);
  return (
    isDisabled(element) ||
    cells.some((cell) => UNAVAILABLE.test(cell.getAttribute('class') ?? '') || cell.hasAttribute('data-disabled')) ||
    cursor === 'not-allowed' ||
    (pointerEvents === 'none' && !cells.some((cell) => getComputedStyle(cell).pointerEvents !== 'none'))
  );
}

const cluesOf = (element: Element) =>
  [element, ...elementsInside(element, 4)]
    .flatMap((part) =>
      ['aria-label', 'title', 'class', 'id', 'data-testid', 'data-action', 'alt'].map((name) =>
        part.getAttribute(name),
      ),
    )
    .join(' ') + element.textContent;

/** The arrows that lead one way, the one with the shortest stride first. Nameless ones go by their side. */
function arrowsIn(picker: Element, way: keyof typeof DIRECTIONS): Element[] {
  const small = elementsInside(picker, 5000).filter((element) => {
    const { width, height } = element.getBoundingClientRect();
    const text = tidy(element.textContent);
    const isArrowLike =
      width < 160 && height < 90 && !/\d/.test(text) && !element.matches('input,select,tr,[class*=day i]:empty');
    return (
      isArrowLike &&
      isShown(element) &&
      (isPressable(element) || /^[^\p{L}]{1,2}$/u.test(text) || /prev|next/i.test(element.getAttribute('class') ?? ''))
    );
  });
  const all = small.filter(
    (element) =>
      !small.some(
        (outer) =>
          outer !== element && outer.contains(element) && (outer.matches(PRESSED) || outer.childElementCount === 1),
      ),
  );
  // "right" may be where a button floats, so words of time count first.
  const wayOf = (arrow: Element) => {
    const clues = cluesOf(arrow);
    const [back, on] = /prev|next/i.test(clues) ? [/prev/i, /next/i] : [DIRECTIONS.back, DIRECTIONS.on];
    return back.test(clues) === on.test(clues) ? undefined : back.test(clues) ? 'back' : 'on';
  };
  const nameless = all.filter((arrow) => arrow.matches(PRESSED) && !/\p{L}/u.test(arrow.textContent));
  const bySide = nameless.length === 2 && !all.some(wayOf) ? nameless.slice(way === 'back' ? 0 : 1).slice(0, 1) : [];
  const strideOf = (arrow: Element) => Number(/year|super|double|[«»]|<<|>>/i.test(cluesOf(arrow)));
  return [...all.filter((arrow) => wayOf(arrow) === way), ...bySide].sort((a, b) => strideOf(a) - strideOf(b));
}

function move(picker: Element, ahead: number, view: string, isFar = false): PickerStep {
  const arrows = arrowsIn(picker, ahead > 0 ? 'on' : 'back').filter((arrow) => !isUnavailable(arrow));
  const arrow = isFar ? arrows.at(-1) : arrows[0];
  return arrow ? { step: 'move', id: idOf(arrow), view } : { step: 'end', view };
}

/** Sets the picker's own list or box for the year or the month, if it has one that offers it. */
function setDirectly(pieces: Piece[], shown: number, year: number, month: number, languages: string[]): boolean {
  const wantsYear = Math.floor(shown / 12) !== year;
  const isWanted = (text: string) =>
    wantsYear
      ? yearsIn(text)[0] === year
      : monthsIn(text, languages)[0] === month && (yearsIn(text)[0] ?? year) === year;
  for (const { element, text } of pieces) {
    if (element instanceof HTMLSelectElement && !element.disabled) {
      const offered = [...element.options].filter(({ disabled }) => !disabled);
      // A list of years may hold only those around the one that is chosen.
      const beyond =
        wantsYear && yearsIn(text).length > 0
          ? offered.toSorted((a, b) => Math.abs(Number(a.text) - year) - Math.abs(Number(b.text) - year))[0]
          : undefined;
      const option = offered.find(({ label }) => isWanted(label)) ?? beyond;
      if (!option || option.selected) continue;
      option.selected = true;
    } else if (
      element instanceof HTMLInputElement &&
      wantsYear &&
      /^\d{4}$/.test(text) &&
      !element.matches(':read-only')
    ) {
      element.value = String(year);
    } else continue;
    announce(element);
    // flatpickr hears of a year only from a key.
    if (element instanceof HTMLInputElement) element.dispatchEvent(new KeyboardEvent('keyup', { bubbles: true }));
    return true;
  }
  return false;
}

/** Among the months of a year, or among years. */
function stepInOverview(picker: Element, year: number, month: number, languages: string[]): PickerStep {
  const pieces = piecesIn(picker);
  const view = textOf(pieces);
  const press = (piece: Piece): PickerStep =>
    isUnavailable(piece.element) ? { step: 'disabled', view } : { step: 'move', id: idOf(piece.element), view };
  const years = pieces.filter(({ text }) => /^\s*\d{4}\D?\s*$/.test(text));
  if (years.length > 5) {
    const wanted = years.findLast(({ text }) => parseInt(text) === year);
    return wanted ? press(wanted) : move(picker, year - parseInt(years.at(-1)?.text ?? ''), view);
  }
  const title = pieces.find(({ text }) => yearsIn(text).length === 1);
  const ahead = year - (yearsIn(title?.text ?? '')[0] ?? year);
  if (title && Math.abs(ahead) > 3) return { step: 'zoom', id: idOf(title.element), view };
  if (ahead !== 0) return move(picker, ahead, view);
  const wanted = pieces.findLast(({ text }) => monthsIn(text, languages)[0] === month);
  return wanted ? press(wanted) : { step: 'end', view };
}

/** The button beside a field that opens its calendar. */
function openerOf(field: Element): Element | undefined {
  const near = [
    field.nextElementSibling ?? field,
    ...elementsInside(wrappersOf(field).slice(0, 3).at(-1) ?? field, 100),
  ];
  const opens = (clues: string) =>
    /calend|kalend|date|picker|📅|📆|🗓/iu.test(clues) && !/clear|reset|remove|close|update|validate/i.test(clues);
  return near.find(
    (other) =>
      !isWithin(field, other) &&
      isShown(other) &&
      distance(other, field) < field.getBoundingClientRect().width + 100 &&
      !other.matches('label,[type=submit],a[href]:not([href^="#"])') &&
      (other.matches('img,svg,i') || isPressable(other)) &&
      (other.hasAttribute('aria-haspopup') || opens(cluesOf(other))),
  );
}

/** `tried` are the shortcuts that have turned out to lead nowhere in this picker. */
export function stepTowards(field: Element, day: string, tried: ('set' | 'zoom')[]): PickerStep {
  const [year = 0, month = 0, date = 0] = numbersIn(day);
  const languages = languagesAt(field);
  const { picker, months = [] } = pickerOf(field) ?? {};
  if (!picker) {
    const opener = openerOf(field);
    return { step: 'closed', opener: opener && idOf(opener), isEditable: field.matches(':read-write') };
  }
  if (months.length === 0) {
    const step = stepInOverview(picker, year, month, languages);
    const ahead = year - (yearsIn(textOf(piecesIn(picker)))[0] ?? year);
    return step.step === 'zoom' && tried.includes('zoom') ? move(picker, ahead, step.view) : step;
  }
  const titles = months.map((days) => titleOf(days, months, field));
  const days = months[titles.findIndex((title) => title?.count === countOf(year, month))] ?? [];
  const cell = days[date - 1];
  const view = titles.map((title) => title && nameOf(title.count)).join(' and ');
  if (cell && !isUnavailable(cell)) return { step: 'day', id: idOf(cell), view };
  if (cell) {
    const open = days.flatMap((other, index) => (isUnavailable(other) ? [] : index + 1));
    return {
      step: 'disabled',
      view,
      nearest: [open.findLast((at) => at < date) ?? [], open.find((at) => at > date) ?? []].flat(),
    };
  }
  const [title] = titles;
  if (!title) return { step: 'end', view: '' };
  if (!tried.includes('set') && setDirectly(title.pieces, title.count, year, month, languages))
    return { step: 'set', view };
  const ahead = countOf(year, month) - title.count;
  const heading = title.pieces.find(
    ({ element, text }) => yearsIn(text).length > 0 && !element.matches('input,select'),
  );
  const hasYearArrows = arrowsIn(picker, 'on').length > 1 && Math.abs(ahead) < 60;
  if (heading && Math.abs(ahead) > MAX_MONTHS_STEPPED && !hasYearArrows && !tried.includes('zoom'))
    return { step: 'zoom', id: idOf(heading.element), view };
  return move(picker, ahead, view, Math.abs(ahead) >= 12);
}

/** Undefined once the picker has closed. Some keep a day only after their OK. */
export function openPickerOf(field: Element): { confirm?: number; floats: boolean } | undefined {
  const picker = showing.get(field)?.picker;
  const pieces = picker && isShown(picker) ? piecesIn(picker) : [];
  if (!picker || pieces.length === 0) return undefined;
  const floats = isFloating(picker);
  const confirm = pieces.find(({ text }) =>
    /^(ok|apply|done|confirm|set|select|übernehmen|valider|aceptar|aplicar|确\s?定|決定)$/i.test(tidy(text)),
  );
  return { floats, confirm: confirm && floats && !isUnavailable(confirm.element) ? idOf(confirm.element) : undefined };
}
