import type { KeyModifier, RemoteBrowserHumanInput } from '@wheelhouse/base';

type Held = Pick<KeyboardEvent, 'shiftKey' | 'ctrlKey' | 'metaKey' | 'altKey'>;
type KeyPress = Held & Pick<KeyboardEvent, 'key' | 'code' | 'repeat' | 'getModifierState'>;

/** Keys that mean nothing alone, or whose text arrives as an input event. */
const SILENT_KEYS = /^(AltGraph|CapsLock|NumLock|Fn|Compose|Dead|Process|Unidentified|F1[12]|Audio\w+|Media\w+|)$/;
/** Pasting is of the person's own clipboard; zoom and the address bar are their own browser's. */
const LOCAL_SHORTCUTS = /^(Shift\+Insert|(Control|Meta)\+[l0=+-]|(Shift\+)?(Control|Meta)\+[v+])$/;

const press = (Key: string, ...Modifiers: KeyModifier[]) => ({ Kind: 'key', Key, Modifiers }) as const;

const WINDOW_SHORTCUTS: Partial<Record<string, RemoteBrowserHumanInput[]>> = {
  F5: [{ Kind: 'reload' }],
  'Shift+F5': [{ Kind: 'reload' }],
  'Control+F5': [{ Kind: 'reload' }],
  'Shift+Control+r': [{ Kind: 'reload' }],
  'Shift+Meta+r': [{ Kind: 'reload' }],
  'Control+r': [{ Kind: 'reload' }],
  'Meta+r': [{ Kind: 'reload' }],
  'Alt+ArrowLeft': [{ Kind: 'back' }],
  'Alt+ArrowRight': [{ Kind: 'forward' }],
  'Meta+[': [{ Kind: 'back' }],
  'Meta+]': [{ Kind: 'forward' }],
};

/** A page may have a search of its own on these, so it is offered them first. */
const FIND_SHORTCUTS = /^((Control|Meta)\+f|(Shift\+)?((Control|Meta)\+g|F3))$/;

/** How a Mac moves the caret, in the keys that do the same elsewhere. With Shift, each selects. */
const MAC_EDITING: Partial<Record<string, ReturnType<typeof press>[]>> = {
  'Meta+ArrowLeft': [press('Home')],
  'Meta+ArrowRight': [press('End')],
  'Meta+ArrowUp': [press('Home', 'Control')],
  'Meta+ArrowDown': [press('End', 'Control')],
  'Meta+Backspace': [press('Home', 'Shift'), press('Backspace')],
  'Alt+ArrowLeft': [press('ArrowLeft', 'Control')],
  'Alt+ArrowRight': [press('ArrowRight', 'Control')],
  'Alt+Backspace': [press('Backspace', 'Control')],
  'Alt+Delete': [press('Delete', 'Control')],
  'Control+a': [press('Home')],
  'Control+e': [press('End')],
};

export function modifiersOf({ shiftKey, ctrlKey, metaKey, altKey }: Held): KeyModifier[] {
  const down = { Shift: shiftKey, Control: ctrlKey, Meta: metaKey, Alt: altKey };
  return (['Shift', 'Control', 'Meta', 'Alt'] as const).filter((name) => down[name]);
}

/** What to send for a key that goes down, or undefined if it is left to the person's own browser. */
export function inputsForKey(event: KeyPress): RemoteBrowserHumanInput[] | undefined {
  const onMac = /^(Mac|iP)/.test(navigator.platform);
  const { key: Key, code, repeat } = event;
  const isCharacter = Array.from(Key).length === 1;
  if (SILENT_KEYS.test(Key) || !(isCharacter || /^[A-Z]\w+$/.test(Key))) return undefined;
  // AltGr, which Windows also spells Control and Alt, and a Mac's Option have already chosen the character.
  const isOption = event.altKey && !event.metaKey && (onMac ? !event.ctrlKey : event.ctrlKey && !/[a-z\d]/i.test(Key));
  const wasChosen = isCharacter && (isOption || event.getModifierState('AltGraph'));
  const Modifiers = modifiersOf(event).filter((name) => !wasChosen || name === 'Shift');
  // On a layout without Latin letters, a shortcut goes by the key's place.
  const letter = /^\p{L}$/u.test(Key) && !/[a-z]/i.test(Key) ? /^Key(.)$/.exec(code)?.[1] : undefined;
  const spell = (held: KeyModifier[]) => [...held, isCharacter ? (letter ?? Key).toLowerCase() : Key].join('+');
  if (LOCAL_SHORTCUTS.test(spell(Modifiers))) return undefined;
  if (FIND_SHORTCUTS.test(spell(Modifiers)) && !(onMac && event.ctrlKey))
    return [{ Kind: 'find-key', Key: isCharacter ? spell([]) : Key, Modifiers }];

  const editing = onMac ? MAC_EDITING[spell(Modifiers.filter((name) => name !== 'Shift'))] : undefined;
  if (editing) {
    const shift: KeyModifier[] = event.shiftKey ? ['Shift'] : [];
    return editing.flatMap((step): RemoteBrowserHumanInput[] => {
      const stroke = { Key: step.Key, Modifiers: [...new Set([...step.Modifiers, ...shift])] };
      return [
        { Kind: 'key-down', ...stroke },
        { Kind: 'key-up', ...stroke },
      ];
    });
  }
  const stroke = { Key, Code: code || undefined, Modifiers };
  const down = { Kind: 'key-down', ...stroke, Repeat: repeat || undefined } as const;
  // A Mac reports no release for a key that is pressed with Command.
  const neverComesUp = onMac && event.metaKey && !/^(Shift|Control|Meta|Alt)$/.test(Key);
  return WINDOW_SHORTCUTS[spell(Modifiers)] ?? (neverComesUp ? [down, { Kind: 'key-up', ...stroke }] : [down]);
}

/** Reload, Back or Forward, if the key is one of theirs. */
export const windowInputFor = (event: KeyPress): RemoteBrowserHumanInput | undefined =>
  WINDOW_SHORTCUTS[[...modifiersOf(event), event.key.replace(/^R$/, 'r')].join('+')]?.[0];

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
  /** From here, Tab goes on to whatever follows the view. */
  const exit = Object.assign(document.createElement('span'), { className: 'keys' });
  exit.addEventListener('blur', () => exit.removeAttribute('tabindex'));
  /** The keys that are down in the page, by their places. */
  const held = new Map<string | undefined, string>();

  function keyDown(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === HANDLED_ELSEWHERE) return;
    // Tab belongs to the page, so a keyboard needs another way out.
    const leaves = event.key === 'Escape' && event.shiftKey;
    const inputs = leaves ? [] : inputsForKey(event);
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

  function releaseKey(Code: string | undefined, event?: KeyboardEvent): void {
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
  field.addEventListener('keyup', (event) => releaseKey(event.code || undefined, event), options);
  field.addEventListener('blur', () => [...held.keys()].forEach((code) => releaseKey(code)), options);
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
