import { isShown } from '../dom/visibility.ts';
import type { Described } from '../protocol.ts';
import { describe } from '../semantics/names.ts';
import { takesText } from '../semantics/roles.ts';
import { buttonsAfter, follows, submitsOf } from './activation.ts';

const MAX_CHOICES = 6;
/** Buttons that stand in a form and do not send it on. */
const TURNS_BACK =
  /^\W*(cancel|back|go back|previous|reset|clear|discard|delete|remove|close|show|hide|abbrechen|zurück|löschen|annuler|retour|supprimer|cancelar|atrás|eliminar)(?!\p{L})/iu;

const goingOn = (buttons: Element[]) =>
  buttons
    .filter((button) => isShown(button) && !button.matches('[type=reset i],[aria-haspopup],[aria-expanded]'))
    .map((button) => describe(button))
    .filter(({ name }) => !TURNS_BACK.test(name));

/** What sends the form that a field is in: Enter, one button, or else the buttons that might. */
export function submitterOf(field: Element): 'Enter' | Described[] {
  const submits = submitsOf(field);
  const later = goingOn(submits.filter((button) => follows(button, field)));
  const own = later.length > 0 ? later : goingOn(submits);
  // Enter would press the form's first button, whatever that does.
  const isDefault = own[0]?.id === (submits[0] && describe(submits[0]).id);
  if (own.length > 0) return own.slice(0, isDefault ? 1 : MAX_CHOICES);
  const isOneLine = takesText(field) && field.matches('input');
  return isOneLine && !submits.some(isShown) ? 'Enter' : goingOn(buttonsAfter(field)).slice(0, MAX_CHOICES);
}
