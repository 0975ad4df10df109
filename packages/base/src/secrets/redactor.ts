/** Anything shorter is in every page, so replacing it would ruin replies and give it away besides. */
export const MIN_SECRET_LENGTH = 3;
/** A shorter value counts only as a whole word: a card's 123 is not in order 41234. */
const MIN_INSIDE_A_WORD_LENGTH = 6;
const MIN_TELLING_START_LENGTH = 4;

/** Fields that hold our own vocabulary, which must survive a password such as "admin". */
const OWN_WORDS = /^(Type|Kind|Change|State|Status|Strategy|FloorHolder|By|Role|Ref|Fault|Method|Format|\w*ID)$/;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

const literally = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
const bytesOf = (text: string) => [...new TextEncoder().encode(text)];

/** Encoders disagree on which characters to escape, so each character may be in any of its forms. */
function spellingsOf(character: string): string {
  if (/[a-z\d]/i.test(character)) return character;
  const percent = bytesOf(character).map((byte) => `%(?:25)?${byte.toString(16).padStart(2, '0')}`);
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
  // A reply quotes what the page shows, and that may be JSON already.
  const escaped = [character, inJson(character), inJson(inJson(character)), ENTITIES[character] ?? character];
  const forms = new Set([...escaped, ...(/\s/.test(character) ? ['+', ' '] : [])]);
  return `(?:${[percent.join(''), ...[...forms].toReversed().map(literally)].join('|')})`;
}

function patternOf(value: string): string {
  const spelled = Array.from(value, spellingsOf).join('');
  if (value.length < MIN_INSIDE_A_WORD_LENGTH) return `(?:(?<![a-z\\d])|(?<=%[a-f\\d]{2}|\\\\n))${spelled}(?![a-z\\d])`;
  const base64 = btoa(bytesOf(value).reduce((binary, byte) => binary + String.fromCharCode(byte), ''));
  return `${spelled}|${Array.from(base64.replace(/=+$/, ''), spellingsOf).join('')}`;
}

/** Replaces a session's secrets with their labels in all text that leaves it. */
export class Redactor {
  readonly #labels = new Map<string, string>();
  readonly #claims = new Map<string, number>();
  #compiled: { pattern: RegExp; labels: string[] } | undefined;

  /** Every protected value. */
  get Values(): string[] {
    return [...this.#labels.keys()];
  }

  /**
   * From now on `value`, plain or URL-, JSON-, HTML- or Base64-encoded, leaves the session as `{{label}}`. A value
   * keeps its first label. Returns the function that takes back this call, for a password that was not yet whole.
   */
  Protect(label: string, value: string): () => void {
    // An outline collapses white space.
    const forms = new Set(value.trim().length < MIN_SECRET_LENGTH ? [] : [value, value.trim().replace(/\s+/g, ' ')]);
    for (const form of forms) {
      this.#claims.set(form, (this.#claims.get(form) ?? 0) + 1);
      if (!this.#labels.has(form)) this.#labels.set(form, `{{${label}}}`);
    }
    this.#compiled = undefined;
    return () => {
      for (const form of forms) {
        const left = (this.#claims.get(form) ?? 1) - 1;
        if (left > 0) this.#claims.set(form, left);
        else for (const map of [this.#claims, this.#labels]) map.delete(form);
      }
      forms.clear();
      this.#compiled = undefined;
    };
  }

  /** Redacts a string, or every string inside plain data. */
  Redact<T>(value: T): T {
    if (this.#labels.size === 0 || value === undefined) return value;
    return JSON.parse(JSON.stringify(value), (key, item: unknown) =>
      typeof item === 'string' && !OWN_WORDS.test(key) ? this.#text(item) : item,
    ) as T;
  }

  #text(text: string): string {
    const { pattern, labels } = (this.#compiled ??= this.#compile());
    const whole = text.replace(pattern, (match, ...groups: unknown[]) => {
      return labels.find((_label, index) => groups[index] !== undefined) ?? match;
    });
    // Long text is cut short with an ellipsis, and the cut may fall inside a secret.
    return whole.replace(/[^…]*…/gy, (part) => `${this.#withoutStartOfSecret(part.slice(0, -1))}…`);
  }

  #withoutStartOfSecret(text: string): string {
    for (const [value, label] of this.#labels) {
      for (const form of [value, encodeURIComponent(value.toWellFormed())]) {
        for (let length = Math.min(form.length, text.length); length >= MIN_TELLING_START_LENGTH; length--) {
          if (text.endsWith(form.slice(0, length))) return text.slice(0, -length) + label;
        }
      }
    }
    return text;
  }

  #compile(): { pattern: RegExp; labels: string[] } {
    // Longest first, so that a secret which contains another is replaced whole.
    const secrets = [...this.#labels].sort(([a], [b]) => b.length - a.length);
    const labels = secrets.map(([, label]) => label);
    // A label stays as it is, even if a secret is a part of it.
    const parts = [...new Set(labels.map(literally)), ...secrets.map(([value]) => `(${patternOf(value)})`)];
    return { pattern: new RegExp(parts.join('|'), 'gi'), labels };
  }
}
