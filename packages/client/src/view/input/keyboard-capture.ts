import type { RemoteBrowserHumanInput } from '@wheelhouse/base';
import { meaningOf, modifiersOf } from './key-meaning.ts';

/** The key code of every key that an input method, or a phone's keyboard, is handling. */
const HANDLED_ELSEWHERE = 229;
/** What a phone's keyboard reports in place of a key. */
const KEY_FOR_EDIT: Partial<Record<string, string>> = {
  deleteContentBackward: 'Backspace',
  deleteContentForward: 'Delete',
  insertLineBreak: 'Enter',
};

/** Turns what is typed, composed or pasted in `field` into input, until `signal` aborts. */
export function captureKeyboard(
  field: HTMLTextAreaElement,
  send: (input: RemoteBrowserHumanInput) => void,
  signal: AbortSignal,
): void {
  const onMac = /^(Mac|iP)/.test(navigator.platform);
  /** From here, Tab goes on to whatever follows the view. */
  const exit = Object.assign(document.createElement('span'), { className: 'keys' });
  exit.addEventListener('blur', () => exit.removeAttribute('tabindex'));
  /** The keys that are down in the page, by their places. */
  const held = new Map<string | undefined, string>();

  function keyDown(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === HANDLED_ELSEWHERE) return;
    // Tab belongs to the page, so a keyboard needs another way out.
    const leaves = event.key === 'Escape' && event.shiftKey;
    const inputs = leaves ? [] : meaningOf(event, onMac);
    if (!inputs) return;
    event.preventDefault();
    // Nor are these keys for the shortcuts of the app around the view.
    event.stopPropagation();
    if (leaves) Object.assign(exit, { tabIndex: 0 }).focus({ preventScroll: true });
    for (const input of inputs) {
      if (input.Kind === 'key-down') held.set(input.Code, input.Key);
      if (input.Kind === 'key-up') held.delete(input.Code);
      send(input);
    }
  }

  function letUp(Code: string | undefined, event?: KeyboardEvent): void {
    const Key = held.get(Code);
    held.delete(Code);
    if (Key) send({ Kind: 'key-up', Key, Code, Modifiers: event && modifiersOf(event) });
  }

  function sendText(Text = field.value): void {
    send({ Kind: Text ? 'text' : 'compose', Text });
    field.value = '';
  }

  function edit(event: InputEvent): void {
    const Key = event.isComposing ? undefined : KEY_FOR_EDIT[event.inputType];
    if (!Key) return;
    event.preventDefault();
    send({ Kind: 'key', Key });
  }

  function paste(event: ClipboardEvent): void {
    event.preventDefault();
    const Text = event.clipboardData?.getData('text/plain');
    if (Text) send({ Kind: 'paste', Text });
  }

  const options = { signal };
  field.value = '';
  field.after(exit);
  signal.addEventListener('abort', () => exit.remove());
  field.addEventListener('keydown', keyDown, options);
  field.addEventListener('keyup', (event) => letUp(event.code || undefined, event), options);
  field.addEventListener('blur', () => [...held.keys()].forEach((code) => letUp(code)), options);
  field.addEventListener('beforeinput', edit, options);
  field.addEventListener('paste', paste, options);
  field.addEventListener('compositionupdate', ({ data }) => send({ Kind: 'compose', Text: data }), options);
  field.addEventListener('compositionend', ({ data }) => sendText(data), options);
  field.addEventListener(
    'input',
    (event) => (event instanceof InputEvent && event.isComposing) || (field.value && sendText()),
    options,
  );
}
