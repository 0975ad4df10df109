// Words that label a field for a person, by where they stand, though no markup ties the two together.
import { modalLayers } from '../dom/layers.ts';
import { documentRoots, isWithin, lineageOf, nodesInside, parentOf } from '../dom/tree.ts';
import { boxOfContents, isShown } from '../dom/visibility.ts';
import { textContentOf, textOf } from '../masking/text.ts';
import { labelSourcesOf, labelsOf, loosely } from '../semantics/names.ts';
import { FIELD_ROLES, TOGGLE_ROLES, codeBoxesAround, roleOf } from '../semantics/roles.ts';

const MAX_NODES_READ = 100_000;
const MAX_LABEL_LENGTH = 200;
const MAX_PLACES = 50;
/** Pixels from the words down to their field, which leaves room for a hint or a toolbar. */
const MAX_DROP = 130;
const HEADINGS = 'h1,h2,h3,h4,h5,h6,[role=heading],legend,caption,summary';
const CELLS = 'td,th,[role=cell],[role=gridcell],[role=rowheader],[role=columnheader]';

/** "* E-mail (optional):" is "e-mail". */
export const bareLabel = (text: string): string =>
  loosely(loosely(text).replace(/^[*\s]+|\s*[([](optional|required|\*)[)\]]$/g, ''));

type Part = Text | Element;
interface Words {
  /** The element that is these words and no more, or else the text itself. */
  node: Part;
  /** Where they begin and end among the page's parts. */
  first: number;
  last: number;
}

const isToggle = (part: Part | undefined): part is Element => part instanceof Element && TOGGLE_ROLES.has(roleOf(part));
const boxOf = (part: Part) => (part instanceof Text ? boxOfContents(part) : part.getBoundingClientRect());
const isOnLine = (a: DOMRect, b: DOMRect) => a.top < b.bottom - 2 && b.top < a.bottom - 2;
const isUnder = (words: DOMRect, field: DOMRect) =>
  field.top >= words.bottom - 4 &&
  field.top - words.bottom < MAX_DROP &&
  field.left < words.right + 60 &&
  field.right > words.left;

/** The page's texts and fields in reading order. Whether each can be seen is asked only of those that matter. */
function partsOfPage(): Part[] {
  const parts: Part[] = [];
  let field: Element | undefined;
  for (const root of modalLayers() ?? documentRoots()) {
    for (const node of nodesInside(root, MAX_NODES_READ)) {
      if (field?.contains(node)) continue;
      if (node instanceof Text && /[\p{L}\p{N}]/u.test(node.data)) parts.push(node);
      const role = node instanceof Element ? roleOf(node) : '';
      if (node instanceof Element && (FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role))) parts.push((field = node));
    }
  }
  return parts;
}

function isSeen(part: Part): boolean {
  const element = part instanceof Text ? parentOf(part) : part;
  if (element?.matches('select[aria-hidden=true],select[tabindex="-1"]')) return false;
  return element !== undefined && (isShown(element) || (isToggle(part) && labelsOf(part).some(isShown)));
}

function wordsIn(parts: Part[], says: (text: string) => boolean): Words[] {
  const found = new Map<Part, Words>();
  for (const [index, part] of parts.entries()) {
    if (!(part instanceof Text) || found.size >= MAX_PLACES) continue;
    let node: Part | undefined = says(textOf(part)) ? part : undefined;
    // The words may be split over elements, such as a link and a colon.
    for (let outer = part.parentElement, up = 0; outer && up < 3; outer = outer.parentElement, up++) {
      if (outer.childElementCount > 4 || outer.querySelector('input,select,textarea,[contenteditable],[role=combobox]'))
        break;
      const text = textContentOf(outer);
      if (text.length > MAX_LABEL_LENGTH) break;
      if (says(text) && !(node && bareLabel(text) !== bareLabel(node.textContent))) node = outer;
    }
    if (!node || !isSeen(part) || parentOf(part)?.closest('nav,[role=navigation],button,[role=option],[role=tab]'))
      continue;
    found.set(node, { node, first: found.get(node)?.first ?? index, last: index });
  }
  return [...found.values()];
}

/** How the words are set, in which one form's labels are alike. */
function styleOf(text: Part | undefined): string {
  const lineage = text ? lineageOf(text) : [];
  const kinds = lineage.slice(0, 2).map((outer) => `${outer.localName}.${outer.classList[0]}`);
  return `${lineage.length} ${kinds[0]} ${lineage[0]?.closest('label') ? '' : kinds[1]}`;
}

/** Whether the words come after their checkbox: they do if their line begins with one. */
function toggleBefore(parts: Part[], { node, first }: Words): Element | undefined {
  const before = parts.slice(Math.max(0, first - 40), first).filter(isSeen);
  const toggle = before.at(-1);
  if (!isToggle(toggle) || !isOnLine(boxOf(toggle), boxOf(node)) || labelsOf(toggle).length > 0) return undefined;
  const next = parts.slice(first + 1, first + 10).find((part) => isSeen(part) && part instanceof Element);
  const line = before.filter((part) => isOnLine(boxOf(part), boxOf(node)));
  const gapTo = (other: Element) =>
    Math.max(boxOf(other).left - boxOf(node).right, boxOf(node).left - boxOf(other).right);
  if (!next || !isOnLine(boxOf(next), boxOf(node))) return toggle;
  return isToggle(next) && (isToggle(line[0]) || gapTo(toggle) < gapTo(next) - 4) ? toggle : undefined;
}

/** The parts that the words stand over: what follows them in the smallest box that has a field, up to the next label. */
function partsAfter(parts: Part[], { node, first, last }: Words): Part[] {
  const following = parts.slice(last + 1, last + 300).filter(isSeen);
  const field = following.find((part) => part instanceof Element);
  const box = field && lineageOf(node).find((outer) => isWithin(field, outer));
  if (!box) return [];
  const around = lineageOf(node).slice(0, lineageOf(node).indexOf(box) + 1);
  const row = around.find((outer) => outer.matches('tr,[role=row]'));
  if (row && row !== box && row.childElementCount > 1) return [];
  const inBox = following.filter((part) => isWithin(part, box));
  const [style, isHeading] = [styleOf(parts[first]), around.some((outer) => outer.matches(HEADINGS))];
  const end = inBox.findIndex(
    (part, index) =>
      part instanceof Text &&
      ((styleOf(part) === style && (index > inBox.indexOf(field) || !(row ?? parentOf(part) === box))) ||
        (!isHeading && parentOf(part)?.closest(HEADINGS))),
  );
  return end < 0 ? inBox : inBox.slice(0, end);
}

/** A drawn list is often labelled by its own choice. */
const hasOwnLabel = (field: Element) =>
  labelsOf(field).some((label) => isShown(label) && /\p{L}/u.test(label.textContent)) ||
  labelSourcesOf(field).some((source) => !field.contains(source) && /\S/.test(source.ariaLabel ?? source.textContent));

/** Radios with one name are one field, and so are the boxes of a code. */
export function asFields(elements: Element[]): Element[] {
  const keyOf = (field: Element) =>
    roleOf(field) === 'radio' ? (field.getAttribute('name') ?? 'radio') : (codeBoxesAround(field)[0] ?? field);
  const keys = elements.map(keyOf);
  return elements.filter((_, index) => keys.indexOf(keys[index] ?? '') === index);
}

/** The fields under a column's name, or under one of a row of labels. */
function fieldsBelow(parts: Part[], { node, last }: Words): Element[] {
  const fields = parts
    .slice(last + 1, last + 300)
    .filter((part): part is Element => part instanceof Element && isSeen(part));
  const cell = lineageOf(node)[0]?.closest(CELLS);
  const table = cell?.closest('table,[role=grid],[role=table]');
  const words = boxOf(node instanceof Element && !cell ? node : (cell ?? node));
  const isInColumn = (box: DOMRect) =>
    box.top >= words.bottom - 4 && box.left < words.right - 2 && box.right > words.left + 2;
  const isClear = (field: Element) =>
    !parts
      .slice(last + 1, parts.indexOf(field))
      .some((part) => part instanceof Text && isSeen(part) && isInColumn(boxOf(part)));
  const column = fields.filter((field) => isInColumn(boxOf(field)) && !hasOwnLabel(field));
  if (table)
    return column.filter(
      (field) => table.contains(field) && (cell?.matches('th,[role=columnheader]') || isClear(field)),
    );
  return column.slice(0, 1).filter((field) => boxOf(field).top - words.bottom < 30 && isClear(field));
}

function fieldsOf(parts: Part[], words: Words): Element[] {
  const toggle = toggleBefore(parts, words);
  if (toggle) return [toggle];
  const box = boxOf(words.node);
  const isBeside = (part: Part | undefined) => part instanceof Text && isSeen(part) && isOnLine(boxOf(part), box);
  const below = isBeside(parts[words.first - 1]) || isBeside(parts[words.last + 1]) ? fieldsBelow(parts, words) : [];
  const after = partsAfter(parts, words);
  const fields = after.filter((part) => part instanceof Element);
  const [first] = fields;
  if (!first) return fieldsBelow(parts, words);
  if (below.length > 0 && !isOnLine(box, boxOf(first))) return below;
  const isHeading = lineageOf(words.node)[0]?.closest(HEADINGS);
  const [place, around] = [boxOf(first), boxOf(parentOf(first) ?? first)];
  const isNear = isOnLine(box, place) || isOnLine(box, around) || isUnder(box, place) || isUnder(box, around);
  if (!isNear || (hasOwnLabel(first) && !isHeading && !isToggle(first))) return [];
  // Words that lead straight to a field are its own. With other labels in between, they head them all.
  const next = after.findIndex((part, index) => part instanceof Text && index > after.indexOf(first));
  const own = after[0] === first && !isToggle(first) && next > 0 ? after.slice(0, next) : after;
  const sameLine = own
    .filter((part) => part instanceof Element)
    .filter((field) => own === after || isOnLine(boxOf(field), place));
  return asFields(
    after[0] === first && !isHeading && !isToggle(first)
      ? sameLine.filter((field) => isOnLine(boxOf(field), place) && !hasOwnLabel(field))
      : sameLine,
  );
}

/** For each place where the page has the words, the fields that they may mean. */
export class NearbyLabels {
  #parts: Part[] | undefined;

  fieldsFor(says: (label: string) => boolean): Element[][] {
    const parts = (this.#parts ??= partsOfPage());
    const all = wordsIn(parts, (text) => text.length <= MAX_LABEL_LENGTH && says(bareLabel(text)));
    const places = all
      .map((words) => ({ words, fields: fieldsOf(parts, words) }))
      .filter(({ fields }) => fields.length > 0);
    // A page's title or a link to the section may say the same as the label does.
    const labels = places.filter(({ words }) => !lineageOf(words.node)[0]?.closest(HEADINGS));
    return (labels.length > 0 ? labels : places).map(({ fields }) => fields);
  }
}
