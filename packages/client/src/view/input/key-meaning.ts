import type { KeyModifier, RemoteBrowserHumanInput } from '@wheelhouse/base';

type Held = Pick<KeyboardEvent, 'shiftKey' | 'ctrlKey' | 'metaKey' | 'altKey'>;
export type KeyPress = Held & Pick<KeyboardEvent, 'key' | 'code' | 'repeat' | 'getModifierState'>;

/** Keys that mean nothing alone, or whose text arrives as an input event. */
const SILENT_KEYS = /^(AltGraph|CapsLock|NumLock|Fn|Compose|Dead|Process|Unidentified|F1[12]|Audio\w+|Media\w+|)$/;
/** Pasting is of the person's own clipboard; zoom and the address bar are their own browser's. */
const LOCAL_SHORTCUTS = /^(Shift\+Insert|(Control|Meta)\+[l0=+-]|(Shift\+)?(Control|Meta)\+[v+])$/;

const press = (Key: string, ...Modifiers: KeyModifier[]) => ({ Kind: 'key', Key, Modifiers }) as const;

const WINDOW_SHORTCUTS: Partial<Record<string, RemoteBrowserHumanInput[]>> = {
  F5: [{ Kind: 'reload' }],
  'Control+r': [{ Kind: 'reload' }],
  'Meta+r': [{ Kind: 'reload' }],
  'Alt+ArrowLeft': [{ Kind: 'back' }],
  'Alt+ArrowRight': [{ Kind: 'forward' }],
  'Meta+[': [{ Kind: 'back' }],
  'Meta+]': [{ Kind: 'forward' }],
};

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
export function meaningOf(event: KeyPress, onMac: boolean): RemoteBrowserHumanInput[] | undefined {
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
