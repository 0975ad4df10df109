// Tells the page that a field is finished, unless that would close its suggestions.
import { signal } from '../dom/bridge.ts';
import { elementOf, focusedElement, isWithin, lineageOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import { SIGNAL } from '../protocol.ts';
import { TEXT_FIELDS } from '../semantics/roles.ts';
import { isMasked } from '../semantics/sensitive.ts';
import { changedSinceMark } from '../settling/settle.ts';
import { fieldOf, readField } from './fill.ts';
import { isSearchBox, suggestionsOf } from './suggestions.ts';

/** Whether the text made the page offer something. A calendar that opened with the focus does not count. */
function suggests(field: Element): boolean {
  return changedSinceMark().some(
    (element) =>
      !isWithin(field, element) &&
      isShown(element) &&
      (element.matches('li,[role=option]') ||
        element.querySelector('li,a,button,[role=option],[role=listbox]') !== null ||
        (getComputedStyle(element).cursor === 'pointer' && !element.matches('button,input')) ||
        lineageOf(element)
          .slice(0, 3)
          .some((at) => !isWithin(field, at) && getComputedStyle(at).position === 'absolute')),
  );
}

/** Its markup says that suggestions may come. */
const MAY_SUGGEST =
  '[aria-autocomplete],:is([class*=autocomplete i],[class*=typeahead i],[class*=suggest i],[class*=tt-input]),:is([class*=autocomplete i],[class*=typeahead i]) > *,[autocomplete=off]';

/**
 * Leaves the field and returns to it, as moving on would, so that the page's `change` and `blur` handlers run.
 * Not where that would close suggestions. `offers` means that one of them may be chosen.
 */
export function commitField(id?: number): 'done' | 'offers' {
  const [field, target] = [focusedElement(), id === undefined ? undefined : elementOf(id)];
  if (!(field instanceof HTMLElement) || !field.matches(TEXT_FIELDS)) return 'done';
  if (field.matches('[role=combobox],[aria-autocomplete],[list],[type=search]') || suggests(field)) {
    const takesOne =
      target &&
      fieldOf(target) === field &&
      field instanceof HTMLInputElement &&
      field.value !== '' &&
      !isMasked(field);
    return takesOne && !isSearchBox(field) && suggestionsOf(field).length > 0 ? 'offers' : 'done';
  }
  signal(SIGNAL.attribute);
  field.blur();
  if (focusedElement() === document.body) field.focus({ preventScroll: true });
  return 'done';
}

/** Commits a field that holds exactly this text. `busy` means that suggestions may be on their way, or have come. */
export function commitIfHolds(id: number, text: string, isLast: boolean): 'done' | 'busy' | 'differs' {
  if (readField(id)?.value !== text) return 'differs';
  const field = focusedElement();
  const mayWait = (isLast || field?.matches(MAY_SUGGEST)) && !field?.matches('[type=search],[role=combobox],[list]');
  if (mayWait && signal(SIGNAL.isBusy)) return 'busy';
  return commitField(id) === 'done' ? 'done' : 'busy';
}
