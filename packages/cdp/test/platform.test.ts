import { expect, it } from 'vitest';
import { chordName, parseChord } from '../src/input/keys.ts';
import { chordOn, commandOn, platformOf, pointerModifiersOn } from '../src/input/platform.ts';

const [MAC, LINUX] = ['(Macintosh; Intel Mac OS X 10_15_7)', '(X11; Linux x86_64)'];

it.each([
  [MAC, undefined, 'Control+A', 'Meta+a', 'selectAll'],
  [MAC, undefined, 'Control+Y', 'Meta+Shift+Z', 'redo'],
  [MAC, undefined, 'Control+Shift+ArrowLeft', 'Alt+Shift+ArrowLeft', 'moveWordLeftAndModifySelection'],
  [MAC, undefined, 'Control+C', 'Control+c', 'copy'],
  [MAC, LINUX, 'cmd+a', 'Control+a', 'selectAll'],
  [LINUX, MAC, 'Control+End', 'Meta+ArrowDown', 'moveToEndOfDocument'],
  [LINUX, undefined, 'cmd+a', 'Control+a', undefined],
])('on %s that says %s, presses %s as %s', (own, given, written, pressed, command) => {
  const platform = platformOf(own === MAC, given);
  const chord = chordOn(platform, parseChord(written));
  expect([chordName(chord), commandOn(platform, chord)]).toEqual([pressed, command]);
});

it('never clicks with Control on a Mac, where that opens the context menu', () => {
  expect(pointerModifiersOn(platformOf(true, LINUX), ['Control', 'Shift'])).toEqual(['Meta', 'Shift']);
  expect(pointerModifiersOn(platformOf(false), ['Meta'])).toEqual(['Control']);
});
