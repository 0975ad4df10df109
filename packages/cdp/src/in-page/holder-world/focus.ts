import { elementAt, focusedElement, isWithin } from '../isolated-world/dom/flat-tree.ts';
import { idOf } from '../isolated-world/dom/node-ids.ts';
import { isSecret } from '../isolated-world/semantics/states.ts';
import { afterPresses, beforePage, report, tell } from './listening.ts';

const MODES: Partial<Record<string, string>> = {
  text: 'text',
  password: 'text',
  search: 'search',
  email: 'email',
  tel: 'tel',
  url: 'url',
  number: 'decimal',
};

const examined = new WeakSet<Element>();

function inputModeOf(element: Element | undefined): string {
  if (!(element instanceof HTMLElement) || !element.matches(':read-write')) return 'none';
  const usual = element instanceof HTMLInputElement ? MODES[element.type] : 'text';
  return usual ? element.inputMode || usual : 'none';
}

/** Says what kind of keyboard the focus needs, unless it is in another frame. */
export function reportFocus(): void {
  const element = focusedElement();
  const isNowhere = !element || element === document.body;
  if (element?.matches('iframe,frame') || (window !== top && !document.hasFocus())) return;
  if (element) isSecret(element);
  // What cannot take the focus by itself has it on behalf of something hidden inside.
  if (!isNowhere && !element.matches('a,button,input,select,textarea,:read-write') && !examined.has(element)) {
    examined.add(element);
    report({ kind: 'host', id: idOf(element) });
  }
  tell({ Kind: 'focus', InputMode: inputModeOf(element) });
}

function watchForTapsOnFields(): void {
  let before: Element | undefined;
  beforePage('mousedown', () => (before = focusedElement()));
  beforePage('click', ({ clientX, clientY }) => {
    const hit = elementAt(clientX, clientY);
    setTimeout(() => {
      const field = focusedElement();
      if (field && inputModeOf(field) !== 'none' && (field !== before || (hit && isWithin(hit, field))))
        tell({ Kind: 'keyboard' });
    });
  });
}

export function watchFocus(): void {
  beforePage('focusin', reportFocus);
  afterPresses(reportFocus);
  watchForTapsOnFields();
  if (window === top || focusedElement() !== document.body) reportFocus();
}
