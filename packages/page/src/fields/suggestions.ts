// The list that a field offers, whether or not its markup says that it is one, and what was chosen from it.
import { childrenOf, elementAt, elementsInside, idOf, isWithin, lineageOf, parentOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import { maskText } from '../masking/text.ts';
import type { Suggestion } from '../protocol.ts';
import { contentOf, describe, loosely, tidy } from '../semantics/names.ts';
import { TEXT_FIELDS, behaviourOf } from '../semantics/roles.ts';
import { isDisabled } from '../semantics/states.ts';
import { changedSinceMark } from '../settling/settle.ts';
import { isFloating, isTicked, wrappersOf } from './drawn-lists.ts';

const LISTS = '[role=listbox],[role=menu],[role=tree]';
const OPTIONS = '[role=option],[role^=menuitem],[role=treeitem]';
const NO_CHOICE = 'hr,h1,h2,h3,h4,h5,h6,[role=separator],[role=status],.header,.divider,.disabled,.message';
const COMPLAINTS = '[role=alert],[class*=error i],[class*=invalid i]';
const MAX_NODES_READ = 20_000;
const MAX_CHANGES_READ = 200;
/** Pixels between a field and the list that drops from it. */
const MAX_GAP = 40;

/** What lay below each field before it got the focus. Rows that it only filters are no suggestions. */
const wasBelow = new WeakMap<Element, Element | undefined>();
const lists = new WeakMap<Element, Element>();

export function noteSurroundings(field: Element): void {
  const { left, bottom } = field.getBoundingClientRect();
  const below = elementAt(left + 12, bottom + MAX_GAP * 0.7);
  wasBelow.set(field, below && (below.matches('li,a,tr') ? parentOf(below) : below));
}

function namedList(field: Element): Element | undefined {
  const own = field.closest('[role=combobox]') ?? field;
  const root = field.getRootNode() as Document | ShadowRoot;
  const ids = [field, own].flatMap((at) =>
    `${at.getAttribute('aria-controls')} ${at.getAttribute('aria-owns')}`.split(' '),
  );
  const named = own.matches('[role=combobox],[aria-autocomplete],[aria-haspopup]')
    ? ids.flatMap((id) => root.getElementById(id) ?? [])
    : [];
  return [own.matches(LISTS) ? own : undefined, ...named, own.querySelector(LISTS)].find((list) => list) ?? undefined;
}

function dropsFrom(list: Element, field: Element): boolean {
  const [box, own] = [list.getBoundingClientRect(), field.getBoundingClientRect()];
  const gap = Math.min(Math.abs(box.top - own.bottom), Math.abs(own.top - box.bottom));
  return gap < MAX_GAP && box.left < own.right && box.right > own.left;
}

/** Not the days of a calendar, nor the Save and Cancel that an edit brings up. */
function areSuggestions(items: Element[], field: Element): boolean {
  const days = items.filter((item) => /^\s*\d\d?\s*$/.test(item.textContent));
  const isRow = (item: Element) => !item.matches('button:not([role])') || item.clientWidth > field.clientWidth * 0.7;
  return days.length < 28 && items.some(isRow);
}

/** What has appeared against the field since it got the focus. */
function appearedList(field: Element): Element | undefined {
  const below = wasBelow.get(field);
  const isNew = (list: Element) => isFloating(list) || list.matches(LISTS) || !below || !isWithin(below, list);
  const apart = changedSinceMark()
    .slice(0, MAX_CHANGES_READ)
    .filter(isShown)
    .map((changed) => lineageOf(changed).filter((outer) => !isWithin(field, outer)));
  return [
    ...new Set(apart.flatMap((layers) => layers.findLast((layer) => isShown(layer) && dropsFrom(layer, field)) ?? [])),
  ].find(
    (list) =>
      isNew(list) &&
      !list.matches(COMPLAINTS) &&
      !list.querySelector('table,[role=grid]') &&
      areSuggestions(itemsIn(list), field),
  );
}

function listOf(field: Element): Element | undefined {
  const list = [namedList(field), lists.get(field)].find((known) => known && isShown(known)) ?? appearedList(field);
  if (list) lists.set(field, list);
  return list;
}

function itemsIn(list: Element, shown: (element: Element) => boolean = isShown): Element[] {
  const inside = elementsInside(list, MAX_NODES_READ).filter(shown);
  const options = inside.filter((element) => element.matches(OPTIONS));
  if (options.length > 0) return options.filter((option) => !isDisabled(option));
  const cursorOf = (element: Element | undefined) => (element ? getComputedStyle(element).cursor : '');
  const isPressed = (element: Element) =>
    element.matches('a,button,label:has(input)') ||
    behaviourOf(element, cursorOf(element), cursorOf(parentOf(element))) === 'clickable';
  const isList = list.matches(LISTS) || isFloating(list) || cursorOf(list) === 'pointer';
  const isItem = (element: Element) =>
    !element.matches(NO_CHOICE) && !element.querySelector(`${TEXT_FIELDS},li`) && /\S/.test(element.textContent);
  const kinds = [
    () =>
      inside.filter(
        (element) => element.matches('li') && (isList || [element, ...elementsInside(element, 5)].some(isPressed)),
      ),
    () => inside.filter(isPressed),
    () =>
      inside.filter(
        (element) =>
          isList &&
          parentOf(element) === list &&
          (list.matches(LISTS) || list.childElementCount > 1 || cursorOf(element) === 'pointer'),
      ),
  ];
  for (const kind of kinds) {
    const items = new Set(kind().filter(isItem));
    const outermost = [...items].filter(
      (item) =>
        !lineageOf(item)
          .slice(1)
          .some((outer) => items.has(outer)),
    );
    if (outermost.length > 0) return outermost.filter((item) => !isDisabled(item));
  }
  return [];
}

const linesOf = (element: Element) =>
  maskText(element instanceof HTMLElement ? element.innerText : element.textContent)
    .split('\n')
    .map(tidy)
    .filter(Boolean);

function titleOf(item: Element): string {
  const aside = item.querySelector('small,[class*=desc i],[class*=secondary i],[class*=muted i]');
  const [first = ''] = linesOf(item);
  return (aside && tidy(first.replace(tidy(aside.textContent), ''))) || first;
}

export function suggestionsOf(field: Element): Suggestion[] {
  const list = listOf(field);
  return (list ? itemsIn(list) : []).map((item) => {
    const link = item.closest('a[href]') ?? item.querySelector('a[href]');
    // An item's link may fill only a part of it.
    const pressed = !item.matches(OPTIONS) && link && contentOf(link) === contentOf(item) ? link : item;
    return {
      id: idOf(pressed),
      name: describe(item, 'option').name,
      title: titleOf(item),
      leaves: !/^(#|javascript:|$)/.test(link?.getAttribute('href') ?? ''),
    };
  });
}

/** The items that are ticked in the field's list, open or not. */
function tickedIn(field: Element): string[] {
  const list = namedList(field) ?? lists.get(field);
  const items = list ? itemsIn(list, () => true) : [];
  return items.filter((item) => isTicked(item, items)).map((item) => describe(item, 'option').name);
}

/** Whether an option is marked as chosen, and which others are, if its list takes several. */
export function marksAround(
  option: Element,
  severalAsked: boolean,
): { marked: boolean; others: string[]; areTicks: boolean } {
  const list = lineageOf(option).find(
    (outer) => outer.matches(`${LISTS},ul`) || (outer !== option && isFloating(outer) && outer.childElementCount > 1),
  );
  const items = list ? itemsIn(list) : [];
  const ticked = items.filter((item) => isTicked(item, items));
  const selected = items.filter((item) => item.ariaSelected === 'true');
  const takesSeveral = severalAsked || selected.length > 1 || list?.ariaMultiSelectable === 'true';
  const marked = ticked.length > 0 || !takesSeveral ? ticked : selected;
  const others = marked.filter((other) => !isWithin(option, other) && contentOf(other) !== '');
  return {
    areTicks: ticked.length > 0,
    marked: marked.some((item) => isWithin(option, item)),
    others: others.map((other) => describe(other, 'option').name),
  };
}

/** The short texts in the field's own box and in what has changed, where a page may show a choice instead of in the field. */
export function textsBeside(field: Element): string[] {
  const list = namedList(field) ?? lists.get(field);
  const parts = [
    ...wrappersOf(field).slice(0, 3),
    ...changedSinceMark()
      .slice(0, MAX_CHANGES_READ)
      .filter((part) => !isWithin(field, part)),
  ];
  const holders = [...new Set(parts.flatMap((part) => [part, ...elementsInside(part, 100)]))].filter(
    (holder) =>
      childrenOf(holder).some((node) => node instanceof Text && /\S/.test(node.data)) &&
      !(list && (isWithin(holder, list) || holder.contains(list))) &&
      !holder.closest(`label,${LISTS},${COMPLAINTS}`) &&
      isShown(holder),
  );
  return [...holders.map((holder) => contentOf(holder)), ...holders.map(titleOf), ...tickedIn(field)];
}

/** Taking its suggestion would start the search. */
export const isSearchBox = (field: Element) =>
  field.matches('[type=search],[role=searchbox],[name=q],[enterkeyhint=search],[list],:is(search,[role=search]) *') ||
  (field.closest('[role=combobox]')
    ? /^(search|search (the |this )?(site|docs))$/.test(loosely(describe(field).name))
    : /search|filter|query|\bfind\b|suche|recherche|buscar/i.test(
        `${describe(field).name} ${field.getAttribute('name')}`,
      ));
