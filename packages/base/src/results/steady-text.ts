// A page's text without the parts that change while the thing that it describes stays the same.

/** Between the cells or blocks of a row's text. */
export const CELL_BREAK = ' | ';
/** Stands in a row's text for a field that holds a number. */
export const NUMBER_FIELD = '[#]';

/** Ignores letter case, spacing, quotes and trailing punctuation. Signs and separators in numbers count. */
export const foldText = (text = ''): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, ' ')
    .replace(/(?<=[\p{L}\p{N})])[ :*.…!]+$/u, '')
    .trim();

export const escapeRegExp = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

const LANGUAGES = 'en de fr es it pt nl sv da pl cs tr ru uk ja zh ko ar hi'.split(' ');
const UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'year'] as const;
/** One number for each plural form. */
const AMOUNTS = [1, 2, 5, 21];
const INFORMAL_AGES = [
  String.raw`(?:(?:about|over|almost|less than) )?(?:an?|a few|\d+) ?(?:s|m|h|d|w|y|mo|(?:sec|second|min|minute|hr|hour|day|week|month|year)s?)\.? ago`,
  'just now|(?:a )?moments? ago|gerade eben|yesterday|today',
];

/** Made on first use, since loading the languages takes a few milliseconds. */
let ages: RegExp | undefined;
let months: Map<string, number> | undefined;

function agePattern(): RegExp {
  const phrases = LANGUAGES.flatMap((language) => {
    const format = new Intl.RelativeTimeFormat(language);
    return UNITS.flatMap((unit) => AMOUNTS.map((amount) => foldText(format.format(-amount, unit))));
  });
  const sources = new Set(phrases.map((phrase) => escapeRegExp(phrase).replace(/\d+/, '\\d+')));
  const longestFirst = [...sources].sort((a, b) => b.length - a.length);
  return new RegExp(`(?<![a-z\\d])(?:${[...INFORMAL_AGES, ...longestFirst].join('|')})(?![a-z])`, 'g');
}

/** From 1 to 12, for a month's name or its abbreviation, in lower case. */
export function monthNamed(word: string): number | undefined {
  months ??= new Map(
    LANGUAGES.toReversed().flatMap((language) =>
      (['long', 'short'] as const).flatMap((month) => {
        const format = new Intl.DateTimeFormat(language, { month });
        return Array.from(
          { length: 12 },
          (_, at) => [foldText(format.format(new Date(2001, at, 15))), at + 1] as const,
        );
      }),
    ),
  );
  return months.get(word);
}

/** Folded, with a mark in place of each phrase such as "5 minutes ago". */
export const withoutAges = (text = ''): string =>
  foldText(foldText(text).replace((ages ??= agePattern()), '⏱')).replace(/⏱[.!]$/, '⏱');

const COUNTED =
  'in stock|left|available|remaining|sold|unread|new|(?:item|unit|comment|view|like|vote|star|result|review|seat|point|message|download|follower)s?|repl(?:y|ies)';
const NAMED_COUNT = new RegExp(
  String.raw`(?<![\w#.,/-])(?:\d{1,3}(?:,\d{3})*|(?<!\p{L} )\d+) (?:${COUNTED})\b|(?<=\b(?:stock|count|qty|quantity):? )\d+\b`,
  'gu',
);
/** A small number that opens a cell or a clause, or follows a colon. */
const BARE_COUNT = /(?<=[|·•—–,:] |\()\d{1,3}(?=$|\)| [|·•—–]| (\p{L}+)(.?.?))/gu;
const NAMES_AN_ID = /\b(id|no|nr|number|nummer|ref|order|invoice|ticket|room|seat|table|size|version)\.?:? $/;
const AMOUNT = /\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?\p{Sc}/gu;

const followsIdWord = (text: string, at: number) => NAMES_AN_ID.test(text.slice(Math.max(0, at - 12), at));

/** The same, and without the numbers that say what they count, such as "3 in stock". */
export const withoutNamedCounts = (text = ''): string =>
  withoutAges(text).replace(NAMED_COUNT, (count, at: number, whole: string) =>
    followsIdWord(whole, at) ? count : count.replace(/[\d,]+/, '#').replace(/(ies|y|s)$/, ''),
  );

/** The same, and without what only looks like a count. Any other number may be what tells one row from the next. */
export function withoutCounts(text = ''): string {
  const steady = withoutNamedCounts(text).replace(
    BARE_COUNT,
    (count, word: string | undefined, next: string | undefined, at: number, whole: string) => {
      const isUnit = word !== undefined && word.length <= 2 && /^( \|)?$/.test(next ?? '');
      return isUnit || (word && monthNamed(word)) || followsIdWord(whole, at) ? count : '#';
    },
  );
  // A line's total follows its quantity.
  return steady.includes(NUMBER_FIELD) ? steady.replace(AMOUNT, '#') : steady;
}
