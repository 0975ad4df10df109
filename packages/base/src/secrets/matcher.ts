// Finds secrets in text by their hashes, in time linear in the text. Pages run it too, and are never sent the values.

/** A shorter value counts only as a whole word: a card's 123 is not in order 41234. */
const MIN_INSIDE_WORD_LENGTH = 6;
/** A value that was percent-encoded twice and then quoted is still found. */
const MAX_ESCAPE_DEPTH = 3;
/** A longer value's Base64 is known by its start. */
const MAX_BASE64_BYTES = 192;
const MAX_FILE_NAME_LENGTH = 255;
const CONTEXT_LENGTH = 12;
const BASE = 0x01000193;

/** Stands between two runs of text that touch. It ends a word, but is no gap. */
export const SEAM = '\u200b';

/** Pages add and drop these as they format a value, so they are left out when comparing. */
const SEPARATOR = /[\s_.,/()+·•\u00ad\u200b-\u200f\u2010-\u2015\u202a-\u202e\u2060\u2212-]/;
const ESCAPE =
  /%[0-7][\da-f]|%[cd][\da-f]%[\da-f]{2}|%e[\da-f](?:%[\da-f]{2}){2}|%f[0-4](?:%[\da-f]{2}){3}|\\u[\da-f]{4}|\\[\\"'/nrt]|&(?:#\d{1,6}|#x[\da-f]{1,5}|amp|lt|gt|quot|apos|nbsp);/gi;
const NAMED_ESCAPES: Record<string, string | undefined> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&apos;': "'",
  '&nbsp;': ' ',
  '\\n': '\n',
  '\\r': '\r',
  '\\t': '\t',
};
const LABEL = /\{\{[^{}]{1,200}\}\}/g;

/** One spelling of a secret, without its separators and in lower case. */
interface Form {
  length: number;
  hash: number;
  /** The hash of its first few characters. */
  head: number;
  /** How many runs of separators it had inside. */
  gaps: number;
  /** How many more characters may belong to it on either side: its outer separators, or the rest of its Base64. */
  before: number;
  after: number;
  base64?: true;
  /** Short Base64 must match in letter case too. */
  exact?: number;
}

/** A secret, as far as it takes to recognise it. */
export interface Fingerprint {
  id: number;
  /** Without its braces. */
  label: string;
  forms: Form[];
  /** Set for a value that was typed into a page: by a participant's id, by `BY_AGENT`, or by several (empty). */
  typedBy?: string;
  /** When the typing began, by the browser's clock. */
  since?: number;
  /** It is still being typed. */
  draft?: boolean;
  /** The surroundings in which the same text stood before it was typed. There it is not the secret. */
  spared?: number[];
}

export const BY_AGENT = 'agent';
/** The label of what a person typed in private into a field that is not sensitive. */
export const PRIVATE_LABEL = 'private';
/** The label of a field that was given a `Context` value, and so needs none of its own unless it was edited. */
export const SECRET_LABEL = 'secret';

export interface Match {
  from: number;
  to: number;
  secret: Fingerprint;
}

export interface FindOptions {
  applies?: (secret: Fingerprint) => boolean;
  /** Tells apart places where a match stands alone on its line. */
  placeOf?: (offset: number) => string;
}

/** 0 until first asked for, and 1 for a separator. */
const foldedCodes = new Uint16Array(0x10000);

function fold(code: number): number {
  const character = String.fromCharCode(code);
  const plain = character.normalize('NFKC').toLowerCase();
  const folded = plain.length === 1 ? plain : character;
  return (foldedCodes[code] = code < 2 || SEPARATOR.test(folded) ? 1 : folded.charCodeAt(0));
}

function hashOf(text: string): number {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, BASE) + text.charCodeAt(index)) | 0;
  return hash;
}

function power(exponent: number): number {
  if (exponent === 0) return 1;
  const half = power(exponent >> 1);
  return Math.imul(Math.imul(half, half), exponent & 1 ? BASE : 1);
}

const headLength = (length: number) =>
  length >= MIN_INSIDE_WORD_LENGTH ? MIN_INSIDE_WORD_LENGTH : Math.min(length, 3);

/** A text without its separators. Each array has an entry for each character that is left. */
class Skeleton {
  length = 0;
  /** The hash of all that comes before. */
  hashes = new Int32Array(1);
  offsets = new Int32Array(0);
  /** The gaps so far. */
  gaps = new Int32Array(0);

  read(text: string, from = 0, until = Infinity): this {
    const to = Math.min(until, text.length);
    // The arrays serve one text after another, but those of a huge one are not kept.
    if (this.offsets.length < to - from || this.offsets.length > Math.max(to - from, 2 ** 20)) {
      const size = Math.max(to - from, 1024);
      [this.hashes, this.offsets, this.gaps] = [new Int32Array(size + 1), new Int32Array(size), new Int32Array(size)];
    }
    const { hashes, offsets, gaps } = this;
    let length = 0;
    let hash = 0;
    let gapCount = 0;
    let inGap = 0;
    for (let offset = from; offset < to; offset++) {
      const raw = text.charCodeAt(offset);
      const code = foldedCodes[raw] || fold(raw);
      if (code === 1) {
        if (raw !== 0x200b) inGap = 1;
        continue;
      }
      offsets[length] = offset;
      gaps[length] = gapCount += inGap;
      hashes[++length] = hash = (Math.imul(hash, BASE) + code) | 0;
      inGap = 0;
    }
    this.length = length;
    return this;
  }

  hash(start: number, length: number, factor: number): number {
    return ((this.hashes[start + length] as number) - Math.imul(this.hashes[start] as number, factor)) | 0;
  }

  /** The next place where `size` characters have a hash that the filter lets through, or -1. It is small, so that it is compiled soon. */
  nextHit(filter: Uint8Array, from: number, size: number, factor: number): number {
    const { hashes, length } = this;
    for (let start = from; start + size <= length; start++)
      if (filter[((hashes[start + size] as number) - Math.imul(hashes[start] as number, factor)) & 0xffff])
        return start;
    return -1;
  }

  /** Where these characters are in the text, and how many gaps lie among them. */
  span(start: number, length: number): { from: number; to: number; gaps: number } {
    const last = start + length - 1;
    const gaps = (this.gaps[last] ?? 0) - (this.gaps[start] ?? 0);
    return { from: this.offsets[start] ?? 0, to: (this.offsets[last] ?? 0) + 1, gaps };
  }
}
const skeleton = new Skeleton();

function formOf(text: string): Form[] {
  const { length } = skeleton.read(text);
  if (length === 0) return [];
  const { from, to, gaps } = skeleton.span(0, length);
  const [hash, head] = [skeleton.hash(0, length, 0), skeleton.hash(0, headLength(length), 0)];
  return [{ length, hash, head, gaps, before: from, after: text.length - to }];
}

/** Base64 spells the same bytes in three ways, by how many come before them. */
function base64FormsOf(value: string): Form[] {
  const bytes = new TextEncoder().encode(value.slice(0, MAX_BASE64_BYTES));
  const binary = String.fromCharCode(...bytes);
  return [0, 1, 2].flatMap((shift) => {
    const bits = (shift + bytes.length) * 8;
    // The characters at either end also hold bits of the neighbours.
    const core = btoa('\0'.repeat(shift) + binary).slice(shift && shift + 1, Math.floor(bits / 6));
    const rest = value.length > MAX_BASE64_BYTES ? value.length * 4 : Math.sign(bits % 6);
    return formOf(core).flatMap((form): Form[] => {
      const exact =
        form.length <= MIN_INSIDE_WORD_LENGTH ? hashOf(core.slice(form.before, core.length - form.after)) : undefined;
      return form.length < 4
        ? []
        : [{ ...form, before: form.before + Math.sign(shift), after: form.after + rest, base64: true, exact }];
    });
  });
}

/** How pages write some kinds of value again: a date, a card's expiry, and a phone number after its country's code. */
const REWRITINGS: [RegExp, string][] = [
  [/^(\d{4})-(\d\d)-(\d\d)$/, '$2/$3/$1'],
  [/^(\d{4})-(\d\d)-(\d\d)$/, '$3/$2/$1'],
  [/^(\d\d) ?\/ ?(\d\d)$/, '$1/20$2'],
  [/^0([\d ]{9,})$/, '$1'],
];
const MAX_LINES_APART = 8;

export function formsOf(given: string): Form[] {
  const value = given.trim();
  const lines = value.split('\n', MAX_LINES_APART).filter((line) => line.trim().length >= MIN_INSIDE_WORD_LENGTH);
  const rewritten = REWRITINGS.map(([pattern, form]) => value.replace(pattern, form));
  const spellings = new Set([value, ...lines, ...rewritten, ...unescapings(value).map(({ text }) => text)]);
  // As Chrome names a download.
  if (value.length <= MAX_FILE_NAME_LENGTH) spellings.add(value.replace(/["*:<>?\\|~]/g, '_'));
  return [...[...spellings].flatMap(formOf), ...base64FormsOf(given)];
}

interface Unescaped {
  text: string;
  /** Where one of its offsets is in the text as it was given. */
  source: (offset: number) => number;
  /** Where each escape that was undone ends. */
  ends: number[];
}

function unescape(escape: string): string {
  if (escape.startsWith('%')) return new URLSearchParams(`=${escape}`).get('') ?? escape;
  const [, hex, decimal] = /^(?:\\u|&#x)([\da-f]+)|^&#(\d+)/i.exec(escape) ?? [];
  if (hex ?? decimal) return String.fromCodePoint(hex ? parseInt(hex, 16) : Number(decimal));
  return NAMED_ESCAPES[escape.toLowerCase()] ?? escape.slice(1);
}

/** The text with one layer of escapes undone, then two, and so on. */
function unescapings(given: string, source = (offset: number) => offset, depth = 0): Unescaped[] {
  if (depth === MAX_ESCAPE_DEPTH || !/[%\\&]/.test(given)) return [];
  const ends: number[] = [];
  const shifts = [0];
  const text = given.replace(ESCAPE, (escape: string, at: number) => {
    const plain = unescape(escape);
    const shift = shifts.at(-1) ?? 0;
    ends.push(at - shift + plain.length);
    shifts.push(shift + escape.length - plain.length);
    return plain;
  });
  if (ends.length === 0) return [];
  const outer = (offset: number) => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return source(offset + (shifts[low] ?? 0));
  };
  return [{ text, source: outer, ends }, ...unescapings(text, outer, depth + 1)];
}

/** The stretches of a text that lie within `reach` of these offsets, which are in order. */
function rangesAround(offsets: number[], reach: number): [from: number, to: number][] {
  const ranges: [number, number][] = [];
  for (const offset of offsets) {
    const last = ranges.at(-1);
    if (last && offset - reach <= last[1]) last[1] = offset + reach;
    else ranges.push([Math.max(0, offset - reach), offset + reach]);
  }
  return ranges;
}

/** Letters and digits are words apart, so that PIN4821 holds 4821. */
const isInsideWord = (text: string, at: number) => at > 0 && /^(\d\d|[a-z]{2})$/i.test(text.slice(at - 1, at + 1));

/** The whole extent of a form whose hash was met here, unless what surrounds it makes it something else. */
function extentOf(
  text: string,
  { from, to, gaps }: ReturnType<Skeleton['span']>,
  form: Form,
): [number, number] | undefined {
  const belongs = (character = '') =>
    form.base64 ? /[\w+/\n-]/.test(character) : SEPARATOR.test(character) && /\S/.test(character);
  let [start, end] = [from, to];
  while (start > from - form.before && belongs(text[start - 1])) start--;
  while (end < to + form.after && belongs(text[end])) end++;
  if (form.base64)
    return form.exact === undefined || form.exact === hashOf(text.slice(from, to)) ? [start, end] : undefined;
  // The word "Welcome" is only a part of the password "Welcome?".
  if (form.after > 0 && end === to && !/\d/.test(text.charAt(to - 1)) && to < text.length) return undefined;
  const isWord = !isInsideWord(text, from) && !isInsideWord(text, to);
  if (form.length >= MIN_INSIDE_WORD_LENGTH) return isWord || gaps === form.gaps ? [start, end] : undefined;
  // 4821 may be spelled out digit by digit, but is not the price 48.21, nor a part of 4821.00. 85000 may be 85,000.
  const isSpelledAlike =
    gaps === form.gaps ||
    (form.length > 3 && (gaps === 0 || gaps === form.length - 1)) ||
    /^\d\d,\d{3}$/.test(text.slice(from, to));
  const isInsideAmount =
    form.length < 5 &&
    /^\d+$/.test(text.slice(from, to)) &&
    (/^[.,]\d\d(?![\d/])/.test(text.slice(to, to + 4)) || /\p{Sc}/u.test(text.charAt(from - 1)));
  return isWord && isSpelledAlike && !isInsideAmount ? [start, end] : undefined;
}

/** Identifies what stands around a match on its line. */
export function surroundingsOf(
  text: string,
  { from, to }: Omit<Match, 'secret'>,
  placeOf?: FindOptions['placeOf'],
): number {
  const left = text.slice(Math.max(0, from - CONTEXT_LENGTH), from).replace(/^.*\n/s, '');
  const right = text.slice(to, to + CONTEXT_LENGTH).replace(/\n.*$/s, '');
  const words = `${left}\n${right}`.replace(/[^\p{L}\p{N}\n]/gu, '');
  return hashOf(words === '\n' ? (placeOf?.(from) ?? '') : words);
}

/** Where two overlap in part, one is dropped. A guess that someone types must not show how much of a secret it hit. */
const rankOf = ({ secret }: Match) => (secret.typedBy === BY_AGENT ? 2 ** 40 : 0) + secret.id;

/** Says whether it took the place, after which that form is not offered again inside it. */
type Take = (layer: Unescaped, span: ReturnType<Skeleton['span']>, form: Form, secret: Fingerprint) => boolean;

export class Matcher {
  /** For each length of head: the lengths of the forms that begin with each head, each with its factor. */
  readonly #heads: { size: number; factor: number; lengths: Map<number, Map<number, number>> }[] = [];
  /** Rules out most places without a look-up. */
  readonly #filter = new Uint8Array(0x10000);
  readonly #byHash = new Map<number, { form: Form; secret: Fingerprint }[]>();
  readonly #labels: Set<string>;
  /** How long a match may be, if a page puts up to two separators after each character. */
  readonly reach: number;

  constructor(readonly secrets: readonly Fingerprint[]) {
    this.#labels = new Set(secrets.map(({ label }) => `{{${label}}}`));
    this.reach = 3 * secrets.reduce((longest, { forms }) => Math.max(longest, ...forms.map(({ length }) => length)), 0);
    for (const secret of secrets) {
      for (const form of secret.forms) {
        const size = headLength(form.length);
        let heads = this.#heads.find((known) => known.size === size);
        if (!heads) this.#heads.push((heads = { size, factor: power(size), lengths: new Map() }));
        const lengths = heads.lengths.get(form.head) ?? new Map<number, number>();
        heads.lengths.set(form.head, lengths.set(form.length, power(form.length)));
        this.#filter[form.head & 0xffff] = 1;
        if (!this.#byHash.get(form.hash)?.push({ form, secret })) this.#byHash.set(form.hash, [{ form, secret }]);
      }
    }
  }

  /** In order, and without overlaps. */
  find(text: string, { applies, placeOf }: FindOptions = {}): Match[] {
    const found: Match[] = [];
    this.#scan(text, (layer, span, form, secret) => {
      const extent = applies?.(secret) === false ? undefined : extentOf(layer.text, span, form);
      const match = extent && { from: layer.source(extent[0]), to: layer.source(extent[1]), secret };
      return (
        match !== undefined && !secret.spared?.includes(surroundingsOf(text, match, placeOf)) && found.push(match) > 0
      );
    });
    if (found.length === 0) return found;
    // A label stays as it is, even if a secret is a part of it.
    const inLabel = new Uint8Array(text.length);
    for (const { 0: label, index } of text.matchAll(LABEL))
      if (this.#labels.has(label)) inLabel.fill(1, index, index + label.length);
    const matches: Match[] = [];
    for (const match of found.sort((a, b) => a.from - b.from || b.to - a.to || rankOf(a) - rankOf(b))) {
      if (inLabel[match.from] && inLabel[match.to - 1]) continue;
      const last = matches.at(-1);
      if (!last || match.from >= last.to) matches.push(match);
      else if (match.to > last.to && rankOf(match) < rankOf(last)) matches[matches.length - 1] = match;
    }
    return matches;
  }

  /** Where a secret may begin, in text whose word boundaries have been lost. */
  candidates(text: string): number[] {
    const offsets: number[] = [];
    this.#scan(text, ({ source }, { from }) => offsets.push(source(from)) > 0);
    return offsets.sort((a, b) => a - b);
  }

  mask(text: string, options?: FindOptions): string {
    const matches = this.find(text, options);
    if (matches.length === 0) return text;
    let [masked, end] = ['', 0];
    for (const { from, to, secret } of matches)
      [masked, end] = [`${masked}${text.slice(end, from)}{{${secret.label}}}`, to];
    return masked + text.slice(end);
  }

  #scan(text: string, take: Take): void {
    if (this.#heads.length === 0) return;
    this.#scanRange({ text, source: (offset) => offset, ends: [] }, 0, text.length, take);
    // Away from its escapes, a layer is the same as the one before it.
    for (const layer of unescapings(text))
      for (const [from, to] of rangesAround(layer.ends, this.reach)) this.#scanRange(layer, from, to, take);
  }

  #scanRange(layer: Unescaped, from: number, to: number, take: Take): void {
    const { length: total } = skeleton.read(layer.text, from, to);
    let takenUntil: Map<Form, number> | undefined;
    for (const { size, factor, lengths } of this.#heads) {
      for (let start = -1; (start = skeleton.nextHit(this.#filter, start + 1, size, factor)) >= 0;) {
        for (const [length, lengthFactor] of lengths.get(skeleton.hash(start, size, factor)) ?? []) {
          const known =
            start + length <= total ? this.#byHash.get(skeleton.hash(start, length, lengthFactor)) : undefined;
          for (const { form, secret } of known ?? []) {
            if (form.length !== length || start < (takenUntil?.get(form) ?? 0)) continue;
            if (take(layer, skeleton.span(start, length), form, secret))
              (takenUntil ??= new Map()).set(form, start + length);
          }
        }
      }
    }
  }
}
