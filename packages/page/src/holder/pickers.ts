// The browser draws these popups outside the page, where no picture shows them, so each becomes a question instead.
import type { FieldQuestion, ListOption, PickerType } from '@wheelhouse/base';
import { elementAt, focusedElement } from '../dom/tree.ts';
import { maskText } from '../masking/text.ts';
import { isMasked } from '../semantics/sensitive.ts';
import { aboutField, askAbout, closeQuestion, fieldInQuestion, labelFrom, type Field } from './questions.ts';
import { afterPage, afterPresses, beforePage, mayBeSensitive } from './steps.ts';

const MAX_OPTIONS = 5000;
const PICKER_TYPES = new Set<string>(['date', 'time', 'datetime-local', 'month', 'week', 'color']);

function isDropDown(element: Element | undefined): element is HTMLSelectElement {
  if (!(element instanceof HTMLSelectElement) || element.multiple || element.size > 1) return false;
  const drawnInPage = getComputedStyle(element, '::picker(select)').appearance === 'base-select';
  return !drawnInPage && !element.matches(':disabled');
}

const isPicker = (element: Element): element is HTMLInputElement =>
  element instanceof HTMLInputElement && PICKER_TYPES.has(element.type);

const optionsOf = (select: HTMLSelectElement) =>
  [...select.options].filter((option) => !option.hidden && getComputedStyle(option).display !== 'none');

function listed(option: HTMLOptionElement): ListOption {
  const group = option.closest('optgroup');
  return {
    Label: labelFrom(option.label || option.value),
    Group: group ? labelFrom(group.label) : undefined,
    Disabled: option.matches(':disabled') || undefined,
  };
}

function questionFor(field: Field, options: HTMLOptionElement[]): FieldQuestion {
  const about = aboutField(field);
  if (isPicker(field)) {
    const Value = mayBeSensitive(field) ? '' : maskText(field.value);
    const [Min, Max, Step] = [field.min.slice(0, 40), field.max.slice(0, 40), field.step.slice(0, 40)];
    return { Kind: 'picker', ...about, Type: field.type as PickerType, Value, Min, Max, Step };
  }
  const offered = options.slice(0, MAX_OPTIONS);
  const Selected = isMasked(field) ? -1 : offered.findIndex((option) => option.selected);
  return { Kind: 'list', ...about, Options: offered.map(listed), Selected, Omitted: options.length - offered.length };
}

function ask(field: Field): void {
  const options = field instanceof HTMLSelectElement ? optionsOf(field) : [];
  if (options.length === 0 && !isPicker(field)) return;
  askAbout(field, options, questionFor(field, options));
}

/** Catches a popup that was not opened by a press on a select: a calendar's icon, or the page's own `showPicker`. */
export function replaceOpenPopup(): void {
  if (!CSS.supports('selector(:open)')) return;
  const roots = [document, focusedElement()?.getRootNode() as ParentNode | undefined];
  const field = roots.map((root) => root?.querySelector(':is(select,input):open')).find(Boolean);
  if (!field || !(isDropDown(field) || isPicker(field))) return;
  // A popup closes when its field loses its box. An animation does that without an event or a mutation.
  const hiding = field.animate({ display: ['none', 'none'] }, 1000);
  field.getBoundingClientRect();
  hiding.cancel();
  ask(field);
}

export function watchPickers(): void {
  afterPage('mousedown', (event) => {
    const hit = elementAt(event.clientX, event.clientY);
    if (event.defaultPrevented || event.button !== 0 || !isDropDown(hit)) return;
    event.preventDefault();
    hit.focus();
    ask(hit);
  });
  afterPage('keydown', (event) => {
    const field = focusedElement();
    const opensList = event.key === 'F4' || (event.altKey && /^Arrow(Up|Down)$/.test(event.key));
    const hasPopup = isDropDown(field) || (field !== undefined && isPicker(field) && !field.readOnly);
    if (event.defaultPrevented || !hasPopup || !opensList) return;
    event.preventDefault();
    ask(field);
  });
  beforePage('focusout', (event) => event.composedPath()[0] === fieldInQuestion() && closeQuestion());
  afterPresses(replaceOpenPopup);
}
