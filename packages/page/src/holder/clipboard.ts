import { dispatchPaste } from '../dom/bridge.ts';
import { focusedElement } from '../dom/tree.ts';
import { showsDots } from '../masking/fields.ts';
import { maskedSelection } from '../masking/text.ts';
import { SIGNAL } from '../protocol.ts';
import { isPassword } from '../semantics/sensitive.ts';
import { expectEdit } from '../typing/typing.ts';
import { afterPage, tell, turn } from './listening.ts';
import { reportValue } from './steps.ts';

const MAX_COPY_LENGTH = 1_000_000;

export function selectedText(): string {
  const focused = focusedElement();
  const isDotted = focused && (isPassword(focused) || showsDots(focused));
  return isDotted ? '' : (maskedSelection() ?? getSelection()?.toString() ?? '');
}

function copied(text: unknown): void {
  // As in any browser, a page gets at the clipboard only in answer to a press.
  if (typeof text === 'string' && text && navigator.userActivation.isActive)
    tell({ Kind: 'clipboard', Text: text.slice(0, MAX_COPY_LENGTH) });
}

/** Offers the text to the page's own paste handlers. Says whether they have dealt with it. */
export function offerPaste(text: string): boolean {
  const field = focusedElement() ?? document.documentElement;
  expectEdit(field);
  if (!dispatchPaste(field, text)) return false;
  if (field.matches(':read-write')) setTimeout(() => reportValue(field));
  return true;
}

/** Needs a user gesture. Copying nothing is the one way to do it that works on any page and asks no permission. */
export function emptyClipboard(): void {
  const copyNothing = (event: ClipboardEvent) => {
    event.stopImmediatePropagation();
    event.preventDefault();
    event.clipboardData?.setData('text/plain', '');
  };
  addEventListener('copy', copyNothing, true);
  document.execCommand('copy');
  removeEventListener('copy', copyNothing, true);
}

export function watchClipboard(): void {
  for (const type of ['copy', 'cut'] as const)
    afterPage(type, (event) =>
      copied(event.defaultPrevented ? event.clipboardData?.getData('text/plain') : selectedText()),
    );
  addEventListener(SIGNAL.copied, (event) => copied((event as CustomEvent<unknown>).detail), { signal: turn.signal });
}
