import type { Described } from '../protocol.ts';
import { isSecret, valueOf } from '../isolated-world/semantics/states.ts';

const SENSITIVE_WORDS =
  /\b(cc|card|cv[cv]\d?|csc|expir\w*|exp|otp|totp|[2m]fa|one time|code|pin|pass(word|code|phrase)?|pwd|secret|token|key|ssn|social security|iban|account n\w+|routing|verif\w*|security)\b|card ?n|otp/;
const LONG_NUMBER = /(\d[ -]?){12}/;

/** Whether a field's value must stay out of the record. It errs towards yes, which only shortens a sentence. */
export function isSensitive(field: Element, { name }: Described): boolean {
  const clues = [name, ...['autocomplete', 'name', 'id', 'placeholder'].map((clue) => field.getAttribute(clue))];
  const words = clues
    .join(' ')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[_-]/g, ' ')
    .toLowerCase();
  const value = valueOf(field);
  // In any language, a code is a few digits, or has a box for each character.
  const looksLikeCode = field.getAttribute('maxlength') === '1' || /^\d{3} ?\d{3,5}$/.test(value);
  return isSecret(field) || SENSITIVE_WORDS.test(words) || looksLikeCode || LONG_NUMBER.test(value);
}

/** "Show password" turns a field into plain text, so each is noticed before a press can do that. */
export function noticePasswordFields(root: Node): void {
  for (const field of (root as ParentNode).querySelectorAll('input[type=password]')) isSecret(field);
}
