import { signal } from '../dom/bridge.ts';
import { focusedElement, isWithin, lineageOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import { maskText } from '../masking/text.ts';
import { SIGNAL, type Focus } from '../protocol.ts';
import { codeEditorAround, codeEditorOf } from '../semantics/code-editors.ts';
import { describe } from '../semantics/names.ts';
import { TEXT_FIELDS, takesText } from '../semantics/roles.ts';
import { isMasked } from '../semantics/sensitive.ts';
import { valueOf } from '../semantics/states.ts';
import { changedSinceMark } from '../settling/settle.ts';

/** The focused element, if the focus is in this document and not in a frame inside it. */
export function focus(): Focus | undefined {
  const focused = focusedElement();
  const element = focused && (codeEditorAround(focused) ?? focused);
  if (!element || element.matches('iframe,frame') || (window !== top && !document.hasFocus())) return undefined;
  const typed = takesText(element);
  if (!typed && element === document.body) return undefined;
  const value = typed ? valueOf(element) : '';
  return {
    ...describe(element),
    takesText:
      typed || element.matches('select,canvas,[role=application],[role=combobox],[role=listbox],[role=spinbutton]'),
    handlesKeysItself:
      !typed || element !== focused || element.clientWidth < 20 || getComputedStyle(element).opacity === '0',
    readOnly: element.hasAttribute('readonly'),
    value: isMasked(element) || !typed || maskText(value) !== value ? undefined : value.slice(-2000),
    length: value.length,
  };
}

export const hasFocus = (field: Element): boolean =>
  isWithin(focusedElement() ?? document, field) && document.hasFocus();

/** Focuses a field with all that it holds selected, or with the caret at the end. */
export function focusField(element: Element, caret: 'all' | 'end'): boolean {
  if (!(element instanceof HTMLElement)) return false;
  signal(SIGNAL.blame);
  const codeEditor = codeEditorOf(element);
  (codeEditor?.input ?? element).focus();
  // Its selection is its own, and follows only keys.
  if (codeEditor) return hasFocus(element);
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
  else getSelection()?.selectAllChildren(element);
  if (caret === 'end') getSelection()?.modify('move', 'forward', 'documentboundary');
  return isWithin(focusedElement() ?? document, element);
}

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
