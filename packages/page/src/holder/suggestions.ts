// The suggestions of an `<input list>`. The field keeps the keyboard, so the keys that work the list are taken here.
import { elementAt, focusedElement } from '../dom/tree.ts';
import { showsDots } from '../masking/fields.ts';
import { maskText } from '../masking/text.ts';
import { aboutField, askAbout, choose, closeQuestion, labelFrom } from './questions.ts';
import { afterPage, beforePage, listening } from './steps.ts';

const MAX_SUGGESTIONS = 500;
const TEXT_TYPES = /^(text|search|url|tel|email|number)$/;

interface Offer {
  field: HTMLInputElement;
  options: HTMLOptionElement[];
  /** The one that the arrow keys have reached, or -1. */
  active: number;
  /** The question as it was last reported. */
  told: string;
}

/** It lasts while nothing fits too, since a page may fill its list in answer to what was typed. */
let offer: Offer | undefined;
const listChanges = new MutationObserver(() => offer && suggest(offer.field));

const takesSuggestions = (element: Element | undefined): element is HTMLInputElement =>
  element instanceof HTMLInputElement &&
  element.hasAttribute('list') &&
  TEXT_TYPES.test(element.type) &&
  !element.readOnly;

/** Everyone sees which options are left, so neither a masked value nor a secret in an option has a say in that. */
function fitting(field: HTMLInputElement): HTMLOptionElement[] {
  const words = showsDots(field) ? [] : field.value.toLowerCase().split(/\s+/);
  return [...(field.list?.options ?? [])].filter(({ value, label, disabled }) => {
    const text = `${maskText(value)} ${maskText(label)}`.toLowerCase();
    return value !== '' && !disabled && words.every((word) => text.includes(word));
  });
}

function forget(): void {
  offer = undefined;
  listChanges.disconnect();
}

function close(): void {
  if (offer?.told) closeQuestion();
  forget();
}

function followList(field: HTMLInputElement): void {
  listChanges.observe(field, { attributeFilter: ['list'] });
  if (field.list) listChanges.observe(field.list, { subtree: true, childList: true, attributes: true });
  listChanges.observe(field.list?.parentNode ?? field.parentNode ?? field, { childList: true });
}

/** `active` stays on its option if it is not given. */
function suggest(field: HTMLInputElement, active?: number): void {
  if (field !== focusedElement()) return close();
  const all = fitting(field);
  const options = all.slice(0, MAX_SUGGESTIONS);
  const before = offer?.field === field ? offer : undefined;
  const Selected = active ?? options.findIndex(({ value }) => value === before?.options[before.active]?.value);
  const Options = options.map(({ value, label }) => ({
    Label: labelFrom(value),
    Detail: label && label !== value ? labelFrom(label) : undefined,
  }));
  const Omitted = all.length - options.length;
  const question = { Kind: 'list', Suggests: true, ...aboutField(field), Options, Selected, Omitted } as const;
  const told = options.length > 0 ? JSON.stringify(question) : '';
  if (!told) close();
  else if (told !== before?.told || options.some((option, index) => option !== before.options[index]))
    askAbout(field, options, question, forget);
  offer = { field, options, active: Selected, told };
  followList(field);
}

/** As in Chrome, the page hears nothing of a key that the open list uses. Tab goes on to the next field. */
function onKey(event: KeyboardEvent): void {
  if (!offer || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const { field, options, active } = offer;
  const { key } = event;
  const chosen = key === 'Enter' || key === 'Tab' ? options[active] : undefined;
  const moves = key === 'ArrowDown' || key === 'ArrowUp';
  if (options.length > 0 && (moves || key === 'Escape' || (chosen && key === 'Enter'))) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  if (moves && options.length > 0)
    suggest(field, (key === 'ArrowDown' ? active + 1 : Math.max(active, 0) - 1 + options.length) % options.length);
  if (/^(Enter|Tab|Escape)$/.test(key)) close();
  if (chosen) choose(field, chosen);
}

export function watchSuggestions(): void {
  listening.signal.addEventListener('abort', forget);
  beforePage('keydown', onKey);
  afterPage('keydown', (event) => {
    const field = focusedElement();
    const opens = /^Arrow(Up|Down)$/.test(event.key) && !event.defaultPrevented && !event.shiftKey;
    if (!opens || !takesSuggestions(field) || field.type === 'number') return;
    event.preventDefault();
    suggest(field, -1);
  });
  afterPage('input', () => {
    const field = focusedElement();
    if (!takesSuggestions(field)) return;
    if (field.value) suggest(field, -1);
    else close();
  });
  afterPage('click', (event) => {
    const hit = elementAt(event.clientX, event.clientY);
    if (event.detail > 0 && takesSuggestions(hit)) suggest(hit, -1);
  });
  for (const type of ['mousedown', 'focusout', 'wheel'] as const) beforePage(type, close);
  // The field may be scrolled into view as it is typed in.
  beforePage('scroll', () => offer && suggest(offer.field));
}
