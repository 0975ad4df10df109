import type { PageElement } from '@wheelhouse/base';
import type { RunBrowser } from '../browser/run-browser.ts';
import type { ComputerUseTrace, TraceTarget } from './trace.ts';

export const MIN_CONFIDENCE = 0.6;
/** A name that has gained or lost one of these means something else. */
const CHANGES_MEANING = /^(not?|don|never|without|all|every\w*|cancel|undo|delete|remove|pay|buy|permanently)$/;

interface Match {
  element?: PageElement;
  confidence: number;
}

const wordsOf = (text = ''): string[] =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+|[^\s\p{P}]/gu) ?? [];
const folded = (text = '') => wordsOf(text).join(' ') || text.trim();

export const targetOf = ({ Role, Name, Selector, Context }: PageElement): TraceTarget => ({
  Role,
  Name,
  Selector,
  Context,
});

const hasRole = ({ Role }: TraceTarget, element: PageElement) => Role === undefined || Role === element.Role;

export const isSame = (target: TraceTarget, element: PageElement): boolean =>
  hasRole(target, element) && (target.Name === undefined || folded(target.Name) === folded(element.Name));

const inPlace = ({ Context }: TraceTarget, element: PageElement) => folded(Context) === folded(element.Context);

function isRenamed(target: TraceTarget, element: PageElement): boolean {
  const [short = [], long = []] = [wordsOf(target.Name), wordsOf(element.Name)].sort((a, b) => a.length - b.length);
  const differences = long.filter((word) => !short.includes(word));
  return (
    hasRole(target, element) &&
    short.length > 0 &&
    ` ${long.join(' ')} `.includes(` ${short.join(' ')} `) &&
    !differences.some((word) => CHANGES_MEANING.test(word))
  );
}

/** The element that the recorded selector finds, if it is still the one that was recorded. */
export async function findRecorded(browser: RunBrowser, target: TraceTarget): Promise<PageElement | undefined> {
  const { Selector, Context, Repeated } = target;
  if (!Selector) {
    const { element, confidence } = bestMatch(target, await browser.elements({}));
    return confidence > MIN_CONFIDENCE ? element : undefined;
  }
  const [element, other] = (await browser.elements({ Selector })).filter((found) => isSame(target, found));
  if (!element || other) return undefined;
  // A selector by position matches another row once the list changes, so the context must be checked.
  if (Context === undefined || inPlace(target, element) || !Selector.includes(':nth-of-type')) return element;
  const twins = (await browser.elements({})).filter((found) => isSame(target, found));
  return Repeated || twins.length > 1 ? undefined : element;
}

/** 0.9 for the only element of that role and name, 0.6 for the only one whose name has grown or shrunk. */
export function bestMatch(target: TraceTarget, elements: PageElement[]): Match {
  const same = target.Name === undefined ? [] : elements.filter((element) => isSame(target, element));
  const candidates = same.length > 0 ? same : elements.filter((element) => isRenamed(target, element));
  const needsContext = candidates.length > 1 || target.Repeated || !target.Name;
  const canBeTold = target.Context !== undefined && same.length > 0;
  const [element, other] = needsContext
    ? candidates.filter((found) => canBeTold && inPlace(target, found))
    : candidates;
  if (element && !other) return { element, confidence: same.length > 0 ? 0.9 : MIN_CONFIDENCE };
  return { confidence: candidates.length > 0 ? 0.3 : 0 };
}

/** Whether the page shows an element, or, for a target that is only a name, that text. */
export async function isVisible(browser: RunBrowser, target: TraceTarget): Promise<boolean> {
  const { Role, Name, Selector } = target;
  if (!Role && !Selector) return (await browser.act({ Kind: 'wait', Text: Name, Ms: 0 })).success;
  const queries = [...(Selector ? [{ Selector }] : []), ...(Name ? [{ Text: Name }, {}] : [])];
  for (const query of queries) if ((await browser.elements(query)).some((found) => isSame(target, found))) return true;
  return false;
}

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi;
/** Query parameters that differ on every visit. */
const VOLATILE =
  /^(utm_\w+|gclid|fbclid|_|t|ts|timestamp|nonce|sid|session_?id|jsessionid|_?csrf\w*|cb|cache_?bust\w*)$/i;

/** The form in which two visits to one page have the same address. */
export function normalizeUrl(written: string): string {
  const url = URL.parse(written);
  if (!url?.host) return written;
  const kept = new URLSearchParams([...url.searchParams].filter(([name]) => !VOLATILE.test(name)));
  kept.sort();
  // A fragment counts only where an application routes by it.
  const route = /^#[!/]/.test(url.hash) ? url.hash : '';
  const path = url.pathname.replace(/(?<=.)\/$/, '');
  return `${url.origin}${path}${kept.size > 0 ? `?${kept}` : ''}${route}`
    .replace(UUID, '{uuid}')
    .replace(/%7B/g, '{')
    .replace(/%7D/g, '}');
}

/** The whole address must match. `*` stands for any one part of it, and a pattern that is a path for any host. */
export function matchesUrl(pattern: string, url: string): boolean {
  const expected = normalizeUrl(URL.parse(pattern, pattern.startsWith('/') ? url : undefined)?.href ?? pattern);
  const source = expected.replace(/[.+?^${}()|[\]\\]/g, '\\$&').replace(/\*+/g, '[^/?&#]*');
  return new RegExp(`^${source}$`).test(normalizeUrl(url));
}

/** A shorter value counts only when it is the whole text. */
const MIN_INSIDE_LENGTH = 3;
/** The fields that hold free text, and so may contain variables. */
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
