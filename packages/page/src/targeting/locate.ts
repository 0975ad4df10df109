import { allRoots, elementOf, findInside, focusedElement, idOf, lineageOf } from '../dom/tree.ts';
import { isShown, rectangleOf } from '../dom/visibility.ts';
import { fieldBeingFilled, fieldOf } from '../fields/fill.ts';
import { suggestionsOf } from '../fields/suggestions.ts';
import { selectAll, selectByXPath } from '../masking/selectors.ts';
import { maskText, textContentOf } from '../masking/text.ts';
import type { Identified, Line, Matches, Query, Suggestion } from '../protocol.ts';
import { inContext, listing, mentionsOf } from '../reading/read.ts';
import { clip, contentOf, describe, labelsOf, loosely, tidy } from '../semantics/names.ts';
import { Places, contextOf } from '../semantics/places.ts';
import { FIELD_ROLES, TEXT_FIELDS, TOGGLE_ROLES, isControlRole, roleOf } from '../semantics/roles.ts';
import { sensitiveKindOf } from '../semantics/sensitive.ts';
import { NearbyLabels, asFields, bareLabel } from './nearby-labels.ts';

const MAX_LISTED = 8;
const MAX_IDS = 5000;
const MAX_CONTEXT_LISTED = 70;
/** How much longer than the given words a label may be. Any longer, and it is a sentence that mentions them. */
const MAX_OTHER_WORDS = 25;
const NO_MATCH: Matches = { tier: 99, count: 0, ids: [], found: [], hidden: 0 };

export function locate(query: Query, includeHidden = false): Matches {
  if ('selector' in query) return bySelector(query.selector, includeHidden);
  const mentions = mentionsOf('option' in query ? maskText(query.option) : Object.values(query).join());
  // The words before a field may be in a block of their own.
  return among(listing('label' in query ? inContext(mentions) : mentions), query);
}

function among(lines: Line[], query: Exclude<Query, { selector: string }>): Matches {
  if ('option' in query) return byOption(lines, maskText(query.option));
  return 'text' in query ? byText(lines, query.text) : byLabel(lines, query.label);
}

/** The field's own list comes first, and its items need no role. */
function byOption(lines: Line[], option: string): Matches {
  const field = fieldBeingFilled();
  const items = field ? suggestionsOf(field) : [];
  const wanted = loosely(option);
  const where = (test: (item: Suggestion) => boolean) => items.filter(test).flatMap(({ id }) => elementOf(id) ?? []);
  const own = firstTier([
    () => where(({ name }) => name === tidy(option)),
    () =>
      [where(({ name }) => loosely(name) === wanted), where(({ title }) => loosely(title) === wanted)].find(
        ({ length }) => length > 0,
      ) ?? [],
    () => [],
    () => where(({ name }) => containsWords(loosely(name), wanted)),
  ]);
  const byRole = byText(offeredOptions(lines), option);
  return own.tier <= byRole.tier ? own : byRole;
}

/** A virtualized list may put its roles on hidden copies, and show elements without a role. */
function offeredOptions(lines: Line[]): Line[] {
  const field = focusedElement()?.closest('[role=combobox][aria-expanded=true]');
  const list = (field?.getRootNode() as Document | undefined)?.getElementById(
    field?.getAttribute('aria-controls') ?? '',
  );
  const popup =
    list &&
    lineageOf(list)
      .slice(0, 4)
      .find((outer) => /absolute|fixed/.test(getComputedStyle(outer).position));
  return lines.filter(({ id, role }) => {
    if (role === 'clickable') return field && popup?.contains(elementOf(id) ?? null) && !popup.contains(field);
    // A closed list may show its choice as an option too.
    return /^(option|menuitem|treeitem)/.test(role) && !elementOf(id)?.closest('[role=combobox][aria-expanded=false]');
  });
}

function matches(tier: number, elements: Element[], hidden = 0): Matches {
  const unique = [...new Set(elements)];
  const shortContextOf = (element: Element) => clip(contextOf(element) ?? '', MAX_CONTEXT_LISTED) || undefined;
  const found = unique
    .slice(0, MAX_LISTED)
    .map((element) => ({ ...describe(element), context: unique.length > 1 ? shortContextOf(element) : undefined }));
  const ids = unique.slice(0, MAX_IDS).map(idOf);
  return unique.length > 0 ? { tier, count: unique.length, ids, found, hidden } : { ...NO_MATCH, hidden };
}

function bySelector(selector: string, includeHidden: boolean): Matches {
  let all: Element[];
  try {
    all = /^\(*\.?\//.test(selector)
      ? selectByXPath(selector)
      : allRoots().flatMap((root) => selectAll(root, selector));
  } catch {
    return { ...NO_MATCH, invalid: true };
  }
  const shown = all.filter(
    (element) =>
      includeHidden ||
      isShown(element) ||
      labelsOf(element).some((label) => element.matches('[type=checkbox],[type=radio],[type=file]') && isShown(label)),
  );
  return matches(0, shown, all.length - shown.length);
}

/** The first kind of match that finds anything wins. */
function firstTier(tiers: (() => Element[])[]): Matches {
  for (const [tier, find] of tiers.entries()) {
    const elements = find();
    if (elements.length > 0) return matches(tier, elements);
  }
  return NO_MATCH;
}

const elementsOf = (lines: Line[]) => lines.flatMap((line) => elementOf(line.id) ?? []);
const innermost = (elements: Element[]) =>
  elements.length > 200
    ? elements
    : elements.filter((outer) => !elements.some((inner) => inner !== outer && outer.contains(inner)));

/** "Save" is in "Save draft", but not in "Unsaved". Scripts without spaces have no such boundaries. */
function containsWords(text: string, wanted: string): boolean {
  const inWord = (character = '') => /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d]/u.test(character);
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
    if (!(inWord(text[at - 1]) && inWord(wanted[0])) && !(inWord(text[at + wanted.length]) && inWord(wanted.at(-1))))
      return true;
  }
  return false;
}

function byText(lines: Line[], text: string): Matches {
  const wanted = loosely(text);
  const mentions = lines.filter(
    (line) => containsWords(loosely(line.name), wanted) || (line.actionable && loosely(line.value ?? '') === wanted),
  );
  const controls = mentions.filter((line) => line.actionable && line.role !== 'row' && line.role !== 'scrollarea');
  const texts = mentions.filter(
    (line) => line.key.includes('t') || line.role === 'row' || line.role === 'columns' || line.role === 'img',
  );
  const holders = () => elementsOf(texts).map((element) => smallestContainer(element, wanted));
  return firstTier([
    () => innermost(elementsOf(controls.filter((line) => line.name === tidy(text)))),
    () =>
      innermost(
        elementsOf(controls.filter((line) => loosely(line.name) === wanted || loosely(line.value ?? '') === wanted)),
      ),
    () =>
      holders().filter(
        (element) => loosely(textContentOf(element)) === wanted && !element.closest('h1,h2,h3,h4,h5,h6'),
      ),
    () => innermost(elementsOf(controls)).map((control) => partNamed(control, wanted)),
    holders,
    () => elementsOf(lines.filter((line) => isCalledByColour(line, wanted))),
  ]);
}

/** "green", or "green seat" if its hint says "seat". */
const isCalledByColour = ({ colour, hint = '' }: Line, wanted: string) =>
  colour !== undefined &&
  wanted.split(' ').includes(colour) &&
  wanted.split(' ').every((word) => word === colour || word === 'the' || containsWords(loosely(hint), word));

/**
 * An element with only a click listener may act on the child that is pressed, so the child with the text is targeted.
 */
function partNamed(control: Element, wanted: string): Element {
  if (isControlRole(roleOf(control))) return control;
  const part = findInside(control, (inner) => containsWords(loosely(textContentOf(inner)), wanted) && isShown(inner));
  return part ? smallestContainer(part, wanted) : control;
}

function smallestContainer(start: Element, wanted: string): Element {
  const holds = (element: Element) =>
    [textContentOf, contentOf].some((read) => containsWords(loosely(read(element)), wanted));
  let holder = lineageOf(start).slice(0, 4).find(holds) ?? start;
  for (
    let inner: Element | undefined = holder;
    inner;
    inner = [...holder.querySelectorAll(':scope > *')].find((child) => holds(child) && isShown(child))
  )
    holder = inner;
  return holder;
}

function byLabel(lines: Line[], label: string): Matches {
  const wanted = bareLabel(label);
  const isField = (line: Line) => FIELD_ROLES.has(line.role) || TOGGLE_ROLES.has(line.role);
  // An open list has the name of the field that it drops from.
  const names = new Set(lines.filter(({ role }) => role === 'combobox').map(({ name }) => name));
  const fields = lines.filter(
    (line) => isField(line) && !(line.role === 'listbox' && line.name && names.has(line.name)),
  );
  const named = (candidates: Line[]) => elementsOf(candidates.filter((line) => bareLabel(line.name) === wanted));
  const hasAttribute = (element: Element) =>
    ['placeholder', 'name', 'id'].some((name) => loosely(element.getAttribute(name) ?? '') === wanted);
  const nearby = new NearbyLabels();
  let places: Element[][] = [];
  return firstTier([
    () => elementsOf(fields.filter((line) => loosely(line.name) === loosely(label))),
    () => named(fields),
    () => named(lines.filter((line) => line.role === 'group' || line.role === 'radiogroup')).flatMap(fieldsInGroup),
    () => elementsOf(fields).filter(hasAttribute),
    () => standInsFor(wanted, elementsOf(lines.filter((line) => isField(line) || line.role === 'iframe'))),
    () => (places = nearby.fieldsFor((text) => text === wanted)).filter(({ length }) => length === 1).flat(),
    () => elementsOf(fields.filter((line) => containsWords(loosely(line.name), wanted))),
    () => places.flat(),
    () =>
      nearby.fieldsFor((text) => text.length < wanted.length + MAX_OTHER_WORDS && containsWords(text, wanted)).flat(),
  ]);
}

/** A group stands for its radios or its one field. With several fields, it is as ambiguous as they are. */
function fieldsInGroup(group: Element): Element[] {
  const inside = [...group.querySelectorAll(`${TEXT_FIELDS},select,[type=checkbox]`)].filter(isShown);
  return group.querySelector('[type=radio],[role=radio]') || inside.length < 2 ? [group] : asFields(inside);
}

/** An editor hides the text area that its label names, and is drawn after it, toolbar first. */
function standInsFor(wanted: string, fields: Element[]): Element[] {
  return [...document.querySelectorAll('textarea')]
    .filter((area) => !isShown(area) && labelsOf(area).some((label) => loosely(textContentOf(label)) === wanted))
    .flatMap(
      ({ nextElementSibling: editor }) =>
        fields.find((field) => editor?.contains(field) && !field.matches('input,select,[role=combobox]')) ?? [],
    );
}

const NAMING_ATTRIBUTES = ['data-testid', 'id', 'name'];
/** Frameworks make up ids such as `:r1:` and `ember412` anew on each load. */
const LOOKS_GENERATED = /^[:«_].*[:»_]$|\d{3}|^[a-f\d-]{16,}$/i;

export function identify(ids: number[]): Identified[] {
  const [selectors, places] = [new Selectors(), new Places()];
  return ids.flatMap((id) => {
    const element = elementOf(id);
    if (!element) return [];
    const meaning = places.meaningOf(element);
    const link = element.closest('a[href]');
    const Href = link instanceof HTMLAnchorElement ? maskText(link.href) : undefined;
    const Sensitive = sensitiveKindOf(fieldOf(element)) ? true : undefined;
    const Selector = selectors.of(element);
    const Context = places.contextOf(element, meaning);
    return { id, ...meaning, Selector, Context, Href, Sensitive, Box: rectangleOf(element) };
  });
}

/** Remembers paths and positions, so that describing every control of a page is not quadratic. */
class Selectors {
  readonly #paths = new Map<Element, string>();
  readonly #positions = new Map<Element, number>();
  readonly #counts = new Map<Node, Map<string, number>>();

  of(element: Element): string {
    const path = this.#paths.get(element) ?? this.#byAttribute(element) ?? this.#byPosition(element);
    this.#paths.set(element, path);
    return path;
  }

  #byAttribute(element: Element): string | undefined {
    for (const name of NAMING_ATTRIBUTES) {
      const value = element.getAttribute(name);
      if (
        !value ||
        maskText(value) !== value ||
        LOOKS_GENERATED.test(value) ||
        this.#countsIn(element).get(`${name} ${value}`) !== 1
      )
        continue;
      return name === 'id' ? `#${CSS.escape(value)}` : `[${name}=${CSS.escape(value)}]`;
    }
    return undefined;
  }

  #byPosition(element: Element): string {
    const tag = CSS.escape(element.localName);
    if (element === document.body || element === document.documentElement) return tag;
    if (!this.#positions.has(element)) {
      const seen = new Map<string, number>();
      for (let sibling = element.parentNode?.firstElementChild; sibling; sibling = sibling.nextElementSibling) {
        seen.set(sibling.localName, (seen.get(sibling.localName) ?? 0) + 1);
        this.#positions.set(sibling, seen.get(sibling.localName) ?? 1);
      }
    }
    const own = `${tag}:nth-of-type(${this.#positions.get(element) ?? 1})`;
    return `${element.parentElement ? this.of(element.parentElement) : ':host'} > ${own}`;
  }

  #countsIn(element: Element): Map<string, number> {
    const root = element.getRootNode() as Document | ShadowRoot;
    let counts = this.#counts.get(root);
    if (counts) return counts;
    this.#counts.set(root, (counts = new Map<string, number>()));
    for (const name of NAMING_ATTRIBUTES) {
      for (const named of root.querySelectorAll(`[${name}]`)) {
        const key = `${name} ${named.getAttribute(name)}`;
        counts.set(key, (counts.get(key) ?? 0) + 1);
      }
    }
    return counts;
  }
}
