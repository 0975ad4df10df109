// The one field whose popup the person is being shown, and what their answer does to it.
import type { FieldQuestion, Rectangle } from '@wheelhouse/base';
import { dispatchChange, report } from '../dom/bridge.ts';
import { nextMoment } from '../dom/moment.ts';
import { rectangleOf } from '../dom/visibility.ts';
import { maskText } from '../masking/text.ts';
import { MAX_REPLACED_LISTS } from '../protocol.ts';
import { clip, describe, tidy } from '../semantics/names.ts';
import { noteEdit } from '../typing/typing.ts';
import { reportValue } from './steps.ts';

const MAX_LABEL_LENGTH = 200;

export type Field = HTMLSelectElement | HTMLInputElement;

/** Suggestions change with each key, so an answer may be to a list that has just been replaced. */
let asking:
  { field: Field; lists: { serial: number; options: HTMLOptionElement[] }[]; onClosed?: () => void } | undefined;
/** While a question is open, this is its serial. */
let lastSerial = 0;

export const labelFrom = (text: string): string => clip(tidy(maskText(text)), MAX_LABEL_LENGTH);
export const fieldInQuestion = (): Field | undefined => asking?.field;

export const aboutField = (field: Field): { Label: string; Box: Rectangle } => ({
  Label: describe(field).name,
  Box: rectangleOf(field),
});

/** `onClosed` is for when it is answered or dismissed, and not for when another question takes its place. */
export function askAbout(field: Field, options: HTMLOptionElement[], question: FieldQuestion, onClosed?: () => void) {
  const serial = ++lastSerial;
  const replaced = asking?.field === field ? asking.lists.slice(-MAX_REPLACED_LISTS) : [];
  asking = { field, lists: [...replaced, { serial, options }], onClosed };
  report({ kind: 'question', serial, question });
}

export function forgetQuestion(serial: number): void {
  if (!asking || serial !== lastSerial) return;
  asking.onClosed?.();
  asking = undefined;
}

export function closeQuestion(): void {
  if (!asking) return;
  report({ kind: 'question', serial: lastSerial });
  forgetQuestion(lastSerial);
}

/** Chrome still owes the page a change event for what was typed, which would tell it of the choice a second time. */
function skipRepeatedChange(field: Field): void {
  const { value } = field;
  const over = new AbortController();
  const options = { capture: true, signal: over.signal };
  const skip = (event: Event) => {
    if (event.target !== field) return;
    over.abort();
    if (event.isTrusted && field.value === value) event.stopImmediatePropagation();
  };
  const root = field.getRootNode();
  (root === document ? window : root).addEventListener('change', skip, options);
  field.addEventListener('blur', () => over.abort(), options);
}

/** `choice` is an option, or a picker's value. */
export function choose(field: Field, choice: HTMLOptionElement | string): void {
  const held = () => (field instanceof HTMLSelectElement ? field.selectedIndex : field.value);
  const before = held();
  const isSuggestion = field instanceof HTMLInputElement && typeof choice !== 'string';
  if (typeof choice === 'string') field.value = choice;
  else if (isSuggestion) field.value = choice.value;
  else choice.selected = true;
  // A suggestion commits what was typed, even if that spells it out already.
  if (before === held() && !isSuggestion) return;
  nextMoment();
  noteEdit(field);
  reportValue(field);
  report({ kind: 'edited' });
  dispatchChange(field);
  if (isSuggestion) skipRepeatedChange(field);
}

/** `choice` is the index of an option, or a picker's value. Says whether the field was still there to take it. */
export function answer(serial: number, choice: number | string): boolean {
  const list = asking?.lists.find((each) => each.serial === serial);
  if (!asking || !list) return false;
  const { field } = asking;
  const chosen = typeof choice === 'number' ? list.options[choice] : choice;
  closeQuestion();
  if (!field.isConnected || chosen === undefined) return false;
  // A suggestion is only text, which holds though the page has refilled its list.
  if (field instanceof HTMLSelectElement && typeof chosen !== 'string' && !chosen.isConnected) return false;
  choose(field, chosen);
  return true;
}
