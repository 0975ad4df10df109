import type { ComputerUseTrace } from './trace.ts';

/** A shorter value counts only when it is the whole text. */
const MIN_INSIDE_LENGTH = 3;
/** What a person wrote or reads, as opposed to the trace's own vocabulary. */
const WORDS = /^(Goal|Instruction|Text|Value|Name|Context|Reason|Input|Output)$/;
const ADDRESSES = /^(StartUrl|Url|UrlBefore|UrlPattern)$/;

type Rewrite = (text: string, isAddress: boolean) => string;

function rewritten<T>(value: T, rewrite: Rewrite, field = ''): T {
  if (typeof value === 'string') {
    return WORDS.test(field) || ADDRESSES.test(field) ? (rewrite(value, ADDRESSES.test(field)) as T) : value;
  }
  if (Array.isArray(value)) return value.map((item: unknown) => rewritten(item, rewrite, field)) as T;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, item]: [string, unknown]) => [
    key,
    rewritten(item, rewrite, WORDS.test(field) ? field : key),
  ]);
  return Object.fromEntries(entries) as T;
}

const anyOf = (texts: string[]) =>
  texts
    .toSorted((a, b) => b.length - a.length)
    .map((text) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'))
    .join('|');

/** Puts `%name%` in place of each value, and lists in `Variables` the names that were needed. */
export function withVariables<T extends object>(
  data: T,
  values: Record<string, string>,
): T & Pick<ComputerUseTrace, 'Variables'> {
  const names = new Map<string, string>();
  for (const [name, value] of Object.entries(values).filter(([, value]) => value !== '')) {
    const inQuery = new URLSearchParams({ '': value }).toString().slice(1);
    for (const form of [value, encodeURIComponent(value.toWellFormed()), inQuery]) names.set(form, name);
  }
  const used = new Set<string>();
  const placeholder = (form: string) => {
    const name = names.get(form) ?? '';
    used.add(name);
    return `%${name}%`;
  };
  const inside = [...names.keys()].filter(({ length }) => length >= MIN_INSIDE_LENGTH);
  const pattern = new RegExp(anyOf(inside) || '(?!)', 'g');
  const result = rewritten(data, (text, isAddress) => {
    if (names.has(text) && !isAddress) return placeholder(text);
    const origin = (isAddress && /^\w+:\/\/[^/]*/.exec(text)?.[0]) || '';
    return origin + text.slice(origin.length).replace(pattern, placeholder);
  });
  return { ...result, Variables: [...used] };
}

/** Fills in the variables, and moves addresses from the origin that was recorded to the one that is being run. */
export function withValues<T>(data: T, values: Record<string, string>, move?: { from: string; to: string }): T {
  const pattern = new RegExp(`%(${anyOf(Object.keys(values)) || '(?!)'})%`, 'g');
  return rewritten(data, (text, isAddress) => {
    const moved = isAddress && move && URL.parse(text)?.origin === move.from ? text.replace(move.from, move.to) : text;
    return moved.replace(pattern, (_placeholder, name: string) => {
      const value = values[name] ?? '';
      return isAddress ? encodeURIComponent(value.toWellFormed()) : value;
    });
  });
}
