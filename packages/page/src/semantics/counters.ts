// The numbers that CSS draws. No API gives them, so they are counted again here.
import { oncePerMoment } from '../dom/moment.ts';
import { lineageOf } from '../dom/tree.ts';
import { mayHaveContent } from './content-rules.ts';

const MAX_ELEMENTS_COUNTED = 5000;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

function roman(value: number): string {
  const [letters, worth] = ROMAN.find(([, size]) => size <= value) ?? [];
  return letters && worth ? letters + roman(value - worth) : '';
}

const alphabetic = (value: number): string =>
  value > 0 ? alphabetic(Math.floor((value - 1) / 26)) + String.fromCharCode(97 + ((value - 1) % 26)) : '';

/** '' in a style that draws bullets. */
export function formatCounter(value: number, style = 'decimal'): string {
  if (/^(none|disc|circle|square|disclosure-)/.test(style)) return '';
  const [, letterCase, system] = /^(lower|upper)-(roman|alpha|latin)$/.exec(style) ?? [];
  if (!system || value < 1 || value > 3999) return String(value).padStart(style.endsWith('-zero') ? 2 : 1, '0');
  const text = system === 'roman' ? roman(value) : alphabetic(value);
  return letterCase === 'upper' ? text.toUpperCase() : text;
}

const ordinalsIn = oncePerMoment((list: Element) => {
  const items = [...list.querySelectorAll(':scope > li:not([hidden])')];
  const step = list.hasAttribute('reversed') ? -1 : 1;
  const given = (element: Element, name: string, otherwise: number) => {
    const value = parseInt(element.getAttribute(name) ?? '', 10);
    return Number.isNaN(value) ? otherwise : value;
  };
  let last = given(list, 'start', step < 0 ? items.length : 1) - step;
  const shown = items.filter((item) => item.checkVisibility());
  return new Map(shown.map((item) => [item, (last = given(item, 'value', last + step))]));
});

export const ordinalOf = (item: Element): number | undefined =>
  item.parentElement ? ordinalsIn(item.parentElement).get(item) : undefined;

/** The number after a name in a value such as `chapter 0 figure 2`. */
function amountIn(value: string, name: string): number | undefined {
  const words = value.split(' ');
  return words.includes(name) ? Number(words[words.indexOf(name) + 1]) : undefined;
}

type Values = Map<Element, Record<string, number[]>>;

/** For each pseudo-element in the scope, the nested values of one counter, outermost first. */
function count(scope: Element, name: string): Values {
  const values: Values = new Map();
  const open: { value: number; holder: Element | null }[] = [];
  const apply = (style: CSSStyleDeclaration, holder: Element | null) => {
    const [reset, increment, set] = [style.counterReset, style.counterIncrement, style.counterSet].map((value) =>
      amountIn(value, name),
    );
    if (reset !== undefined && open.at(-1)?.holder === holder) open.pop();
    if (reset !== undefined || (open.length === 0 && (increment ?? set) !== undefined))
      open.push({ value: reset ?? 0, holder });
    const innermost = open.at(-1);
    if (innermost) innermost.value = set ?? innermost.value + (increment ?? 0);
  };
  const visitPseudo = (element: Element, pseudo: string) => {
    const style = getComputedStyle(element, pseudo);
    if (style.content === 'none') return;
    apply(style, element);
    values.set(element, { ...values.get(element), [pseudo]: open.map(({ value }) => value) });
  };
  const visit = (element: Element) => {
    const style = getComputedStyle(element);
    if (style.display === 'none') return;
    // A list inside another's scope counts for itself alone. Any other counter reaches the siblings that follow.
    const isNested = open.length > 0 && open.at(-1)?.holder !== element.parentElement;
    apply(style, isNested ? element : element.parentElement);
    const drawn = mayHaveContent(element);
    if (drawn) for (const pseudo of ['::marker', '::before']) visitPseudo(element, pseudo);
    for (let child = element.firstElementChild; child; child = child.nextElementSibling) visit(child);
    if (drawn) visitPseudo(element, '::after');
    while (open.at(-1)?.holder === element) open.pop();
  };
  if (!scope.getElementsByTagName('*')[MAX_ELEMENTS_COUNTED]) visit(scope);
  return values;
}

const countersIn = oncePerMoment((_scope: Element) => new Map<string, Values>());
const resetsOf = oncePerMoment((element: Element) => getComputedStyle(element).counterReset);

/** Empty if its scope is too large to count. */
export function counterAt(element: Element, pseudo: string, name: string): number[] {
  const lineage = lineageOf(element);
  if (name === 'list-item') return lineage.flatMap((item) => ordinalOf(item) ?? []).reverse();
  const scope = lineage.findLast((outer) => amountIn(resetsOf(outer), name) !== undefined) ?? lineage.at(-1) ?? element;
  const counters = countersIn(scope);
  if (!counters.has(name)) counters.set(name, count(scope, name));
  return counters.get(name)?.get(element)?.[pseudo] ?? [];
}
