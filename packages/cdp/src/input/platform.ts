// Agents and people write shortcuts for the machine that they know. They are pressed as the browser's platform has them.
import type { KeyModifier } from '@wheelhouse/base';
import { chordOf, keyFor, parseChord, type Chord } from './keys.ts';

export interface Platform {
  /** Chrome runs on a Mac, where the system and not the page's key handling turns shortcuts into editing. */
  isMac: boolean;
  /** Pages are told that it does, so their own shortcuts take Command. */
  seemsMac: boolean;
}

export const namesApple = (userAgent: string) => /Macintosh|Mac OS X|iPhone|iPad/.test(userAgent);

/** `userAgent` is the one that the session gives the browser in place of its own. */
export const platformOf = (isMac: boolean, userAgent?: string): Platform => ({
  isMac,
  seemsMac: userAgent ? namesApple(userAgent) : isMac,
});

/** Where a Mac has other keys than Command in the place of Control. */
const MAC_CHORDS: Record<string, string | undefined> = {
  'Control+Home': 'Meta+ArrowUp',
  'Control+End': 'Meta+ArrowDown',
  'Control+ArrowLeft': 'Alt+ArrowLeft',
  'Control+ArrowRight': 'Alt+ArrowRight',
  'Control+Backspace': 'Alt+Backspace',
  'Control+Delete': 'Alt+Delete',
  'Control+y': 'Meta+Shift+z',
  'Control+Tab': 'Control+Tab',
  'Control+ ': 'Control+Space',
  // It interrupts a terminal's program, and anywhere else its command still copies.
  'Control+c': 'Control+c',
};

const MAC_COMMANDS: Record<string, string | undefined> = {
  'Meta+a': 'selectAll',
  'Meta+c': 'copy',
  'Control+c': 'copy',
  'Meta+v': 'paste',
  'Meta+x': 'cut',
  'Meta+z': 'undo',
  'Meta+y': 'redo',
  'Meta+b': 'toggleBold',
  'Meta+i': 'toggleItalic',
  'Meta+u': 'toggleUnderline',
  'Meta+ArrowUp': 'moveToBeginningOfDocument',
  'Meta+ArrowDown': 'moveToEndOfDocument',
  'Meta+ArrowLeft': 'moveToLeftEndOfLine',
  'Meta+ArrowRight': 'moveToRightEndOfLine',
  'Meta+Backspace': 'deleteToBeginningOfLine',
  'Alt+ArrowLeft': 'moveWordLeft',
  'Alt+ArrowRight': 'moveWordRight',
  'Alt+Backspace': 'deleteWordBackward',
  'Alt+Delete': 'deleteWordForward',
};
const WITH_SHIFT: Record<string, string | undefined> = { undo: 'redo', paste: 'pasteAndMatchStyle' };

/** Without Shift. A letter of any layout goes by its key's number. */
function spelling({ key: { key, keyCode = 0 }, modifiers }: Chord): string {
  const name = keyCode >= 65 && keyCode <= 90 ? String.fromCharCode(keyCode).toLowerCase() : key;
  return [...modifiers.filter((held) => held !== 'Shift'), name].join('+');
}

function replacing({ key, modifiers }: Chord, from: KeyModifier, to: KeyModifier): Chord {
  return {
    key: key.key === from ? keyFor(to) : key,
    modifiers: [...new Set(modifiers.map((name) => (name === from ? to : name)))],
  };
}

function onMac(chord: Chord): Chord {
  const written = MAC_CHORDS[spelling(chord)];
  if (!written) return chord.modifiers.includes('Meta') ? chord : replacing(chord, 'Control', 'Meta');
  const { key, modifiers } = parseChord(written);
  return chordOf(key.key, [...modifiers, ...chord.modifiers.filter((name) => name === 'Shift')]);
}

/** The keys that do on this platform what the chord does on either. */
export function chordOn({ seemsMac }: Platform, chord: Chord): Chord {
  if (chord.isLiteral) return chord;
  return seemsMac ? onMac(chord) : replacing(chord, 'Meta', 'Control');
}

/** The editing that the system would ask for, where Chrome does not do it for these keys by itself. */
export function commandOn({ isMac, seemsMac }: Platform, pressed: Chord): string | undefined {
  if ((!isMac && !seemsMac) || pressed.isLiteral) return undefined;
  const asOnMac = onMac(pressed);
  const command = MAC_COMMANDS[spelling(asOnMac)];
  if (!command || !asOnMac.modifiers.includes('Shift')) return command;
  return command.startsWith('move') ? `${command}AndModifySelection` : WITH_SHIFT[command];
}

/** Chrome itself opens a link in a new tab, by its system's key. On a Mac, Control would open the context menu. */
export function pointerModifiersOn({ isMac, seemsMac }: Platform, modifiers: KeyModifier[]): KeyModifier[] {
  const shortcut: KeyModifier[] = isMac ? ['Meta'] : seemsMac ? ['Control', 'Meta'] : ['Control'];
  return modifiers.flatMap((name) => (name === 'Control' || name === 'Meta' ? shortcut : name));
}
