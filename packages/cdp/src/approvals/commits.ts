import type { CommitKind } from '@wheelhouse/base';
import type { Clues, Described, Ring } from '@wheelhouse/page';
import {
  BARE_CANCEL,
  BOOKINGS,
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
  TOTAL,
  UNDER_WAY,
  WEIGHTY,
  amountsIn,
  says,
  withoutAmounts,
} from './vocabulary.ts';

// Whether a control commits: by its name, together with what is around it.

/** Text this close is about the control. */
const NEAR = 500;
const MAX_LINK_WORDS = 4;
const MAX_NAME_WORDS = 14;
/** How far before an amount the word "Total" may stand. */
const MAX_LABEL_GAP = 40;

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
  if (!PRESSED_ROLES.has(control.role) || lengthInWords(name) > MAX_NAME_WORDS || /[?？؟]$/.test(name)) return false;
  // "Accept the terms and pay" is as long as its last verb.
  const last = name.split(/ (?:and|&|und|et|y|e|en|и) /i).at(-1) ?? name;
  const isOutright =
    control.role !== 'link' &&
    ((says(name, DELETES) && says(name, FOR_GOOD)) || (says(name, PAYS) && amountsIn(control.name).length > 0));
  return !says(name, HARMLESS) || isOutright || (last !== name && says(last, PAYS) && !says(last, HARMLESS));
}

const textOf = (rings: Ring[], middle = '\n') =>
  rings.reduce((inner, { before, after }) => `${before}\n${inner}\n${after}`, middle);

/** The rings up to the first that passes the test, or none if none does. */
const upTo = (rings: Ring[], test: (ring: Ring, inside: Ring[]) => unknown) =>
  rings.slice(0, rings.findIndex((ring, at) => test(ring, rings.slice(0, at + 1))) + 1);

function totalIn(text: string): string | undefined {
  let from = 0;
  const totals = amountsIn(text).filter(({ index, 0: amount }) => {
    const label = text.slice(Math.max(from, index - MAX_LABEL_GAP), index);
    from = index + amount.length;
    return says(label, TOTAL);
  });
  return totals.at(-1)?.[0];
}

/** A control's surroundings, sorted into what the rules ask about. */
export class Surroundings {
  readonly row: Ring[];
  readonly dialog: Ring[];
  /** Its dialog, row or form, with whatever else is close. */
  readonly own: Ring[];
  readonly before: string;
  readonly near: string;

  constructor(readonly clues: Clues) {
    const { rings } = clues;
    this.dialog = upTo(rings, ({ holder }) => holder === 'dialog');
    const row = upTo(rings, ({ holder }) => holder === 'row');
    this.row = textOf(row).length <= NEAR ? row : [];
    const form = upTo(rings, ({ holder }) => holder === 'form');
    const hasWords = (inside: Ring[]) =>
      inside.some(({ before, takesCard }) => takesCard || before.length > MAX_LABEL_GAP);
    const words = upTo(rings, (_ring, inside) => hasWords(inside));
    const next = rings.slice(words.length).find(({ before, after }) => before || after);
    const isTitle = words.length > 0 && next?.after === '' && next.before.length <= MAX_LABEL_GAP;
    const close = isTitle ? upTo(rings, (ring) => ring === next) : words;
    const isWhole = form.some(({ fields }) => fields.length > 0) || (form.length > close.length && close.length > 0);
    const candidates = [this.dialog, this.row, isWhole ? form : close, rings];
    this.own = candidates.find(({ length }) => length > 0) ?? [];
    const [before = '', after = ''] = textOf(this.own, '\0').split('\0');
    this.before = before.trim().slice(-NEAR);
    this.near = `${this.before}\n${after.trim().slice(0, NEAR / 2)}`;
  }

  /** Another form's card fields are not this control's. */
  get takesCard(): boolean {
    const form = upTo(this.clues.rings, ({ holder }) => holder === 'form');
    return (form.length > 0 ? form : this.own).some(({ takesCard }) => takesCard);
  }

  /** As far out as the total, since that text says what is paid for. */
  get withTotal(): Ring[] {
    return upTo(this.clues.rings, (_ring, inside) => totalIn(textOf(inside)));
  }

  get nearAmount(): string | undefined {
    const { name, rings } = this.clues;
    const field = rings.flatMap(({ fields }) => fields).find((one) => says(one.name, TOTAL) && /\d/.test(one.value));
    const entered = field && this.own.some(({ fields }) => fields.includes(field)) ? field.value : undefined;
    const nearest = () => amountsIn(this.before).at(-1)?.[0] ?? amountsIn(this.near)[0]?.[0];
    return amountsIn(name)[0]?.[0] ?? totalIn(this.near) ?? entered ?? nearest();
  }

  /** What a payment comes to. A row has its own price, and otherwise the page's total outranks a price nearby. */
  get amount(): string | undefined {
    const isOwn = amountsIn(this.clues.name).length > 0 || this.row.length > 0 || this.own.some(hasAmountField);
    const total = totalIn(textOf(this.withTotal));
    return isOwn ? (this.nearAmount ?? total) : (total ?? this.nearAmount);
  }

  /** What it acts on, for a person to read. */
  get subject(): string {
    const text = this.dialog.length > 0 ? this.before : textOf(this.row);
    return text.replace(/\s+/g, ' ').trim();
  }

  /** All the text that an approval is given for. */
  get text(): string {
    const { own, withTotal, clues } = this;
    return textOf(withTotal.length > own.length ? withTotal : own, clues.name).replace(/\s+/g, ' ');
  }
}

const hasAmountField = ({ fields }: Ring) => fields.some(({ name, value }) => says(name, TOTAL) && /\d/.test(value));

export function commitKindOf(around: Surroundings): CommitKind | undefined {
  const { clues } = around;
  const isField = !PRESSED_ROLES.has(clues.role) && clues.acts === 'submit';
  if (isField) return around.takesCard ? 'pay' : undefined;
  if (!mayCommit(clues) || clues.acts === 'opener') return undefined;
  const name = nameOf(clues);
  const isPlain = clues.acts === 'link' || clues.role === 'element' || clues.role === 'img';
  if (isPlain && (clues.inNavigation || lengthInWords(name) > MAX_LINK_WORDS)) return undefined;
  if (says(name, BARE_CANCEL)) return cancelsItsRow(around) ? 'cancel' : undefined;
  if (says(name, CANCELS)) return 'cancel';
  if (says(name, CANCELLING) && !isPlain && around.dialog.length === 0 && around.nearAmount && !says(name, UNDER_WAY))
    return 'cancel';
  if (says(name, DELETES)) return deletesForGood(name, around) ? 'delete' : undefined;
  if (says(name, PAYS))
    return (isPlain && !around.amount) || (clues.role === 'link' && says(around.near, NOT_YET)) ? undefined : 'pay';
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
  return around.clues.acts !== 'link' && !takesAddress && !says(around.near, MAILINGS) && around.amount !== undefined;
}

/** For a name such as "OK" or "Continue", or one in a language that we do not know. */
function byWhatIsAround(name: string, around: Surroundings): CommitKind | undefined {
  const { clues, near, before, takesCard, nearAmount } = around;
  const confirms = says(name, CONFIRMS);
  const goesOn = says(name, GOES_ON);
  const submits = clues.acts === 'submit';
  if (says(near, NOT_YET)) return undefined;
  if (says(name, MAY_PAY) && (nearAmount ?? (takesCard || (submits && around.amount)))) return 'pay';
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
  if (name && says(near, CHARGES) && around.amount && (confirms || goesOn || isMain || says(beside, CHARGES)))
    return 'pay';
  if ((answers || isMain) && says(near, FOR_GOOD)) return nearAmount ? 'pay' : 'delete';
  if (name && !goesOn && amountsIn(clues.name).length > 0 && (isMain || says(near, SAVED_CARD))) return 'pay';
  if (isMain && !goesOn && nearAmount && (says(near, SAVED_CARD) || /[?？؟]/.test(before))) return 'pay';
  if (!confirms || !around.amount) return undefined;
  if (totalIn(near) ?? [PAYS, MAY_PAY, SUBSCRIBES].some((vocabulary) => says(before, vocabulary))) return 'pay';
  return around.dialog.length === 0 && (nearAmount ?? says(before, BOOKINGS)) ? 'pay' : undefined;
}
