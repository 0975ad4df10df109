// Reads and moves the keyboard's focus.
import { signal } from '../dom/bridge.ts';
import { focusedElement, isWithin } from '../dom/tree.ts';
import { maskText } from '../masking/text.ts';
import { SIGNAL, type Focus } from '../protocol.ts';
import { describe } from '../semantics/names.ts';
import { codeEditorAround, codeEditorOf, takesText } from '../semantics/roles.ts';
import { isMasked } from '../semantics/sensitive.ts';
import { valueOf } from '../semantics/states.ts';

/** The focused element, if the focus is in this document and not in a frame inside it. */
export function focus(): Focus | undefined {
  const focused = focusedElement();
  const element = focused && (codeEditorAround(focused) ?? focused);
  if (!element || element.matches('iframe,frame,embed,object') || (window !== top && !document.hasFocus()))
    return undefined;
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
    isTerminal: element.closest('.xterm,.terminal') !== null || undefined,
    value: isMasked(element) || !typed || maskText(value) !== value ? undefined : value.slice(-2000),
    length: value.length,
  };
}

export const hasFocus = (field: Element): boolean =>
  isWithin(focusedElement() ?? document, field) && document.hasFocus();

/** Focuses a field with all that it holds selected, or with the caret at the end. */
export function focusField(element: Element, caret: 'all' | 'end'): boolean {
  if (!(element instanceof HTMLElement)) return false;
  signal(SIGNAL.attribute);
  const codeEditor = codeEditorOf(element);
  (codeEditor?.input ?? element).focus();
  // A code editor keeps its own selection, which only key presses change.
  if (codeEditor) return hasFocus(element);
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
  else getSelection()?.selectAllChildren(element);
  if (caret === 'end') getSelection()?.modify('move', 'forward', 'documentboundary');
  return isWithin(focusedElement() ?? document, element);
}
