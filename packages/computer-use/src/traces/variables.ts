import { escapeRegExp } from '@wheelhouse/base';
import type { ComputerUseTrace } from './trace.ts';

/** A shorter value counts only when it is the whole text, or the whole value of a query parameter. */
const MIN_INSIDE_LENGTH = 3;
/** The fields that hold free text, and so may contain variables. */
const WORDS =
  /^(Goal|Instruction|Text|Value|Name|Parts|Context|Row|Around|Section|Outer|Announces|Reason|Input|Output)$/;
const ADDRESSES = /^(StartUrl|Url|UrlBefore|UrlPattern)$/;
/** The other spellings that a replay can make, as in `%name|upper%`. */
const CASES: Record<string, (value: string) => string> = {
  '|upper': (value) => value.toUpperCase(),
  '|lower': (value) => value.toLowerCase(),
  '': (value) => value,
};

type Rewrite = (text: string, isAddress: boolean) => string;

/** A copy with each free text and address rewritten. */
export function rewritten<T>(value: T, rewrite: Rewrite, field = ''): T {
  if (typeof value === 'string') {
    return WORDS.test(field) || ADDRESSES.test(field) ? (rewrite(value, ADDRESSES.test(field)) as T) : value;
  }
  if (Array.isArray(value)) return value.map((item: unknown) => rewritten(item, rewrite, field)) as T;
  if (typeof value !== 'object' || value === null) return value;
  const isStop = field === 'Action' && 'Method' in value && value.Method === 'stop';
  const entries = Object.entries(value).map(([key, item]: [string, unknown]) => [
    key,
    // The reason for a stop is in our own words.
    isStop ? item : rewritten(item, rewrite, WORDS.test(field) ? field : key),
  ]);
  return Object.fromEntries(entries) as T;
}

/** Puts `%name%` in place of each value, and lists in `Variables` the names that were needed. */
export function withVariables<T extends object>(
  data: T,
  values: Record<string, string>,
): T & Pick<ComputerUseTrace, 'Variables'> {
  const forms = new Map<string, { name: string; suffix: string }>();
  for (const [suffix, spell] of Object.entries(CASES)) {
    for (const [name, given] of Object.entries(values).filter(([, value]) => value !== '')) {
      const value = spell(given);
      const inQuery = new URLSearchParams({ '': value }).toString().slice(1);
      for (const form of [value, encodeURIComponent(value.toWellFormed()), inQuery]) forms.set(form, { name, suffix });
    }
  }
  const used = new Set<string>();
  const placeholder = (form: string) => {
    const { name = '', suffix = '' } = forms.get(form) ?? {};
    used.add(name);
    return `%${name}${suffix}%`;
  };
  const patternFor = (isAddress: boolean) => {
    const sources = [...forms]
      .sort(([a], [b]) => b.length - a.length)
      .flatMap(([form, { suffix }]) => {
        const source = escapeRegExp(form);
        if (form.length < MIN_INSIDE_LENGTH) return isAddress ? `(?<==)${source}(?=&|$)` : `^${source}$`;
        // "Ann" in lower case is a part of "planned", and of an address's own words.
        if (suffix && isAddress) return `(?<==)${source}(?=&|$)`;
        return suffix ? `(?<![\\p{L}\\p{N}])${source}(?![\\p{L}\\p{N}])` : source;
      });
    return new RegExp(['\\{(?:(?:number|id)\\d+|time)\\}', ...sources].join('|'), 'gu');
  };
  const [inWords, inAddress] = [patternFor(false), patternFor(true)];
  const result = rewritten(data, (text, isAddress) => {
    const origin = (isAddress && /^\w+:\/\/[^/]*/.exec(text)?.[0]) || '';
    const rest = text.slice(origin.length);
    return (
      origin + rest.replace(isAddress ? inAddress : inWords, (form) => (forms.has(form) ? placeholder(form) : form))
    );
  });
  return { ...result, Variables: [...used] };
}

/** Fills in the variables, and moves addresses from the origin that was recorded to the one that is being run. */
export function withValues<T>(data: T, values: Record<string, string>, move?: { from: string; to: string }): T {
  const anyOf = (texts: string[]) => texts.map(escapeRegExp).join('|');
  const pattern = new RegExp(`%(${anyOf(Object.keys(values)) || '(?!)'})(${anyOf(Object.keys(CASES))})%`, 'g');
  return rewritten(data, (text, isAddress) => {
    const moved = isAddress && move && URL.parse(text)?.origin === move.from ? text.replace(move.from, move.to) : text;
    return moved.replace(pattern, (_placeholder, name: string, suffix: string) => {
      const value = CASES[suffix]?.(values[name] ?? '') ?? '';
      return isAddress ? encodeURIComponent(value.toWellFormed()) : value;
    });
  });
}
