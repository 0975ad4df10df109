// Dates and times as people and pages write them.
import { lineageOf } from '../dom/tree.ts';

/** Tried after the page's own language, which a picker often does not share. */
const COMMON_LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'pl', 'ru', 'sv', 'tr'];

export const pad = (value: string | number): string => String(value).padStart(2, '0');
const fold = (text: string) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
const wordsIn = (text: string) => fold(text).match(/\p{L}+/gu) ?? [];

const monthsByLanguage = new Map<string, Map<string, number>[]>();

/** The full names, then the short ones. Many languages inflect a month that stands beside a day. */
function monthNames(language: string): Map<string, number>[] {
  const known = monthsByLanguage.get(language);
  if (known) return known;
  const names = (['long', 'short'] as const).map((month) => {
    const formats = [undefined, 'numeric' as const].map(
      (day) => new Intl.DateTimeFormat(language, { month, day, calendar: 'gregory' }),
    );
    const entries = Array.from({ length: 12 }, (_, index) =>
      formats.flatMap((format) => {
        const name = format.formatToParts(new Date(2000, index, 15)).find(({ type }) => type === 'month')?.value ?? '';
        const word = /\d/.test(name) ? undefined : wordsIn(name).at(-1);
        const spellings = word && month === 'short' ? [word, word.slice(0, 3)] : word ? [word] : [];
        return spellings.map((spelling) => [spelling, index + 1] as const);
      }),
    ).flat();
    return new Map(entries.filter(([name, at]) => entries.every(([other, its]) => other !== name || its === at)));
  });
  monthsByLanguage.set(language, names);
  return names;
}

export function languagesAt(element: Element): string[] {
  const declared = lineageOf(element).find((outer) => outer.getAttribute('lang'));
  try {
    const own = Intl.getCanonicalLocales(declared?.getAttribute('lang')?.replace('_', '-'));
    return [...own, navigator.language, ...COMMON_LANGUAGES];
  } catch {
    return [navigator.language, ...COMMON_LANGUAGES];
  }
}

/** The months that a text names, from 1 to 12, in its order. */
export function monthsIn(text: string, languages: string[]): number[] {
  const counted = [...text.matchAll(/(\d{1,2})\s*[月월]|tháng\s*(\d{1,2})/gi)].map(([, a, b]) => Number(a ?? b));
  const words = wordsIn(text);
  if (counted.length > 0 || words.length === 0) return counted;
  for (const length of [0, 1]) {
    // "März April" is German, though English knows one of the words.
    const [months = []] = languages
      .map((language) => words.flatMap((word) => monthNames(language)[length]?.get(word) ?? []))
      .sort((a, b) => b.length - a.length);
    if (months.length > 0) return months;
  }
  return [];
}

export const numbersIn = (text: string): number[] => (text.match(/\d+/g) ?? []).map(Number);

/** Leaves 01/02/2027 alone, since it is January to some people and February to others. */
export function isoDate(text: string, languages: string[]): string {
  const numbers = numbersIn(text);
  const year = numbers.find((number) => number > 999);
  const [first, second] = numbers.filter((number) => number <= 999);
  if (!year) return text;
  const named = second && numbers[0] === year ? undefined : monthsIn(text, languages).at(-1);
  if (named) return `${year}-${pad(named)}${first ? `-${pad(first)}` : ''}`;
  if (!first) return text;
  if (!second) return `${year}-${pad(first)}`;
  if (numbers[0] === year || second > 12 || first === second) return `${year}-${pad(first)}-${pad(second)}`;
  return first > 12 ? `${year}-${pad(second)}-${pad(first)}` : text;
}

export function isoTime(text: string): string {
  const [, hour, minute = '00', seconds = '', half] =
    /^(\d{1,2})(?:[:.](\d\d))?(:\d\d)?\s*(?:([ap])\.?m\.?)?$/i.exec(text) ?? [];
  if (!hour) return text;
  return `${pad(half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hour)}:${minute}${seconds}`;
}

/** One day, or the two ends of a range. Undefined unless each is a real day, with no time, that cannot be misread. */
export function daysIn(given: string | string[], languages: string[]): string[] | undefined {
  const parts = [given].flat().flatMap((text) => text.split(/\s(?:to|[-–—~])\s/));
  const days = parts.map((part) => (numbersIn(part).length > 3 || part.includes(':') ? '' : isoDate(part, languages)));
  const isReal = (day: string) => /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day);
  return days.length > 0 && days.length <= 2 && days.every(isReal) ? days : undefined;
}

/** Whether a text is these days in some format, which may leave out the year, or say a month only once. */
export function showsDays(text: string, days: string[], languages: string[]): boolean {
  const numbers = numbersIn(text.replace(/\d{1,2}:\d\d(:\d\d)?/g, ''));
  const named = monthsIn(text, languages);
  return days.every((iso) => {
    const [year = 0, month = 0, day = 0] = numbersIn(iso);
    const left = [...numbers];
    const take = (number: number) => left.includes(number) && left.splice(left.indexOf(number), 1).length > 0;
    if (take(year * 10_000 + month * 100 + day)) return true;
    if (!take(day) || !(named.includes(month) || take(month))) return false;
    return (
      left.length < days.length * 2 - 1 ||
      take(year) ||
      take(year % 100) ||
      left.every((n) => days.length > 1 && n < 32)
    );
  });
}
