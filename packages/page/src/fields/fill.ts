import type { Message } from '@wheelhouse/base';
import { dispatchPaste, signal } from '../dom/bridge.ts';
import {
  elementOf,
  elementsInside,
  focusedElement,
  idOf,
  lineageOf,
  nodesInside,
  parentOf,
  shadowRootOf,
} from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import { maskText } from '../masking/text.ts';
import { SIGNAL, type FieldValue, type FillPlan } from '../protocol.ts';
import { editorTextOf, modelTextOf } from '../semantics/editors.ts';
import { describe, loosely, tidy } from '../semantics/names.ts';
import {
  TEXT_FIELDS,
  TOGGLE_ROLES,
  codeBoxesAround,
  codeEditorAround,
  codeEditorOf,
  isEditor,
  roleOf,
  takesText,
} from '../semantics/roles.ts';
import { isMasked, isPassword } from '../semantics/sensitive.ts';
import { isChecked, optionNames, valueOf } from '../semantics/states.ts';
import { affectedElements } from '../settling/effects.ts';
import { markChanges, watch } from '../settling/settle.ts';
import { announce } from './announce.ts';
import { beginPicking } from './date-pickers.ts';
import { daysIn, isoDate, isoTime, languagesAt, numbersIn, showsDays } from './dates.ts';
import { choicesOf, selectBehind } from './drawn-lists.ts';
import { focusField } from './focus.ts';
import { drawnNow, noteField } from './redrawn.ts';
import { isSearchBox, noteSurroundings, textsBeside } from './suggestions.ts';

const RADIOS = 'input[type=radio],[role=radio]';

const refuse = (reason: Message, mayChange?: boolean): FillPlan => ({ method: 'refuse', reason, mayChange });
const quoted = (names: string[]) => names.map((name) => JSON.stringify(name)).join(', ');

/** A label or a wrapper stands for the one field that it holds. */
export function fieldOf(element: Element): Element {
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  const codeEditor = codeEditorAround(element) ?? elementsInside(element, 20).find(codeEditorOf);
  if (codeEditor) return codeEditor;
  if (element.matches('input,select,textarea') || TOGGLE_ROLES.has(roleOf(element))) return element;
  const editor = lineageOf(element).find(isEditor);
  const inside = [
    ...(shadowRootOf(element) ?? element).querySelectorAll(
      `${TEXT_FIELDS},select,[contenteditable=true],input[type=checkbox]`,
    ),
  ].filter((inner) => isShown(inner) && !(inner.matches('select') && getComputedStyle(inner).pointerEvents === 'none'));
  return (
    editor ??
    (inside[0] && (inside.length === 1 || codeBoxesFrom(inside[0]).length === inside.length) ? inside[0] : element)
  );
}

function codeBoxesFrom(input: Element): Element[] {
  const boxes: Element[] = codeBoxesAround(input);
  return boxes.slice(boxes.indexOf(input));
}

/** The one choice that the text names: exactly, then loosely, then by its value, then by a part of it. */
function choose<Choice>(
  choices: Choice[],
  wanted: string,
  labelOf: (choice: Choice) => string,
  codeOf: (choice: Choice) => string,
): Choice | undefined {
  const loose = loosely(wanted);
  const partial = choices.filter(
    (choice) => loose !== '' && loosely(maskText(labelOf(choice))).includes(loose) && !/^\d+$/.test(loose),
  );
  return (
    choices.find((choice) => tidy(labelOf(choice)) === tidy(wanted)) ??
    choices.find((choice) => loosely(labelOf(choice)) === loose) ??
    choices.find((choice) => codeOf(choice).toLowerCase() === wanted.trim().toLowerCase()) ??
    (partial.length === 1 ? partial[0] : undefined)
  );
}

function fillSelect(select: HTMLSelectElement, value: string | string[]): FillPlan {
  const offered = [...select.options].filter((option) => !option.matches(':disabled'));
  const find = (wanted: string) =>
    choose(
      offered,
      wanted,
      (option) => option.label,
      (option) => option.value,
    );
  const names = Array.isArray(value)
    ? value
    : select.multiple && !find(value)
      ? value.split(',').filter(tidy)
      : [value];
  if (names.length > 1 && !select.multiple) return refuse('takes one option, not several');
  const missing = names.find((name) => !find(name));
  if (missing !== undefined)
    return refuse(
      `has no single option ${JSON.stringify(missing)}. It offers ${quoted(optionNames(select, 40))}`,
      true,
    );
  const chosen = names.map(find);
  select.focus();
  for (const option of select.options) option.selected = chosen.includes(option);
  const expected = valueOf(select);
  announce(select);
  return { method: 'done', expected };
}

const radiosIn = (group: Element) => elementsInside(group, 5000).filter((inner) => inner.matches(RADIOS));

function fillRadio(element: Element, value: string): FillPlan {
  const root = element.getRootNode() as Document | ShadowRoot;
  const group =
    element instanceof HTMLInputElement && element.name
      ? [...root.querySelectorAll<HTMLInputElement>('input[type=radio]')].filter(
          (radio) => radio.name === element.name && radio.form === element.form,
        )
      : radiosIn(lineageOf(element).find((outer) => outer.matches('[role=radiogroup],fieldset')) ?? element);
  const nameOf = (radio: Element) => describe(radio).name;
  const itself = element.matches(RADIOS) && /^(true|checked)$/i.test(value.trim());
  const chosen = itself
    ? element
    : (choose(group, value, nameOf, (radio) => radio.getAttribute('value') ?? '') ??
      (element.matches(RADIOS) && booleanOf(value) ? element : undefined));
  if (!chosen) return refuse(`has no choice ${JSON.stringify(value)}. Choose one of ${quoted(group.map(nameOf))}`);
  return toggle(chosen, true);
}

const booleanOf = (value: string) =>
  /^(true|yes|on|checked|1)$/i.test(value.trim())
    ? true
    : /^(false|no|off|unchecked|0|)$/i.test(value.trim())
      ? false
      : undefined;

function toggle(element: Element, wanted: boolean): FillPlan {
  const expected = wanted ? 'checked' : 'unchecked';
  return { method: isChecked(element) === wanted ? 'done' : 'click', id: idOf(element), expected };
}

function fillFormatted(input: HTMLInputElement, value: string): FillPlan {
  const expected = inInputFormat(input, value);
  const trial = Object.assign(document.createElement('input'), { type: input.type, value: expected });
  const valid =
    input.type === 'range'
      ? /^-?[\d.]+$/.test(expected)
      : input.type === 'color'
        ? trial.value === expected
        : trial.value !== '' || value === '';
  if (!valid)
    return refuse(
      `does not take ${JSON.stringify(value)}, which is invalid or ambiguous. Write it as ${INPUT_FORMATS[input.type]}`,
    );
  input.focus();
  input.value = expected;
  announce(input);
  return { method: 'done', expected: input.type === 'range' ? expected : trial.value };
}

/** A slider that the page draws follows the arrow keys. */
function slide(slider: Element, value: string): FillPlan {
  const [least, most] = [slider.ariaValueMin ?? '-Infinity', slider.ariaValueMax ?? 'Infinity'].map(Number);
  const wanted = parseFloat(value);
  if (!(wanted >= Number(least) && wanted <= Number(most))) return refuse(`takes a number from ${least} to ${most}`);
  signal(SIGNAL.attribute);
  if (slider instanceof HTMLElement || slider instanceof SVGElement) slider.focus();
  if (focusedElement() !== slider) return refuse(['takes no keys. Use ', { tool: 'drag' }, ' or ', { tool: 'click' }]);
  return { method: 'slide', expected: String(wanted) };
}

/** Text goes into it by real input, so planning does no more than focus it. */
export const isPlainField = (field: Element): boolean =>
  field.matches(TEXT_FIELDS) && !(field instanceof HTMLInputElement && INPUT_FORMATS[field.type]);

/** Sets what has no keyboard form, such as a select or a date, and says which real input the rest needs. */
export function planFill(id: number, value: string | string[]): FillPlan {
  const target = elementOf(id);
  if (!target) return refuse('is no longer on the page');
  const field = fieldOf(target);
  noteField(field);
  const plan = planFor(field, value);
  // A radio button stands for its group.
  const set = ('id' in plan && elementOf(plan.id)) || field;
  if (set !== field) noteField(set);
  const setId = idOf(set);
  const secret = isMasked(field);
  latest = { id, field };
  watch.filled.set(id, () => {
    const now = drawnNow(setId);
    return (
      now && { ...valueFor(plan, now), secret: secret || isMasked(now), redrawnAs: now === set ? undefined : idOf(now) }
    );
  });
  return plan;
}

let latest: { id: number; field: Element } | undefined;

/** The field that this action is filling, if it is in this document. */
export const fieldBeingFilled = (): Element | undefined =>
  latest && watch.filled.has(latest.id) ? latest.field : undefined;

/** A list such as "Add a filter" puts each choice elsewhere on the page, and empties itself for the next. */
function hasAppeared(choice: string): boolean {
  const says = (node: Node) => node instanceof Text && tidy(node.data) === choice && !parentOf(node)?.closest('option');
  const added = affectedElements().filter(({ element, isNew }) => isNew && isShown(element));
  return choice !== '' && added.some(({ element }) => [...nodesInside(element)].some(says));
}

function valueFor(plan: FillPlan, field: Element): Omit<FieldValue, 'secret'> {
  if ('id' in plan) return { value: isChecked(field) ? 'checked' : 'unchecked' };
  if (plan.method === 'slide') return { value: String(Number(field.ariaValueNow)) };
  if (plan.method === 'done' && field instanceof HTMLSelectElement && !field.value && hasAppeared(plan.expected))
    return { value: '', beside: [plan.expected] };
  const editor = editorTextOf(field);
  const value = editor?.text ?? (plan.method === 'boxes' ? codeBoxesFrom(field) : [field]).map(valueOf).join('');
  if (plan.method === 'pick') return { value, showsDays: showsDays(value, plan.days, languagesAt(field)) };
  const mayBeChosen =
    ['choose', 'suggest'].includes(plan.method) || (plan.method === 'insert' && value !== plan.expected);
  return {
    value,
    isPassword: isPassword(field),
    caveat: editor?.caveat,
    ...(mayBeChosen && { choices: choicesOf(field), beside: textsBeside(field) }),
  };
}

/** A field that takes no text, and is given a date, may open a calendar. */
function planPicking(field: Element, given: string | string[]): FillPlan | undefined {
  const opensCalendar = field.matches('[aria-haspopup=dialog],[aria-haspopup=grid]');
  if (
    isMasked(field) ||
    !(
      opensCalendar ||
      field.matches('input:not([role=combobox],[role=combobox] *,[aria-haspopup=listbox],[type=checkbox],[type=radio])')
    )
  )
    return undefined;
  const [expected, languages] = [[given].flat().join(' to '), languagesAt(field)];
  const days = daysIn(given, languages);
  if (!days) {
    const looksLikeDate = numbersIn(expected).length >= 3 && /^[\d\s./:T-]+$/.test(expected);
    return looksLikeDate
      ? refuse(
          `is set through its picker, and ${JSON.stringify(expected)} is invalid or ambiguous there. Write a day as YYYY-MM-DD, without a time`,
        )
      : undefined;
  }
  const held = valueOf(field);
  if (String(daysIn(held, languages)) === String(days)) return { method: 'done', expected: held };
  beginPicking(field);
  return { method: 'pick', expected, days };
}

function planFor(field: Element, given: string | string[]): FillPlan {
  if (field instanceof HTMLSelectElement) return fillSelect(field, given);
  const value = String(given).replace(/\r\n?/g, '\n');
  const role = roleOf(field);
  const editable = takesText(field) && !field.hasAttribute('readonly');
  const picking = editable ? undefined : planPicking(field, given);
  if (picking) return picking;
  const isList = Array.isArray(given) && given.length > 1;
  const chooser = field.matches('[role=listbox],[aria-haspopup=listbox]') ? field : field.closest('[role=combobox]');
  const takesOnlyOptions = chooser && (!editable || selectBehind(field));
  if (chooser && (takesOnlyOptions || (Array.isArray(given) && given.length !== 1))) {
    noteSurroundings(field);
    markChanges();
    return { method: 'choose', expected: value, options: [given].flat().filter(tidy) };
  }
  if (isList) return refuse('takes one value, not a list');
  if (role === 'radio' || (!TOGGLE_ROLES.has(role) && radiosIn(field).length > 0)) return fillRadio(field, value);
  if (TOGGLE_ROLES.has(role) || field.hasAttribute('aria-pressed')) {
    const wanted = booleanOf(value);
    return wanted === undefined ? refuse('is a checkbox. Give it true or false') : toggle(field, wanted);
  }
  if (field.matches('input[type=file]')) return refuse(['takes files. Use ', { tool: 'upload' }]);
  if (!takesText(field) && field.matches('[role=slider],[role=spinbutton]')) return slide(field, value);
  if (!editable)
    return takesText(field)
      ? refuse('is read-only. If it opens a picker, click it', true)
      : refuse(['is not a field. If a click or a double click makes it one, use ', { tool: 'click' }, ' first']);
  if (field instanceof HTMLInputElement && INPUT_FORMATS[field.type]) return fillFormatted(field, value);
  if (field.matches('[type=number]') && !/^\s*(-?\d*\.?\d+(e[+-]?\d+)?)?\s*$/i.test(value))
    return refuse('takes a plain number, such as 1234.5');

  const boxes = codeBoxesFrom(field);
  const code = value.replace(/[\s-]/g, '');
  if (boxes.length > 1 && code.length > 1 && (code.length === boxes.length || field.matches('[maxlength="1"]'))) {
    if (code.length > boxes.length)
      return refuse(`starts a code of ${boxes.length} characters, and ${code.length} were given`);
    return { method: 'boxes', ids: boxes.map(idOf), expected: code };
  }
  noteSurroundings(field);
  if (!focusField(field, 'all')) return refuse('does not take the focus, so something may be in front of it', true);
  markChanges();
  if (codeEditorOf(field) || (isEditor(field) && modelTextOf(field) !== undefined))
    return { method: 'paste', expected: value };
  if (isEditor(field)) return { method: 'edit', expected: value };
  return {
    method: chooser && !isSearchBox(field) && !isSearchBox(chooser) && value ? 'suggest' : 'insert',
    expected: field instanceof HTMLInputElement ? value.replace(/\n+$/, '').replace(/\n/g, ' ') : value,
  };
}

/** Says whether the editor that has the focus took the text. Typed, it would be indented and its brackets closed again. */
export function paste(text: string): boolean {
  signal(SIGNAL.attribute);
  const editor = focusedElement();
  return editor !== undefined && dispatchPaste(editor, text);
}

/** Enters an editable box's text again. Where white space collapses, Chrome keeps a tab or several spaces only if they come alone. */
export function keepSpaces(editor: Element, text: string): void {
  if (getComputedStyle(editor).whiteSpaceCollapse !== 'collapse' || !focusField(editor, 'all')) return;
  // oxlint-disable-next-line typescript/no-deprecated -- nothing else edits as typing does, within one task
  for (const part of text.split(/(\t| {2,})/).filter(Boolean)) document.execCommand('insertText', false, part);
}

export const readField = (id: number): FieldValue | undefined => watch.filled.get(id)?.();

const INPUT_FORMATS: Record<string, string | undefined> = {
  date: 'YYYY-MM-DD',
  time: 'HH:MM',
  'datetime-local': 'YYYY-MM-DDTHH:MM',
  month: 'YYYY-MM',
  week: 'YYYY-Www',
  color: '#rrggbb',
  range: 'a number',
};

/** Rewrites a value as a person would give it into the form that an input of this type takes. */
function inInputFormat(input: HTMLInputElement, written: string): string {
  const [{ type }, languages] = [input, languagesAt(input)];
  const text = written.trim();
  if (type === 'date' || type === 'month') return isoDate(text, languages);
  if (type === 'time') return isoTime(text);
  if (type === 'color')
    return text
      .toLowerCase()
      .replace(/^#?([\da-f])([\da-f])([\da-f])$/, '#$1$1$2$2$3$3')
      .replace(/^(?!#)/, '#');
  const [, date, time] = (type === 'datetime-local' && /^(.+?)(?:T|,?\s+(?:at\s+)?)(\d{1,2}:\d\d.*)$/.exec(text)) || [];
  return date && time ? `${isoDate(date, languages)}T${isoTime(time)}` : text;
}
