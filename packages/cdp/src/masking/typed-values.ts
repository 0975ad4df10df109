import {
  BY_AGENT,
  MIN_SECRET_LENGTH,
  Matcher,
  SECRET_LABEL,
  surroundingsOf,
  type Fingerprint,
  type Secrets,
} from '@wheelhouse/base';
import type { PageReport } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import { destinationOf } from '../network/hosts.ts';

/** So that a page cannot fill the session with secrets of its own making. Its fields stay masked beyond them. */
const MAX_VALUES_OF_A_DOCUMENT = 500;
const MAX_DRAFTS = 100;
const ECHO_LAG_MS = 1000;
/** Editing the middle of a value makes one at every key. */
const MAX_SLIPS = 10;

type Typed = Extract<PageReport, { kind: 'typed' }>;

interface Draft extends Typed {
  secret: Fingerprint;
}

/** Says whether any of the places was new. */
export function spare(secret: Fingerprint, places: number[]): boolean {
  const added = places.filter((place) => !secret.spared?.includes(place));
  if (added.length > 0) secret.spared = [...(secret.spared ?? []), ...added];
  return added.length > 0;
}

/** Makes secrets of what is typed into masked fields: each draft while the typing lasts, and then only the whole value. */
export class TypedValues {
  /** The last one that was typed in. */
  document: PageDocument | undefined;
  #typing: { field: number; drafts: Draft[]; tab: Tab; host: string; earlier: string[]; last?: Typed } | undefined;
  readonly #finished = new WeakMap<PageDocument, Draft[]>();

  constructor(private readonly secrets: Secrets) {}

  get isTyping(): boolean {
    return this.#typing !== undefined;
  }

  get latest(): Fingerprint | undefined {
    return this.#typing?.drafts.at(-1)?.secret;
  }

  add(typed: Typed, document: PageDocument, tab: Tab): void {
    const { field, label, value, typedBy, since, spared } = typed;
    if (this.document !== document || this.#typing?.field !== field) this.finish();
    this.document = document;
    const { host } = destinationOf(tab.frames.originOf(document.frameId));
    const typing = (this.#typing ??= { field, drafts: [], tab, host, earlier: [tab.url, tab.title] });
    typing.last = typed;
    const secret = this.secrets.Protect(label, value, { typedBy, since, spared, draft: true });
    if (secret) typing.drafts.push({ ...typed, secret });
    if (secret && since)
      for (const text of typing.earlier)
        spare(
          secret,
          new Matcher([secret]).find(text).map((match) => surroundingsOf(text, match)),
        );
    if (typing.drafts.length > MAX_DRAFTS) this.secrets.Withdraw((typing.drafts.shift() as Draft).secret);
    if (!since) this.finish();
  }

  /** A draft that no later one began with stays a secret: it may have been sent, or be the value but for a slip. A word that was erased does not. */
  finish(document = this.document, pairs: string[] = []): void {
    const typing = this.#typing;
    if (!typing || !document || document !== this.document) return;
    this.#typing = undefined;
    const { drafts, tab, host, last } = typing;
    const whole = drafts.filter(
      ({ value }) =>
        value === last?.value ||
        (!(/^\p{L}+$/u.test(value) && last?.value) &&
          !drafts.some((other) => other.value !== value && other.value.startsWith(value))),
    );
    // They had only paused, perhaps to press Show.
    const starts = (this.#finished.get(document) ?? []).filter(
      ({ field, typedBy, value }) =>
        field === last?.field && typedBy !== BY_AGENT && last.value !== value && last.value.startsWith(value),
    );
    for (const { secret } of starts) this.secrets.Withdraw(secret);
    this.#retire(drafts, tab);
    for (const draft of whole.slice(-MAX_SLIPS)) this.#keep(draft, document, host);
    for (const pair of pairs)
      if (last && !this.secrets.Known(pair))
        this.secrets.Protect(last.label, pair, { typedBy: last.typedBy, since: last.since });
  }

  /** A tab that has echoed a draft in its title or address may not have caught up yet, or ever. */
  #retire(drafts: Draft[], tab: Tab): void {
    const matcher = new Matcher(drafts.map(({ secret }) => secret));
    const shown = () => [tab.url, tab.title].flatMap((text) => matcher.find(text)).map(({ secret }) => secret);
    const lagging =
      shown().length > 0 ? drafts.slice(0, -1).filter(({ value }) => value.length >= MIN_SECRET_LENGTH) : [];
    for (const draft of drafts) if (!lagging.includes(draft)) this.secrets.Withdraw(draft.secret);
    if (lagging.length === 0) return;
    setTimeout(() => {
      const kept = shown();
      for (const { secret } of lagging) if (!kept.includes(secret)) this.secrets.Withdraw(secret);
    }, ECHO_LAG_MS).unref();
  }

  #keep(draft: Draft, document: PageDocument, host: string): void {
    const {
      value,
      typedBy,
      since,
      secret: { spared },
    } = draft;
    const earlier = this.#finished.get(document) ?? [];
    const isKnown =
      draft.label === SECRET_LABEL
        ? this.secrets.Redact(value, (secret) => !secret.draft) !== value
        : this.secrets.Known(value);
    if (isKnown || earlier.length >= MAX_VALUES_OF_A_DOCUMENT) return;
    const label = typedBy === BY_AGENT ? this.secrets.LabelForRetyping(draft.label, value, host) : draft.label;
    const secret = this.secrets.Protect(label, value, { typedBy, since, spared });
    if (secret) this.#finished.set(document, [...earlier, { ...draft, secret }]);
  }
}
