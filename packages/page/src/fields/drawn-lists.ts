// What a list that the page draws has chosen. Libraries keep that in a hidden select, in chips, or on the options.
import { elementsInside, focusedElement, idOf, isWithin, lineageOf, nodesInside } from '../dom/tree.ts';
import { hidesSubtree, isShown } from '../dom/visibility.ts';
import type { Choice } from '../protocol.ts';
import { tidy } from '../semantics/names.ts';
import { TEXT_FIELDS } from '../semantics/roles.ts';

const MAX_WRAPPERS = 4;
const MAX_REMOVER_WIDTH = 50;
const REMOVES = /remove|delete|deselect|dismiss|close|clear|cancel/i;
const CROSS = /^[×✕✖⨯x]$/i;
const TICKS = '[class*=check i],[class*=tick i],[data-icon*=check]';

/** The field, and the boxes around it that belong to it alone. */
export function wrappersOf(field: Element): Element[] {
  const own = field.closest('[role=combobox]') ?? field;
  const wrappers = [own];
  for (const outer of lineageOf(own).slice(1, MAX_WRAPPERS + 1)) {
    const others = [...outer.querySelectorAll(`${TEXT_FIELDS},[role=combobox]`)].filter(
      (other) => !isWithin(other, own) && isSeen(other),
    );
    if (others.length > 0 || outer.matches('form,body,dialog,[role=dialog]')) break;
    wrappers.push(outer);
  }
  return wrappers;
}

function isSeen(element: Element): boolean {
  const style = getComputedStyle(element);
  return isShown(element) && !hidesSubtree(style, style.position);
}

/** The select that the list is drawn in place of, and keeps its choices in. */
export function selectBehind(field: Element): HTMLSelectElement | undefined {
  const wrappers = wrappersOf(field);
  return [wrappers[0]?.querySelector('select'), ...wrappers.map((wrapper) => wrapper.previousElementSibling)].find(
    (other): other is HTMLSelectElement => other instanceof HTMLSelectElement && !isSeen(other),
  );
}

function isRemover(element: Element): boolean {
  const markup = ['aria-label', 'title', 'class', 'data-testid'].map((name) => element.getAttribute(name)).join();
  const text = tidy(element.textContent);
  const saysSo = CROSS.test(text) || (REMOVES.test(markup) && (text === '' || element.matches('button')));
  return saysSo && isShown(element) && element.getBoundingClientRect().width < MAX_REMOVER_WIDTH;
}

function textBeside(remover: Element, chip: Element): string {
  const texts = [...nodesInside(chip)].filter((node) => node instanceof Text && !isWithin(node, remover));
  const shown = texts.filter((node) => lineageOf(node)[0]?.localName !== 'style');
  return tidy(shown.map((node) => node.textContent).join(''));
}

/** The choices that are drawn in the field's own box, each with something to click that takes it out. */
function chipsOf(field: Element): Choice[] {
  const input = field.matches('input') ? field : field.querySelector('input');
  const place = field.getBoundingClientRect();
  const box = wrappersOf(field).findLast((wrapper) => isBoxOf(wrapper, place)) ?? field;
  const chips = new Map<Element, Choice>();
  for (const remover of elementsInside(box, 2000).filter(isRemover)) {
    if ([...chips.keys()].some((chip) => isWithin(remover, chip))) continue;
    const around = lineageOf(remover);
    const chip = around.slice(1, around.indexOf(box)).find((outer) => textBeside(remover, outer) !== '');
    if (chip && !isWithin(input ?? field, chip))
      chips.set(chip, { name: textBeside(remover, chip), remover: idOf(remover) });
  }
  return [...chips.values()];
}

/** Chips come before the place to type. What reaches well below it is the page around the field. */
const isBoxOf = (wrapper: Element, field: DOMRect) =>
  wrapper.getBoundingClientRect().bottom < field.bottom + 30 &&
  !wrapper.querySelector('label,h1,h2,h3,h4,button[type=submit]');

/** Undefined if the field itself does not show what is chosen, one by one. */
export function choicesOf(field: Element): Choice[] | undefined {
  const select = selectBehind(field);
  const chips = select?.multiple === false ? [] : chipsOf(field);
  if (!select) return chips.length > 0 ? chips : undefined;
  return [...select.selectedOptions]
    .filter(({ value }) => value !== '')
    .map(({ label }) => chips.find(({ name }) => name === tidy(label)) ?? { name: tidy(label) });
}

export const isFloating = (element: Element): boolean => /absolute|fixed/.test(getComputedStyle(element).position);

/** Lists that have been seen to hide an item's icon, so that one which shows is a tick even if all do. */
const hidesTicks = new WeakSet<Node>();

/** Whether an item bears a tick. A class such as `selected` may be only the list's highlight. */
export function isTicked(item: Element, items: Element[]): boolean {
  if (item.matches('[aria-checked=true],.checked,.is-checked,[data-state=checked],:has(:checked,[aria-checked=true])'))
    return true;
  // Every item has the tick, and most hide it.
  const showsIcon = (other: Element) => {
    const tick = other.querySelector(`svg,${TICKS}`);
    const style = tick && !tick.matches('input,:has(input)') ? getComputedStyle(tick) : undefined;
    return style && style.visibility === 'visible' && style.display !== 'none' && style.opacity !== '0';
  };
  if (showsIcon(item) !== undefined && items.slice(0, 50).some((other) => showsIcon(other) === false))
    hidesTicks.add(item.parentNode ?? item);
  const beginsWithTick = item instanceof HTMLElement && isShown(item) && /^\s*[✓✔☑]/.test(item.innerText);
  return beginsWithTick || (showsIcon(item) === true && hidesTicks.has(item.parentNode ?? item));
}

/** A list that does not say so is taken to be open while one of its kind is on show. */
function isExpanded(field: Element): boolean {
  const said = field.ariaExpanded ?? field.closest('[role=combobox]')?.ariaExpanded;
  if (said) return said === 'true';
  const list = (field.getRootNode() as Document | ShadowRoot).getElementById(field.getAttribute('aria-controls') ?? '');
  return list
    ? isShown(list)
    : isWithin(focusedElement() ?? document, field) && [...document.querySelectorAll('[role=listbox]')].some(isShown);
}

/** `stays-open` is a list that Escape would not close, or would close together with its dialog. */
type ListState = 'closed' | 'open' | 'stays-open';

export function listState(field: Element): ListState {
  if (field.matches('[role=listbox]:not([aria-haspopup])')) return 'stays-open';
  if (!isExpanded(field)) return 'closed';
  return isInDialog(field) ? 'stays-open' : 'open';
}

export const isInDialog = (field: Element): boolean =>
  lineageOf(field).some(
    (outer) => outer.matches('dialog,[role$=dialog],[popover]') || getComputedStyle(outer).position === 'fixed',
  );
