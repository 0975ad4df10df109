import type { Clues, Ring } from '@wheelhouse/page';
import { TOTAL, amountsIn, says } from './vocabulary.ts';

/** Text this close is about the control. */
export const NEAR = 500;
/** How far before an amount the word "Total" may stand. */
export const MAX_LABEL_GAP = 40;

export const textOf = (rings: Ring[], middle = '\n') =>
  rings.reduce((inner, { before, after }) => `${before}\n${inner}\n${after}`, middle);

/** The rings up to the first that passes the test, or none if none does. */
export const upTo = (rings: Ring[], test: (ring: Ring, inside: Ring[]) => unknown) =>
  rings.slice(0, rings.findIndex((ring, at) => test(ring, rings.slice(0, at + 1))) + 1);

export function totalIn(text: string): string | undefined {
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

  /** Any money that is close. What is paid is for `amountsFor` to say. */
  get nearAmount(): string | undefined {
    const { name, rings } = this.clues;
    const field = rings.flatMap(({ fields }) => fields).find((one) => says(one.name, TOTAL) && /\d/.test(one.value));
    const entered = field && this.own.some(({ fields }) => fields.includes(field)) ? field.value : undefined;
    const chosen = this.own.flatMap(({ choices }) => choices).join('\n');
    const nearest = () => amountsIn(this.before).at(-1)?.[0] ?? amountsIn(this.near)[0]?.[0];
    return amountsIn(name)[0]?.[0] ?? totalIn(this.near) ?? entered ?? amountsIn(chosen)[0]?.[0] ?? nearest();
  }

  get hasAmount(): boolean {
    return this.nearAmount !== undefined || this.withTotal.length > 0;
  }

  /** What it acts on, for a person to read. */
  get subject(): string {
    const text = this.dialog.length > 0 ? this.before : textOf(this.row);
    return text.replace(/\s+/g, ' ').trim();
  }

  /** Its own text, and on as far as the total. */
  get text(): string {
    const { own, withTotal, clues } = this;
    return textOf(withTotal.length > own.length ? withTotal : own, clues.name).replace(/\s+/g, ' ');
  }
}
