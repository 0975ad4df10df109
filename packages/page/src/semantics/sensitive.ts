// Which fields are sensitive, by their markup or their label.
import { lineageOf } from '../dom/tree.ts';
import { markOf } from '../masking/fields.ts';
import { labelledBy, labelsOf } from './names.ts';
import { codeBoxesAround } from './roles.ts';
import { kindAskedBy, type SensitiveKind } from './sensitive-text.ts';

const AUTOCOMPLETE: [RegExp, SensitiveKind][] = [
  [/password/, 'password'],
  [/\bcc-number/, 'card'],
  [/\bcc-csc/, 'security-code'],
  [/\bcc-exp/, 'card-expiry'],
  [/\bone-time-code/, 'one-time-code'],
];
/** Markup that says the field is for something else outranks any word near it. */
const ORDINARY = /\b(username|e-?mail|name|postal-code|tel|address|organization|url|bday|country)\b/;

/** So does a label that says so, such as on the phone number to which a code is sent. */
const ORDINARY_LABEL =
  /^(\S+ )?(user ?name|name|holder|(zip|postal)( code)?|(phone|mobile)( number)?|e ?mail( address)?)\W*$/;
/** Alone it could be any code, so it counts only on a field for digits. */
const BARE_CODE = /^((enter|your|the) )*(code|c[oó]digo|codice|kod|код)\W*$/;

const MAX_CLUE_LENGTH = 80;
const MAX_CODE_LENGTH = 8;
const passwordFields = new WeakSet<Element>();

/** A field stays one after "show password" has turned it into plain text, provided that this was asked before. */
export function isPassword(field: Element): boolean {
  if (!(field instanceof HTMLInputElement)) return false;
  // Our own mask is the one that is marked important.
  const isDotted = () =>
    !field.style.getPropertyPriority('-webkit-text-security') &&
    getComputedStyle(field).getPropertyValue('-webkit-text-security') !== 'none';
  if (field.type === 'password' || /password/.test(field.autocomplete) || isDotted()) passwordFields.add(field);
  return passwordFields.has(field);
}

/** Its value is never told. */
export const isMasked = (field: Element): boolean => markOf(field) !== undefined || isPassword(field);

export const rememberPasswordField = (field: Element): void => void passwordFields.add(field);

/** Many forms put the words before a field without tying the two together. */
function wordsBefore(field: Element): string {
  for (const at of lineageOf(field).slice(0, 3)) {
    for (let node = at.previousSibling; node; node = node.previousSibling) {
      if (node instanceof Element && (node.matches('input,select') || node.querySelector('input,select'))) return '';
      const text = node instanceof Comment ? '' : (node.textContent?.trim() ?? '');
      if (text) return text.length <= MAX_CLUE_LENGTH ? text : '';
    }
  }
  return '';
}

const asWords = (texts: string[]) =>
  texts
    .join(' | ')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[\s_.-]+/g, ' ')
    .toLowerCase()
    .trim();

function labelOf(field: Element): string {
  const names = [
    ...labelsOf(field).map(({ textContent }) => textContent),
    labelledBy(field),
    field.ariaLabel ?? '',
  ].filter((text) => text.trim());
  return asWords(names.length > 0 ? names : [wordsBefore(field)]);
}

const markupOf = (field: Element) =>
  asWords(['name', 'id', 'placeholder', 'title', 'data-testid'].map((name) => field.getAttribute(name) ?? ''));

/** All that the markup and the label say of a field, as words in lower case. */
export const cluesOf = (field: Element): string => `${labelOf(field)} | ${markupOf(field)}`;

function ownKindOf(field: Element): SensitiveKind | undefined {
  const autocomplete = field.getAttribute('autocomplete')?.toLowerCase() ?? '';
  const declared = AUTOCOMPLETE.find(([pattern]) => pattern.test(autocomplete))?.[1];
  if (declared && field.matches('input,select')) return declared;
  if (!(field instanceof HTMLInputElement) || !/^(text|password|tel|number)$/.test(field.type)) return undefined;
  if (isPassword(field)) return 'password';
  if (ORDINARY.test(autocomplete) || /^(e-?mail|user(name)?|phone)$/i.test(field.name)) return undefined;
  const label = labelOf(field);
  if (ORDINARY_LABEL.test(label)) return undefined;
  const takesFewDigits = (field.type !== 'text' || field.inputMode === 'numeric') && field.maxLength <= MAX_CODE_LENGTH;
  return (
    kindAskedBy(label) ??
    kindAskedBy(markupOf(field)) ??
    (takesFewDigits && BARE_CODE.test(label) ? 'one-time-code' : undefined)
  );
}

/** The boxes that take one value between them, such as a code's or a card's. Otherwise the field alone. */
export function boxesOf(field: Element): Element[] {
  if (!(field instanceof HTMLInputElement)) return [field];
  const code = codeBoxesAround(field);
  if (code.length > 1 || field.maxLength !== 4) return code.length > 1 ? code : [field];
  const groups = lineageOf(field)
    .slice(1, 4)
    .map((holder) => [...holder.querySelectorAll('input[maxlength="4"]')]);
  return groups.find(({ length }) => length === 4) ?? [field];
}

export function sensitiveKindOf(field: Element): SensitiveKind | undefined {
  const boxes = boxesOf(field);
  const kind = boxes.map(ownKindOf).find(Boolean);
  if (kind ?? boxes.length === 1) return kind;
  // Boxes with names of their own, such as one for each size, hold values of their own.
  const names = new Set(boxes.slice(1).map((box) => labelOf(box).replace(/\d+|^\S+ (?=digit|character)/g, '')));
  if (names.size > 1) return undefined;
  return boxes.length === 4 && field.getAttribute('maxlength') === '4'
    ? 'card'
    : boxes.length <= MAX_CODE_LENGTH
      ? 'one-time-code'
      : undefined;
}
