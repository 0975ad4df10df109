// The browser draws these popups outside the page, where no picture shows them, so each becomes a question instead.
import type { FieldQuestion, ListOption, PickerType } from '@wheelhouse/base';
import { dispatchChange, report } from '../dom/bridge.ts';
import { nextMoment } from '../dom/moment.ts';
import { elementAt, focusedElement } from '../dom/tree.ts';
import { rectangleOf } from '../dom/visibility.ts';
import { maskText } from '../masking/text.ts';
import { clip, describe, tidy } from '../semantics/names.ts';
import { isMasked } from '../semantics/sensitive.ts';
import { noteEdit } from '../typing/typing.ts';
import { afterPage, afterPresses, beforePage, mayBeSensitive, reportValue } from './steps.ts';

const MAX_OPTIONS = 5000;
const MAX_LABEL_LENGTH = 200;
const PICKER_TYPES = new Set<string>(['date', 'time', 'datetime-local', 'month', 'week', 'color']);

type Field = HTMLSelectElement | HTMLInputElement;

let asking: { field: Field; options: HTMLOptionElement[] } | undefined;

function isDropDown(element: Element | undefined): element is HTMLSelectElement {
  if (!(element instanceof HTMLSelectElement) || element.multiple || element.size > 1) return false;
  const drawnInPage = getComputedStyle(element, '::picker(select)').appearance === 'base-select';
  return !drawnInPage && !element.matches(':disabled');
}

const isPicker = (element: Element): element is HTMLInputElement =>
  element instanceof HTMLInputElement && PICKER_TYPES.has(element.type);

function optionsOf(field: Field): HTMLOptionElement[] {
  if (field instanceof HTMLSelectElement)
    return [...field.options].filter((option) => !option.hidden && getComputedStyle(option).display !== 'none');
  const typed = field.value.toLowerCase();
  return [...(field.list?.options ?? [])].filter(({ value, label }) =>
    `${value} ${label}`.toLowerCase().includes(typed),
  );
}

function listed(option: HTMLOptionElement): ListOption {
  const group = option.closest('optgroup');
  return {
    Label: clip(tidy(maskText(option.label || option.value)), MAX_LABEL_LENGTH),
    Group: group ? clip(tidy(group.label), MAX_LABEL_LENGTH) : undefined,
    Disabled: option.matches(':disabled') || undefined,
  };
}

function questionFor(field: Field, options: HTMLOptionElement[]): FieldQuestion {
  const about = { Label: describe(field).name, Box: rectangleOf(field) };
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
  const options = optionsOf(field);
  if (options.length === 0 && !isPicker(field)) return;
  asking = { field, options };
  report({ kind: 'question', question: questionFor(field, options) });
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

/** `choice` is the index of an option, or a picker's value. Says whether the field was still there to take it. */
export function answer(choice: number | string): boolean {
  const { field, options = [] } = asking ?? {};
  const option = typeof choice === 'number' ? options[choice] : undefined;
  asking = undefined;
  if (!field?.isConnected || option?.isConnected === false) return false;
  const before = field instanceof HTMLSelectElement ? field.selectedIndex : field.value;
  if (field instanceof HTMLInputElement) field.value = option?.value ?? String(choice);
  else if (option) option.selected = true;
  if (before === (field instanceof HTMLSelectElement ? field.selectedIndex : field.value)) return true;
  nextMoment();
  noteEdit(field);
  reportValue(field);
  report({ kind: 'edited' });
  dispatchChange(field);
  return true;
}

export function watchPickers(): void {
  afterPage('mousedown', (event) => {
    const hit = elementAt(event.clientX, event.clientY);
    if (event.defaultPrevented || event.button !== 0) return;
    if (isDropDown(hit)) {
      event.preventDefault();
      hit.focus();
      ask(hit);
    } else if (hit instanceof HTMLInputElement && hit.list && hit === focusedElement() && !isPicker(hit)) ask(hit);
  });
  afterPage('keydown', (event) => {
    const field = focusedElement();
    const opensList = event.key === 'F4' || (event.altKey && /^Arrow(Up|Down)$/.test(event.key));
    const hasPopup = isDropDown(field) || (field !== undefined && isPicker(field) && !field.readOnly);
    const suggests = field instanceof HTMLInputElement && field.type === 'text' && field.list;
    if (event.defaultPrevented || !((hasPopup && opensList) || (suggests && event.key === 'ArrowDown'))) return;
    event.preventDefault();
    ask(field);
  });
  beforePage('focusout', (event) => event.composedPath()[0] === asking?.field && report({ kind: 'question' }));
  afterPresses(replaceOpenPopup);
}
