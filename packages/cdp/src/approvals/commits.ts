import type { CommitKind } from '@wheelhouse/base';
import type { Described } from '@wheelhouse/page';
import { NEAR, Surroundings, textOf, totalIn } from './surroundings.ts';
import {
  AGAIN,
  BARE_CANCEL,
  BOOKINGS,
  BOOKS,
  CANCELLING,
  CANCELS,
  CHARGES,
  CONFIRMS,
  DELETES,
  FOR_GOOD,
  GOES_ON,
  HARMLESS,
  JOINS,
  MAILINGS,
  MAY_PAY,
  NOT_YET,
  PAYS,
  RECURRING,
  SAVED_CARD,
  STANDS_BY,
  SUBSCRIBES,
  UNDER_WAY,
  WALLETS,
  WEIGHTY,
  amountsIn,
  says,
  withoutAmounts,
} from './vocabulary.ts';

// Whether a control commits: by its name, together with what is around it.

const MAX_LINK_WORDS = 4;
const MAX_NAME_WORDS = 14;

const PRESSED_ROLES = new Set(['button', 'link', 'menuitem', 'clickable', 'draggable', 'element', 'img']);

const nameOf = ({ name, hint = '' }: Described) =>
  withoutAmounts(name || hint.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[\W_]+/g, ' '))
    .replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}\p{M}?？]+$/gu, '')
    .replace(/\s+/g, ' ');

/** In scripts without spaces, about three characters make a word. */
const lengthInWords = (name: string) =>
  Math.max(name.split(' ').length, (name.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu)?.length ?? 0) / 3);

/** False where the name and role settle it, so that the page need not be read. */
export function mayCommit(control: Described): boolean {
  const name = nameOf(control);
  const isPressed =
    PRESSED_ROLES.has(control.role) || (control.role === 'switch' && amountsIn(control.name).length > 0);
  if (!isPressed || lengthInWords(name) > MAX_NAME_WORDS || /[?？؟]$/.test(name)) return false;
  // "Accept the terms and pay" is as long as its last verb.
  const last = name.split(/ (?:and|&|und|et|y|e|en|и) /i).at(-1) ?? name;
  const isOutright =
    control.role !== 'link' &&
    ((says(name, DELETES) && says(name, FOR_GOOD)) || (says(name, PAYS) && amountsIn(control.name).length > 0));
  return !says(name, HARMLESS) || isOutright || (last !== name && says(last, PAYS) && !says(last, HARMLESS));
}

export function commitKindOf(around: Surroundings): CommitKind | undefined {
  const { clues } = around;
  const isField = !PRESSED_ROLES.has(clues.role) && clues.acts === 'submit';
  if (isField) return around.takesCard ? 'pay' : undefined;
  if (!mayCommit(clues) || clues.acts === 'opener') return undefined;
  const name = nameOf(clues);
  const isPlain = clues.acts === 'link' || clues.role === 'element' || clues.role === 'img';
  if (isPlain && (clues.inNavigation || lengthInWords(name) > MAX_LINK_WORDS)) return undefined;
  // "Buy again" nearly always fills a basket.
  if (says(name, AGAIN) && !says(around.near, CHARGES)) return undefined;
  if (says(name, BARE_CANCEL)) return cancelsItsRow(around) ? 'cancel' : undefined;
  if (says(name, CANCELS)) return 'cancel';
  if (says(name, CANCELLING) && !isPlain && around.dialog.length === 0 && around.nearAmount && !says(name, UNDER_WAY))
    return 'cancel';
  if (says(name, DELETES)) return deletesForGood(name, around) ? 'delete' : undefined;
  if (says(name, PAYS))
    return (isPlain && !around.hasAmount) || (clues.role === 'link' && says(around.near, NOT_YET)) ? undefined : 'pay';
  if (says(name, SUBSCRIBES)) return subscribes(around) ? 'subscribe' : undefined;
  if (
    isPlain &&
    around.dialog.length === 0 &&
    !(says(name, CONFIRMS) && lengthInWords(name) <= 2 && !amountsIn(clues.name)[0])
  )
    return undefined;
  return byWhatIsAround(name, around);
}

function cancelsItsRow({ row, dialog, clues }: Surroundings): boolean {
  const isBeingEdited = row.some(({ fields }) => fields.length > 0);
  return row.length > 0 && dialog.length === 0 && !isBeingEdited && says(textOf(clues.rings), BOOKINGS);
}

function deletesForGood(name: string, { near, dialog, before, row, clues }: Surroundings): boolean {
  if (says(name, FOR_GOOD)) return true;
  if (says(near, NOT_YET)) return false;
  // A warning over a list is about each of its rows.
  const above = row.length > 0 ? clues.rings.map((ring) => ring.before.slice(0, NEAR)).join('\n') : '';
  const isWarned = says(near, FOR_GOOD) || says(above, FOR_GOOD);
  const isAsked = dialog.length > 0 && /[?？؟]/.test(before);
  return isWarned || isAsked || says(name, WEIGHTY);
}

function subscribes(around: Surroundings): boolean {
  if (around.takesCard || around.nearAmount) return true;
  const takesAddress = around.own.some(({ fields }) => fields.some(({ name }) => says(name, MAILINGS)));
  return around.clues.acts !== 'link' && !takesAddress && !says(around.near, MAILINGS) && around.hasAmount;
}

/** For a name such as "OK" or "Continue", or one in a language that we do not know. */
function byWhatIsAround(name: string, around: Surroundings): CommitKind | undefined {
  const { clues, near, before, takesCard, nearAmount } = around;
  const confirms = says(name, CONFIRMS);
  const goesOn = says(name, GOES_ON);
  const submits = clues.acts === 'submit';
  if (says(near, NOT_YET)) return undefined;
  if (says(name, MAY_PAY) && (nearAmount ?? (takesCard || (submits && around.hasAmount)))) return 'pay';
  if (submits && says(name, BOOKS) && amountsIn(textOf(clues.rings)).length > 0) return 'pay';
  if (says(name, WALLETS) && around.hasAmount) return 'pay';
  if (!confirms && says(name, STANDS_BY)) return undefined;
  const isRecurring = nearAmount !== undefined && says(`${clues.name} ${near}`, RECURRING);
  if (says(name, JOINS) && isRecurring && (submits || says(near, SAVED_CARD))) return 'subscribe';
  if (takesCard && (confirms || goesOn || submits)) return 'pay';
  const isAsked = around.dialog.length > 0 || /[?？؟]/.test(before);
  // In a dialog or a form, whatever does not stand by is the answer.
  const isMain = name !== '' && (submits || (around.dialog.length > 0 && clues.acts === 'button'));
  const answers = confirms || (isMain && around.dialog.length > 0);
  const cancels = says(before, CANCELS) || (says(before, CANCELLING) && says(before, BOOKINGS));
  if (answers && cancels && (isAsked || says(near, FOR_GOOD))) return 'cancel';
  if ((answers || goesOn) && says(before, DELETES) && (says(near, FOR_GOOD) || (answers && isAsked))) return 'delete';
  const beside = clues.rings
    .slice(0, 2)
    .map((ring) => ring.before)
    .join('\n')
    .slice(-NEAR / 2);
  if (name && says(near, CHARGES) && around.hasAmount && (confirms || goesOn || isMain || says(beside, CHARGES)))
    return 'pay';
  if ((answers || isMain) && says(near, FOR_GOOD)) return nearAmount ? 'pay' : 'delete';
  if (name && !goesOn && amountsIn(clues.name).length > 0 && (isMain || says(near, SAVED_CARD))) return 'pay';
  if (isMain && !goesOn && nearAmount && (says(near, SAVED_CARD) || /[?？؟]/.test(before))) return 'pay';
  if (!confirms || !around.hasAmount) return undefined;
  if (totalIn(near) ?? [PAYS, MAY_PAY, SUBSCRIBES].some((vocabulary) => says(before, vocabulary))) return 'pay';
  return around.dialog.length === 0 && (nearAmount ?? says(before, BOOKINGS)) ? 'pay' : undefined;
}
