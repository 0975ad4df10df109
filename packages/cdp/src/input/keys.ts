import { ActionError, hint, looseName, quoteEcho, say, toolFor, type KeyModifier } from '@wheelhouse/base';
import { _keyDefinitions, type KeyDefinition } from 'puppeteer-core/internal/common/USKeyboardLayout.js';

export interface Chord {
  key: KeyDefinition & { key: string };
  modifiers: KeyModifier[];
  /** Pressed as it is, whatever the browser's platform. */
  isLiteral?: boolean;
}

const layout = new Map<string, KeyDefinition>(Object.entries(_keyDefinitions));
export const NUMBER_PAD = 3;
const ALIASES = {
  Enter: ['return'],
  Escape: ['esc'],
  Delete: ['del'],
  Insert: ['ins'],
  Space: ['spacebar'],
  ArrowUp: ['up', 'uparrow'],
  ArrowDown: ['down', 'downarrow'],
  ArrowLeft: ['left', 'leftarrow'],
  ArrowRight: ['right', 'rightarrow'],
  PageUp: ['pgup'],
  PageDown: ['pgdn', 'pgdown'],
  Control: ['ctrl', 'ctl', 'controlormeta', 'mod'],
  Meta: ['cmd', 'command', 'super', 'win', 'windows'],
  Alt: ['option', 'opt'],
  '+': ['plus'],
};
const namedKeys = new Map([
  ...[...layout.keys()].filter((name) => name.length > 1).map((name) => [looseName(name), name] as const),
  ...Object.entries(ALIASES).flatMap(([name, aliases]) => aliases.map((alias) => [alias, name] as const)),
]);
export const keyNamed = (written: string): string | undefined => namedKeys.get(looseName(written));

const MODIFIER_BITS: Record<KeyModifier, number> = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };
export const isModifier = (name: string | undefined): name is KeyModifier =>
  name !== undefined && Object.hasOwn(MODIFIER_BITS, name);

export const modifierBits = (modifiers: readonly KeyModifier[] = []): number =>
  modifiers.reduce((bits, name) => bits | MODIFIER_BITS[name], 0);

/** The key that types a character of any script, or the key with a name in any letter case. */
export function keyFor(written: string): Chord['key'] {
  const isCharacter = Array.from(written).length === 1;
  const name = written === '\t' ? 'Tab' : isCharacter ? written : keyNamed(written);
  if (name === undefined) {
    throw new ActionError(
      'bad-input',
      say`Unknown key ${quoteEcho(written, 40)}. Use one character or a name such as Enter, Tab, Escape or ArrowDown${hint`; for text, use ${toolFor('type')}`}.`,
    );
  }
  // The layout gives some symbols their key on the number pad, where pages do not expect them.
  const definition = layout.get(name === '-' ? 'Minus' : name === '/' ? 'Slash' : name) ?? {};
  const key = definition.key ?? name;
  return { ...definition, key, text: definition.text ?? (Array.from(key).length === 1 ? key : undefined) };
}

/**
 * A key as a person's own keyboard reports it. Shortcuts go by the number of the Latin letter, or else of the key's
 * place, so that Control and Z undoes on a German layout and Control and Я on a Russian one.
 */
export function physicalKey(name: string, code: string | undefined): Chord['key'] {
  const isUnlisted = /^[A-Z][A-Za-z\d]+$/.test(name) && code !== undefined && !namedKeys.has(looseName(name));
  const named = isUnlisted ? { key: name } : keyFor(name);
  const place = layout.get(code ?? '');
  if (!place) return { ...named, code: code ?? named.code };
  const goesByName = /^[a-z]$/i.test(name) || (name.length > 1 && named.keyCode !== undefined);
  const onPad = place.location === NUMBER_PAD && named.text !== undefined;
  const keyCode = goesByName ? named.keyCode : ((onPad ? place.shiftKeyCode : undefined) ?? place.keyCode);
  return { ...named, code, keyCode, location: place.location };
}

export function chordOf(key: string, modifiers: readonly KeyModifier[] = []): Chord {
  const shifted = modifiers.includes('Shift');
  const isShortcut = modifiers.some((name) => name !== 'Shift');
  const cased = !/^[a-z]$/i.test(key) ? key : shifted ? key.toUpperCase() : isShortcut ? key.toLowerCase() : key;
  return { key: keyFor(cased), modifiers: [...new Set(modifiers)] };
}

/** Reads `Enter`, `ctrl+a`, `Cmd-Shift-Z` or `Control++`. */
export function parseChord(written: string): Chord {
  let rest = written.trim() || written.charAt(0);
  const modifiers: KeyModifier[] = [];
  for (let match; (match = /^([a-z]+)\s*[+\- ]\s*(?=\S)/i.exec(rest)); rest = rest.slice(match[0].length)) {
    const name = keyNamed(match[1] ?? '');
    if (!isModifier(name)) break;
    modifiers.push(name);
  }
  return chordOf(rest, modifiers);
}

export const chordName = ({ key, modifiers }: Chord): string =>
  [...modifiers, key.key === ' ' ? 'Space' : key.key].join('+');
