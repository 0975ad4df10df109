const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const pad = (value: string | number) => String(value).padStart(2, '0');

export const INPUT_FORMATS: Record<string, string | undefined> = {
  date: 'YYYY-MM-DD',
  time: 'HH:MM',
  'datetime-local': 'YYYY-MM-DDTHH:MM',
  month: 'YYYY-MM',
  week: 'YYYY-Www',
  color: '#rrggbb',
  range: 'a number',
};

/** Leaves 01/02/2027 alone, since it is January to some people and February to others. */
function isoDate(text: string): string {
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  const named = MONTHS.findIndex((month) => text.toLowerCase().includes(month)) + 1;
  const year = numbers.find((number) => number > 999);
  const [first, second] = numbers.filter((number) => number <= 999);
  if (!year) return text;
  if (named) return `${year}-${pad(named)}${first ? `-${pad(first)}` : ''}`;
  if (!first) return text;
  if (!second) return `${year}-${pad(first)}`;
  if (numbers[0] === year || second > 12 || first === second) return `${year}-${pad(first)}-${pad(second)}`;
  return first > 12 ? `${year}-${pad(second)}-${pad(first)}` : text;
}

function isoTime(text: string): string {
  const [, hour, minute = '00', seconds = '', half] =
    /^(\d{1,2})(?:[:.](\d\d))?(:\d\d)?\s*(?:([ap])\.?m\.?)?$/i.exec(text) ?? [];
  if (!hour) return text;
  return `${pad(half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hour)}:${minute}${seconds}`;
}

/** Rewrites a value as a person would give it into the form that an input of this type takes. */
export function inInputFormat(type: string, written: string): string {
  const text = written.trim();
  if (type === 'date' || type === 'month') return isoDate(text);
  if (type === 'time') return isoTime(text);
  if (type === 'color')
    return text
      .toLowerCase()
      .replace(/^#?([\da-f])([\da-f])([\da-f])$/, '#$1$1$2$2$3$3')
      .replace(/^(?!#)/, '#');
  const [, date, time] = (type === 'datetime-local' && /^(.+?)(?:T|,?\s+(?:at\s+)?)(\d{1,2}:\d\d.*)$/.exec(text)) || [];
  return date && time ? `${isoDate(date)}T${isoTime(time)}` : text;
}
