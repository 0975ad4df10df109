import { lineageOf } from '../dom/tree.ts';
import { rawValueOf } from '../masking/fields.ts';
import { maskText } from '../masking/text.ts';
import type { Line } from '../protocol.ts';
import { takesDoubleClicks } from './items.ts';
import { showsTick } from './looks.ts';
import { editorTextOf } from './editors.ts';
import { clip, contentOf, isNamedByContent, labelsOf, tidy } from './names.ts';
import { FIELD_ROLES, TOGGLE_ROLES } from './roles.ts';
import { isMasked, isPassword } from './sensitive.ts';

const MAX_OPTIONS_LISTED = 12;
const PLAIN_INPUT_TYPES = [
  'text',
  'search',
  'checkbox',
  'radio',
  'button',
  'submit',
  'reset',
  'image',
  'number',
  'range',
  'email',
  'tel',
  'url',
];
export function isDisabled(element: Element): boolean {
  return lineageOf(element).some(
    (at) =>
      at.getAttribute('aria-disabled') === 'true' ||
      (at.matches(':disabled') && (at === element || at.localName === 'button')),
  );
}

export function isChecked(element: Element): boolean {
  if (element instanceof HTMLInputElement) return element.checked;
  return (element.getAttribute('aria-checked') ?? element.getAttribute('aria-pressed')) === 'true';
}

export function valueOf(element: Element): string {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => tidy(option.label)).join(', ');
  if (element instanceof HTMLInputElement && element.type === 'file')
    return [...(element.files ?? [])].map((file) => file.name).join(', ');
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement)
    return `${element.value} of ${element.max}`;
  const editor = editorTextOf(element);
  if (editor) return editor.text;
  return element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? contentOf(element);
}

export const shownValueOf = (element: Element): string => maskText(valueOf(element));

const CURRENT_CLASS = /(^|\s)(is-|[a-z-]+--)?(active|selected|current)(\s|$)/;
const DISABLED_CLASS = /(^|\s)(is-|[a-z-]+--)?disabled(\s|$)/;

/** Many pages mark the open tab or a dead link with nothing but a class, on the link or on its list item. */
function classesOf(element: Element, role: string): string {
  if (!/^(link|button|clickable|tab)$/.test(role)) return '';
  const isItem = element.parentElement?.localName === 'li' && !element.previousElementSibling;
  return `${element.getAttribute('class')} ${isItem ? element.parentElement.getAttribute('class') : ''}`;
}

const CHOICES = '[role=listbox],[role=combobox],[class*=autocomplete i],[class*=suggest i],[class*=typeahead i]';

/** In a list of choices, these classes follow the arrow keys and the pointer. Both together mark the choice. */
function isOnlyHighlighted(element: Element, classes: string): boolean {
  const [active, selected] = [classes.includes('active'), classes.includes('selected')];
  if (active === selected) return false;
  return Boolean(element.parentElement?.closest(selected ? `${CHOICES},[role=menu],.dropdown` : CHOICES));
}

function isStruckOut(element: Element, role: string): boolean {
  const only = element.firstChild === element.lastChild ? element.firstElementChild : null;
  return [element, ...(TOGGLE_ROLES.has(role) ? labelsOf(element) : only ? [only] : [])].some((at) =>
    getComputedStyle(at).textDecorationLine.includes('line-through'),
  );
}

function statesOf(element: Element, role: string): string[] {
  const aria = (name: string) => element.getAttribute(`aria-${name}`);
  const input = element instanceof HTMLInputElement ? element : undefined;
  const details = element.localName === 'summary' ? element.closest('details') : null;
  const expanded = details ? String(details.open) : aria('expanded');
  const mixed = input?.indeterminate || aria('checked') === 'mixed';
  const classes = classesOf(element, role);
  const looksCurrent =
    CURRENT_CLASS.test(classes) &&
    !element.matches('[aria-selected],[aria-pressed],[aria-expanded],[aria-current]') &&
    !isOnlyHighlighted(element, classes);
  const ticked = /^(link|button|clickable|option|menuitem)$/.test(role) ? showsTick(element) : undefined;
  const states = [
    input && !PLAIN_INPUT_TYPES.includes(input.type) && `type=${input.type}`,
    isMasked(element) && (rawValueOf(element) ? 'filled' : isPassword(element) && 'empty'),
    TOGGLE_ROLES.has(role) && (mixed ? 'mixed' : isChecked(element) ? 'checked' : 'unchecked'),
    ticked !== undefined && (ticked ? 'checked' : 'unchecked'),
    aria('pressed') === 'true' && 'pressed',
    aria('selected') === 'true' && 'selected',
    (![null, 'false', ''].includes(aria('current')) || looksCurrent) && 'current',
    isStruckOut(element, role) && 'struck-out',
    expanded === 'true' ? 'expanded' : expanded === 'false' && 'collapsed',
    (element.matches(':disabled') || aria('disabled') === 'true' || DISABLED_CLASS.test(classes)) && 'disabled',
    (element.hasAttribute('readonly') || aria('readonly') === 'true') && 'readonly',
    (element.hasAttribute('required') || aria('required') === 'true') && 'required',
    (element.matches(':user-invalid') || aria('invalid') === 'true') && 'invalid',
    element.hasAttribute('multiple') && 'multiple',
    input?.type === 'range' && `range=${Number(input.min || 0)}..${Number(input.max || 100)}`,
    /^(clickable|draggable)$/.test(role) && takesDoubleClicks(element) && 'double-click',
    element instanceof HTMLMediaElement && (element.paused ? 'paused' : 'playing'),
  ];
  return states.filter((state) => typeof state === 'string');
}

/** What a line says about an element besides its role and name. */
export function detailsOf(
  element: Element,
  role: string,
  name: string,
  whole = false,
): Pick<Line, 'value' | 'states' | 'options'> {
  const states = statesOf(element, role);
  const details: Pick<Line, 'value' | 'states' | 'options'> = states.length > 0 ? { states } : {};
  const listsOwnOptions = role === 'listbox' && !(element instanceof HTMLSelectElement);
  if (
    (FIELD_ROLES.has(role) && !listsOwnOptions) ||
    ['progressbar', 'meter'].includes(role) ||
    element.matches('input[type=file]')
  ) {
    if (!isMasked(element)) {
      const { text, caveat } = editorTextOf(element) ?? { text: valueOf(element) };
      details.value = clip(maskText(text), whole ? Infinity : 2000) || undefined;
      if (caveat) details.states = [...states, caveat];
    }
  } else if (isNamedByContent(role) && element.hasAttribute('aria-label')) {
    // A label can hide what a person reads there, such as the number of items in a cart.
    const shown = contentOf(element);
    if (/[\p{L}\p{N}]/u.test(shown) && !name.toLowerCase().includes(shown.toLowerCase()))
      details.value = clip(shown, 80);
  }
  if (element instanceof HTMLSelectElement && !element.matches(':disabled'))
    details.options = optionNames(element, MAX_OPTIONS_LISTED);
  return details;
}

export function optionNames(select: HTMLSelectElement, max: number): string[] {
  const offered = [...select.options].filter((option) => !option.hidden && !option.matches(':disabled'));
  const names = offered.slice(0, max).map((option) => clip(tidy(maskText(option.label)), 60));
  return offered.length > max ? [...names, `… ${offered.length - max} more`] : names;
}
