// Where a person would say that an element is: in which row, and under which heading.
import type { Meaning } from '@wheelhouse/base';
import { CELL_BREAK, COUNT_MARK, NUMBER_FIELD, withoutMarks } from '@wheelhouse/base/steady-text';
import { elementOf, elementsInside, lineageOf, parentOf } from '../dom/tree.ts';
import { boxOfContents, isShown } from '../dom/visibility.ts';
import { maskText, textOf } from '../masking/text.ts';
import type { Meanings } from '../protocol.ts';
import { isCount } from './counts.ts';
import { clip, contentOf, describe, labelledBy, markupNameOf, nameOf, tidy, type ContentStyle } from './names.ts';
import { CONTROL_SELECTOR, TEXT_FIELDS, roleOf } from './roles.ts';
import { isMasked, sensitiveKindOf } from './sensitive.ts';

const MAX_ROW_LENGTH = 5000;
const MAX_ROW_HEIGHT = 2000;
/** With no other beside it, something that says more, or has more fields, is a part of the page and not a row. */
const MAX_LONE_ROW_LENGTH = 400;
const MAX_LONE_ROW_FIELDS = 2;
const MAX_ROW_FIELDS = 12;
const MAX_LEVELS = 12;
const MAX_LAYERS = 4;
const MAX_SIBLINGS = 4;
const MAX_NODES_ON_A_LINE = 20;
const MAX_SIBLINGS_TO_HEADING = 500;

const ROWS = 'tr,li,[role=row],[role=listitem]';
const CARDS = 'article,dialog,[role=article],[role=dialog],[role=alertdialog]';
const CARD_CLASS = /(^|[-_])(card|item|tile|entry|product|row)$/i;
const HEADINGS = 'h1,h2,h3,h4,h5,h6,[role=heading],legend,caption,summary';
const BUTTONS = 'button,[role=button]';
const MAX_ELEMENTS_IN_A_ROW = 200;
const BREAK = '\0';
const ROW_STYLE: ContentStyle = {
  betweenBlocks: BREAK,
  written: (node, text) => (isCount(node) ? text.replace(/[\d,]+/, `$&${COUNT_MARK}`) : text),
  // A tooltip may give words a label once the pointer has been over them.
  takesLabel: (element) => element.matches(CONTROL_SELECTOR) || !hasWords(element.textContent),
};

type Place = Pick<Meaning, 'Row' | 'Around' | 'Section' | 'Outer'>;

const cellsIn = (text: string) => text.split(BREAK).map(tidy).filter(Boolean).join(CELL_BREAK);
const hasWords = (text: string) => /[\p{L}\p{N}]/u.test(text);

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, work: () => Value): Value {
  if (!known.has(key)) known.set(key, work());
  return known.get(key) as Value;
}

/** Remembers what it has read, so that a row is read once for all of its controls. Use one for one moment. */
export class Places {
  readonly #texts = new Map<Element, string>();
  readonly #tooLong = new Map<Element, boolean>();
  readonly #style = { ...ROW_STYLE, known: new Map<Element, string>() };
  readonly #kinds = new Map<Element, string>();
  readonly #insides = new Map<Element, Element[]>();
  readonly #headings = new Map<Element, string | undefined>();

  meaningOf(element: Element): Meaning & { Role: string; Name: string } {
    const { role: Role, name: Name, hint } = describe(element);
    // A link's address names its row, and may be new on each visit.
    const Hint = Role === 'link' ? undefined : hint;
    const parts = this.#textOf(element);
    // Rows are read from the markup alone, so that a number which CSS counts does not become a part of them.
    const plain = Name === parts ? Name : markupNameOf(element, Role === 'element' ? roleOf(element) : Role);
    const MarkupName = plain === Name ? undefined : plain;
    return { Role, Name, MarkupName, Parts: this.#partsOf(element, Name), Hint, ...this.#placeOf(element, plain) };
  }

  #partsOf(element: Element, name: string): string | undefined {
    const text = this.#textOf(element);
    if (!element.firstElementChild || !tidy(withoutMarks(text)).startsWith(name.replace(/…$/, ''))) return undefined;
    return text.includes(CELL_BREAK) || text.includes(COUNT_MARK) ? clip(text, MAX_ROW_LENGTH) : undefined;
  }

  contextOf(element: Element, { Row, Around }: Place = this.meaningOf(element)): string | undefined {
    const text = Row ?? Around?.[0] ?? (document.body ? this.#textOf(document.body) : '');
    return clip(tidy(withoutMarks(text)), MAX_LONE_ROW_LENGTH) || undefined;
  }

  #placeOf(element: Element, name: string): Place {
    const own = [this.#textOf(element), name];
    const saysMore = (text: string) => hasWords(own.reduce((rest, said) => rest.replace(said, ''), text));
    const mayBeRow = (row: Element, Row: string) => ({ Row, Section: this.#headingOver(row) });
    const inRow = (row: Element, Row: string) => ({ ...mayBeRow(row, Row), Outer: this.#outerRow(row, element) });
    // A bar of actions is the same in every row.
    const isBar = (holder: Element, text: string, controls = BUTTONS) => !hasWords(without(controls, holder, text));
    let bar: Place | undefined;
    const Around: string[] = [];
    let guess: Place | undefined;
    let wrapper = element;
    for (const holder of lineageOf(element).slice(0, MAX_LEVELS)) {
      if (holder.matches('body,html,main,[role=main]')) break;
      const isRepeated = this.#hasTwin(holder, element);
      if (!isRepeated && holder !== element && this.#isPlainlyTooLong(holder)) break;
      const isRow = isRepeated || holder.matches(ROWS);
      const text = withFields(this.#textOf(holder), holder, isRow || isNumbered(element) ? element : undefined);
      // A name is cut short, so only the whole text tells two long ones apart.
      if (holder === element && name.endsWith('…') && isRepeated) return inRow(holder, text);
      if (!saysMore(text)) {
        wrapper = holder;
        const line = isRepeated ? this.#lineAt(holder, element) : '';
        if (saysMore(line)) return inRow(holder, line);
        continue;
      }
      if (holder === element) continue;
      if (text.length > MAX_ROW_LENGTH) {
        if (isRepeated) return inRow(holder, text);
        break;
      }
      if (isRepeated) return inRow(holder, text);
      if (holder.matches(ROWS) && isSmall(holder, text)) {
        if (!holder.matches('li') || !isBar(holder, text, `a,${BUTTONS}`)) return inRow(holder, text);
        bar ??= inRow(holder, text);
      }
      const isCard = !guess && (looksLikeCard(holder) || isNumbered(element));
      if (isCard && isSmall(holder, text) && !isBar(holder, text)) guess = mayBeRow(holder, text);
      if (Around.at(-1) !== text && Around.length < MAX_LAYERS) Around.push(text);
    }
    if (bar) return bar;
    if (!guess && (isNumbered(element) || followsWords(wrapper, element))) {
      const line = this.#lineAt(wrapper, element);
      if (saysMore(line) && !isBar(parentOf(wrapper) ?? wrapper, line)) guess = mayBeRow(wrapper, line);
    }
    return { Section: this.#headingOver(element), ...guess, Around };
  }

  /** Saves reading thousands of elements to learn that a chapter is no row. */
  #isPlainlyTooLong(holder: Element): boolean {
    const isTooLong = () => holder.scrollHeight > MAX_ROW_HEIGHT && hasMoreText(holder, MAX_ROW_LENGTH);
    return remembered(this.#tooLong, holder, isTooLong);
  }

  #outerRow(row: Element, element: Element): string | undefined {
    const outer = lineageOf(row)
      .slice(1, MAX_LEVELS)
      .find((holder) => this.#hasTwin(holder, element));
    return outer && clip(this.#textOf(outer), MAX_LONE_ROW_LENGTH);
  }

  #textOf(element: Element): string {
    return remembered(this.#texts, element, () => cellsIn(contentOf(element, MAX_ROW_LENGTH * 2, this.#style)));
  }

  /** Whether it is, or holds, another element of the same tag and name. */
  #holdsLookAlike(holder: Element, element: Element): boolean {
    const nameOfKind = (of: Element) => remembered(this.#kinds, of, () => markupNameOf(of, roleOf(of)));
    return remembered(this.#insides, holder, () => [holder, ...elementsInside(holder, MAX_ELEMENTS_IN_A_ROW)]).some(
      (inner) =>
        inner.localName === element.localName &&
        inner.getAttribute('type') === element.getAttribute('type') &&
        nameOfKind(inner) === nameOfKind(element) &&
        inner.checkVisibility(),
    );
  }

  /** Whether something built like `holder` stands near it, with a look-alike of the element. */
  #hasTwin(holder: Element, element: Element): boolean {
    return (['previousElementSibling', 'nextElementSibling'] as const).some((way) => {
      let alike = 0;
      for (let other = holder[way], seen = 0; other && seen < MAX_NODES_ON_A_LINE; other = other[way], seen++) {
        if (!isBuiltLike(holder, other)) continue;
        if (this.#holdsLookAlike(other, element)) return true;
        if (++alike >= MAX_SIBLINGS) break;
      }
      return false;
    });
  }

  /** The text level with an element, for rows that no element wraps. Nothing, if a look-alike shares the line. */
  #lineAt(wrapper: Element, element: Element): string {
    const { top, bottom } = wrapper.getBoundingClientRect();
    const line: Node[] = [wrapper];
    for (const way of ['previousSibling', 'nextSibling'] as const) {
      for (let node = wrapper[way], seen = 0; node && seen < MAX_NODES_ON_A_LINE; node = node[way], seen++) {
        if (node.nodeName === 'BR') break;
        const box = node instanceof Element ? node.getBoundingClientRect() : boxOfContents(node);
        if (box.bottom === box.top) continue;
        if (box.bottom <= top + 2 || box.top >= bottom - 2) break;
        if (node instanceof Element && this.#holdsLookAlike(node, element)) return '';
        line[way === 'nextSibling' ? 'push' : 'unshift'](node);
      }
    }
    const texts = line.map((node) =>
      node instanceof Element ? this.#textOf(node) : node instanceof Text ? textOf(node) : '',
    );
    return cellsIn(texts.join(BREAK));
  }

  /** The nearest heading before it, or the name of the group or the first words of the row that holds it. */
  #headingOver(element: Element): string | undefined {
    return remembered(this.#headings, element, () => {
      let before = element.previousElementSibling;
      for (let seen = 0; before && seen < MAX_SIBLINGS_TO_HEADING; before = before.previousElementSibling, seen++) {
        const heading = headingIn(before, element);
        if (heading) return clip(this.#textOf(heading), MAX_LONE_ROW_LENGTH);
        if (this.#headings.has(before)) return this.#headings.get(before);
      }
      const parent = parentOf(element);
      if (!parent || parent === document.body) return undefined;
      const name = tidy(labelledBy(parent) || maskText(parent.getAttribute('aria-label') ?? ''));
      const isOuterRow = parent.matches('li,[role=listitem]') && element.matches('ul,ol,table,[role=list]');
      return name || (isOuterRow && this.#textOf(parent).split(CELL_BREAK)[0]) || this.#headingOver(parent);
    });
  }
}

/** A heading, or the one in a title bar. That of a neighbouring card is the card's own. */
function headingIn(before: Element, element: Element): Element | undefined {
  if (before.matches(HEADINGS)) return isShown(before) ? before : undefined;
  const isTitleBar =
    before.matches('header,[class*=head i],[class*=title i]') && before.className !== element.className;
  const heading = isTitleBar ? before.querySelector(HEADINGS) : null;
  return heading && isShown(heading) ? heading : undefined;
}

function isBuiltLike(one: Element, other: Element): boolean {
  if (one.localName !== other.localName) return false;
  const [classes, others] = [[...one.classList], [...other.classList]];
  const shape = ({ childElementCount, firstElementChild }: Element) =>
    `${childElementCount} ${firstElementChild?.localName}`;
  return !classes[0] || !others[0] || classes.some((name) => others.includes(name)) || shape(one) === shape(other);
}

function hasMoreText(holder: Element, length: number): boolean {
  const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
  while (length >= 0 && walker.nextNode()) length -= (walker.currentNode as Text).length;
  return length < 0;
}

const isSmall = (holder: Element, text: string) =>
  text.length <= MAX_LONE_ROW_LENGTH &&
  holder.querySelectorAll(TEXT_FIELDS).length <= MAX_LONE_ROW_FIELDS &&
  !holder.querySelector('[type=password]');

/** What is left of a holder's text without that of these controls in it. */
const without = (controls: string, holder: Element, text: string) =>
  [...holder.querySelectorAll(controls)]
    .slice(0, MAX_ELEMENTS_IN_A_ROW)
    .reduce((rest, control) => rest.replace(markupNameOf(control, 'button'), ''), text);

const looksLikeCard = (holder: Element) =>
  holder.matches(CARDS) ||
  [...holder.classList].some((name) => CARD_CLASS.test(name) && !/form|nav|menu|^row$/i.test(name)) ||
  holder.querySelector(':scope > :is(h3,h4,h5,h6)') !== null;

/** Such as `del-1` or `qty[0]`. */
const isNumbered = (element: Element) =>
  ['id', 'name', 'data-testid'].some((name) => /[a-z][-_[.]\d+(\]|$)/i.test(element.getAttribute(name) ?? ''));

/** A button right after plain words acts on what they name. */
function followsWords(wrapper: Element, element: Element): boolean {
  let before = wrapper.previousSibling;
  while (before instanceof Text && !hasWords(before.data)) before = before.previousSibling;
  const isControl = before instanceof Element && before.matches(`label,${CONTROL_SELECTOR}`);
  return roleOf(element) === 'button' && before !== null && !isControl;
}

/** Marks a row that has a quantity. One that is all fields is known by what those other than `except` hold. */
function withFields(text: string, row: Element, except: Element | undefined): string {
  if (text.length > MAX_ROW_LENGTH) return text;
  const fields = [...row.querySelectorAll('input')].filter((field) => field.matches(TEXT_FIELDS));
  if (fields.length === 0 || fields.length > MAX_ROW_FIELDS) return text;
  const isAllFields = except && !hasWords(without('label,button,a', row, text));
  const telling = (isAllFields ? fields : []).filter(
    (field) => field !== except && !isMasked(field) && !sensitiveKindOf(field) && /\p{L}/u.test(field.value),
  );
  const hasQuantity = fields.some(
    (field) => field.type === 'number' || /q(uanti)?ty/i.test(`${field.name} ${nameOf(field, 'textbox')}`),
  );
  return cellsIn([...telling.map(({ value }) => maskText(value)), text, hasQuantity ? NUMBER_FIELD : ''].join(BREAK));
}

/** The text of the row that an element is in, or else the nearest text around it. */
export const contextOf = (element: Element): string | undefined => new Places().contextOf(element);

/** Of those that are still in the page. */
export function meanings(ids: number[], places = new Places()): Meanings {
  const elements = ids.flatMap((id) => {
    const element = elementOf(id);
    return element ? { id, ...places.meaningOf(element) } : [];
  });
  return { address: maskText(location.pathname + location.search + location.hash), elements };
}
