// A page's text without the parts that change while the thing that it describes stays the same.

/** Between the cells or blocks of a row's text. */
export const CELL_BREAK = ' | ';
/** Stands in a row's text for a field that holds a number. */
export const NUMBER_FIELD = '[#]';
/** Follows a bare number that the page shows as a count, by its column, its icon or its badge. */
export const COUNT_MARK = ' [count]';
/** Stands for a cell that gives the moment at which a run made its row. */
export const RUN_TIME = '{time}';
export const CLOCK_TIME = /(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?!\d)/;

/** A row's text as a person reads it. */
export const withoutMarks = (text: string): string =>
  text.replaceAll(CELL_BREAK, ' ').replaceAll(NUMBER_FIELD, '').replaceAll(COUNT_MARK, '');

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
  'just now|(?:a )?moments? ago|gerade eben|yesterday|today|last (?:week|month|year)',
  String.raw`(?<=\| |ed )now`,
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

/** What is counted before or after a number. Any other number may be what tells one row from the next. */
const COUNTED = [
  'in stock|left|available|remaining|sold|unread|new|open|closed|auf lager|verfügbar|en stock|disponibles?',
  '(?:item|comment|view|like|vote|star|result|review|point|message|download|follower|issue|task|commit|fork)s?',
  'repl(?:y|ies)|kommentare?|commentaires?|comentarios?',
].join('|');
/** In the singular, as in "item 7", a word names one thing. */
const COUNT_LABELS = [
  'stock|count|qty|quantity|left|available|remaining|sold|unread|lager|bestand|menge|anzahl|quantité|cantidad',
  'items|comments|views|likes|votes|stars|reviews|points|messages|downloads|followers|replies',
].join('|');
const NUMBER = String.raw`\d{1,3}(?:,\d{3})*|(?<!\p{L} )\d+`;
const COUNT = new RegExp(
  [
    String.raw`(?<![\w#.,/\p{Sc}-])(?:${NUMBER}) (?:${COUNTED})(?!\p{L})`,
    String.raw`(?<=\b(?:${COUNT_LABELS}):? )\d+\b`,
  ].join('|'),
  'gu',
);
/** It goes with its cell, since a page often leaves out a count of none. */
const MARKED_COUNT = new RegExp(String.raw`(?: \| | )?[\d,]+${escapeRegExp(COUNT_MARK)}`, 'g');
const NAMES_AN_ID = /\b(id|no|nr|number|nummer|ref|order|invoice|ticket|issue|task|item|room|seat|table)\.?:? $/;
const AMOUNT = /\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?\p{Sc}/gu;

/** Whether a column with this heading holds counts. */
export const labelsCounts = (heading: string): boolean => new RegExp(`(^| )(${COUNT_LABELS})$`).test(foldText(heading));

/** The same as `withoutAges`, and without the numbers that say what they count, such as "3 in stock". */
export function withoutCounts(text = ''): string {
  const steady = withoutAges(text.replace(MARKED_COUNT, '')).replace(COUNT, (count, at: number, whole: string) =>
    NAMES_AN_ID.test(whole.slice(Math.max(0, at - 12), at))
      ? count
      : count.replace(/[\d,]+/, '#').replace(/(ies|y|e?s|e)$/, ''),
  );
  // A line's total follows its quantity.
  return steady.includes(NUMBER_FIELD) ? steady.replace(AMOUNT, '#') : steady;
}

/** A heading also counts what is under it, as in "4 labels" and "Inbox (3)". */
export function steadyHeading(heading = ''): string {
  const [, counted] = /^\d{1,3} (\p{Ll}.*|\p{Lu}\p{Ll}+)$/u.exec(heading) ?? [];
  if (counted && !monthNamed(foldText(counted))) return `# ${withoutCounts(counted).replace(/(ies|y|s)$/, '')}`;
  return withoutCounts(heading.replace(/ \(\d+\)$/, ''));
}
