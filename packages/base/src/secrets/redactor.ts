import { BY_AGENT, Matcher, PRIVATE_LABEL, formsOf, type Fingerprint } from './matcher.ts';

/** Anything shorter is in every page, so replacing it would ruin replies and give it away besides. */
export const MIN_SECRET_LENGTH = 3;

/** In our own structures these hold our own vocabulary, which must survive a password such as "click", or a picture. */
const OWN_WORDS =
  /^(Type|Kind|State|Status|Strategy|FailureReason|By|Role|Ref|Fault|Method|Button|Action|Category|Png|(Download|Goal|Participant)ID)$/;

export type SecretFilter = (secret: Fingerprint) => boolean;

/** The secrets that the session was given, as opposed to those that were typed into its pages. */
export const isGiven: SecretFilter = ({ typedBy }) => typedBy === undefined;

/**
 * The secrets to mask in what a person or a model wrote at a given time. Masking a word that they could have read on
 * the page, or had written before it was typed in private, would only tell everyone what was typed.
 */
export const inWordsOf =
  (at: number): SecretFilter =>
  ({ typedBy = BY_AGENT, draft, spared, label, since = 0 }) =>
    !draft && (typedBy === BY_AGENT || (!spared?.length && (label !== PRIVATE_LABEL || since <= at)));

/** Masks every string in plain data, other than under the keys that `spared` matches. */
export function maskStrings<T>(value: T, mask: (text: string) => string, spared = OWN_WORDS): T {
  if (value === undefined) return value;
  return JSON.parse(JSON.stringify(value), (key, item: unknown) =>
    typeof item === 'string' && !spared.test(key) ? mask(item) : item,
  ) as T;
}

/** Masks data of someone else's making, where a key or a number may be a secret too. */
export function maskData(value: unknown, mask: (text: string) => string): unknown {
  return JSON.parse(JSON.stringify(value) ?? 'null', (_key, item: unknown) => {
    if (typeof item === 'string') return mask(item);
    if (typeof item === 'number') return mask(String(item)) === String(item) ? item : mask(String(item));
    const isRecord = typeof item === 'object' && item !== null && !Array.isArray(item);
    return isRecord ? Object.fromEntries(Object.entries(item).map(([key, inner]) => [mask(key), inner])) : item;
  });
}

/** A session's secrets, and the means to replace them with their labels. */
export class Redactor {
  readonly #values = new Map<Fingerprint, string>();
  readonly #listeners = new Set<(added?: Fingerprint) => void>();
  #matcher: Matcher | undefined;
  #lastID = 0;

  get Fingerprints(): Fingerprint[] {
    return [...this.#values.keys()];
  }

  /** Hears of each change, and of the secret if one was added. Returns the function that unsubscribes. */
  Subscribe(listener: (added?: Fingerprint) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** From now on `value`, however it is formatted or encoded, leaves the session as `{{label}}`. It keeps its first label. */
  Protect(
    label: string,
    value: string,
    typing: Omit<Fingerprint, 'id' | 'label' | 'forms'> = {},
  ): Fingerprint | undefined {
    if (value.trim().length < (typing.draft ? 1 : MIN_SECRET_LENGTH)) return undefined;
    const secret = { id: ++this.#lastID, label, forms: formsOf(value), ...typing };
    this.#values.set(secret, value);
    this.#changed(secret);
    return secret;
  }

  /** For a draft, once it has turned out to be only the start of a value. */
  Withdraw(secret: Fingerprint): void {
    if (this.#values.delete(secret)) this.#changed();
  }

  /** The finished secret that has exactly this value. */
  Known(value: string): Fingerprint | undefined {
    for (const [secret, known] of this.#values) if (known === value && !secret.draft) return secret;
    return undefined;
  }

  /** Masks a string, or the strings in one of our own structures. */
  Redact<T>(value: T, applies?: SecretFilter): T {
    if (this.#values.size === 0) return value;
    const matcher = (this.#matcher ??= new Matcher(this.Fingerprints));
    const mask = (text: string) => matcher.mask(text, { applies });
    return typeof value === 'string' ? (mask(value) as T) : maskStrings(value, mask);
  }

  #changed(added?: Fingerprint): void {
    this.#matcher = undefined;
    for (const listener of this.#listeners) listener(added);
  }
}
