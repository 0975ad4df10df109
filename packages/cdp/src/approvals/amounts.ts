import type { Ring } from '@wheelhouse/page';
import { MAX_LABEL_GAP, Surroundings, textOf, upTo } from './surroundings.ts';
import { SIDE_AMOUNT, TOTAL, amountsIn, currencyIn, fold, says } from './vocabulary.ts';

// What a payment comes to. A wrong figure would mislead whoever approves, so doubt is shown as several, or as none.

const MAX_AMOUNTS = 4;
const MAX_FIGURE_GAP = 3;

interface Figure {
  amount: string;
  /** The words between it and the figure before, or the end of the last sentence. */
  label: string;
  /** Nothing but space parts it from the figure before. */
  follows: boolean;
}

function figuresIn(written: string): Figure[] {
  // As in "Total (incl. €7.17 VAT)".
  const text = written.replace(/\([^()]*\)/g, (aside) => (says(aside, SIDE_AMOUNT) ? ' ' : aside));
  let from = 0;
  return amountsIn(text).map(({ index, 0: amount }, at) => {
    const gap = text.slice(Math.max(from, index - MAX_LABEL_GAP), index);
    const follows = at > 0 && index - from <= MAX_FIGURE_GAP && !/\p{L}/u.test(gap);
    from = index + amount.length;
    return { amount: amount.replace(/\):?/, ''), label: gap.split(/[!?。]|(?<=\p{L}{5})\.\s/u).at(-1) ?? '', follows };
  });
}

/** What stands between the label's last word for a total and its figure. Undefined if it has no such word. */
function afterTotal({ label }: Figure): string | undefined {
  const last = [...fold(label).matchAll(TOTAL())].at(-1);
  return last && fold(label).slice(last.index + last[0].length);
}

/** The figure that is called the total. If labels and figures stand in two columns, all that it may be. */
function totalsIn(text: string): string[] {
  const figures = figuresIn(text);
  const isPlain = (figure: Figure) => /^\P{L}*$/u.test(afterTotal(figure) ?? 'none');
  // "Total incl. VAT" is one, but "Total includes" and "Total fees" are not.
  const isQualified = (figure: Figure) => {
    const rest = afterTotal(figure)?.replace(/\b(in[ck]l\p{L}*\.?|with|ttc) \p{L}+/u, '');
    return rest !== undefined && rest.trim().split(/\s+/).length <= 3 && !says(rest, SIDE_AMOUNT);
  };
  const plain = figures.findLastIndex(isPlain);
  const at = plain >= 0 ? plain : figures.findLastIndex(isQualified);
  if (at < 0) return [];
  const end = figures.findIndex(({ follows }, index) => index > at && !follows);
  return figures.slice(at, end < 0 ? undefined : end).map(({ amount }) => amount);
}

const typedIn = (rings: Ring[]) =>
  rings
    .flatMap(({ fields }) => fields)
    .filter(({ name, value }) => /\d/.test(value) && (says(name, TOTAL) || currencyIn(name)))
    .map(({ name, value }) => (currencyIn(value) ? value : `${currencyIn(name) ?? ''}${value.trim()}`));

const chosenIn = (rings: Ring[]) =>
  rings
    .flatMap(({ choices }) => choices)
    .filter((choice) => !says(choice, SIDE_AMOUNT))
    .flatMap((choice) => amountsIn(choice).map(([amount]) => amount));

const ifFew = (amounts: string[]) => (amounts.length <= MAX_AMOUNTS ? amounts : []);

const pricesIn = (rings: Ring[]) =>
  figuresIn(textOf(rings)).flatMap(({ amount, label }) => (says(label, SIDE_AMOUNT) ? [] : amount));

/** One amount if the page leaves no doubt. The nearest source that says anything decides. */
export function amountsFor({ clues, row, own }: Surroundings): string[] {
  const outToTotal = upTo(clues.rings, (_ring, inside) => totalsIn(textOf(inside)).length > 0);
  const isOwnTotal = outToTotal.length > 0 && outToTotal.length <= own.length;
  const total = () => totalsIn(textOf(outToTotal));
  const sources = [
    () => figuresIn(clues.name).map(({ amount }) => amount),
    () => (row.length > 0 && !isOwnTotal ? pricesIn(row) : []),
    // A page may not have caught up with what was typed, so a total beside another sum is given with it.
    () => withEntered(total(), typedIn(own)),
    () => typedIn(own),
    () => chosenIn(own),
    () => pricesIn(own),
    () => ifFew(pricesIn(clues.rings)),
  ];
  for (const source of sources) {
    const amounts = [...new Set(source())];
    if (amounts.length > 0) return amounts.slice(-MAX_AMOUNTS);
  }
  return [];
}

function withEntered(totals: string[], entered: string[]): string[] {
  const digitsOf = (amount: string) => amount.replace(/[.,]00(?!\d)/, '').replace(/\D/g, '');
  const others = entered.filter((amount) => !totals.some((total) => digitsOf(total) === digitsOf(amount)));
  return totals.length > 0 ? [...others, ...totals] : [];
}
