import { SIGNAL } from '../../protocol.ts';
import { signal } from '../dom/bridge.ts';
import { focusedElement, isWithin, lineageOf } from '../dom/flat-tree.ts';
import { isShown } from '../reading/visibility.ts';
import { TEXT_FIELDS } from '../semantics/roles.ts';
import { changedSinceMark } from '../settling/action-watch.ts';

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

/**
 * Leaves the field and returns to it, as moving on would, so that the page's `change` and `blur` handlers run.
 * Not where that would close suggestions. If `patient`, it says false and does nothing while they may be on their way.
 */
export function commitField(patient = false): boolean {
  const field = focusedElement();
  if (!(field instanceof HTMLElement) || !field.matches(TEXT_FIELDS)) return true;
  if (field.matches('[role=combobox],[aria-autocomplete],[list],[type=search]') || suggests(field)) return true;
  if (patient && signal(SIGNAL.isBusy)) return false;
  signal(SIGNAL.blame);
  field.blur();
  if (focusedElement() === document.body) field.focus({ preventScroll: true });
  return true;
}
