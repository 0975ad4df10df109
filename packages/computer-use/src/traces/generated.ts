// Learns which parts of a run's addresses the site made up, so that a replay may get others.
import { escapeRegExp, foldText } from '@wheelhouse/base';
import { FAILURE_PAGE, UUID, decoded, normalizeUrl, partsOf, withParts, type AddressPart } from './addresses.ts';
import { announcedIn } from './announcements.ts';
import { submits } from './attempts.ts';
import { typedBy, type DraftStep } from './draft.ts';
import type { ComputerUseTrace, GoalPostcondition } from './trace.ts';
import { rewritten } from './variables.ts';

/** A shorter id, such as 7, is recognised only beside its label. */
const MIN_TELLING_LENGTH = 3;
/** A number with one of these labels says where a flow is or what was asked for. */
const NAMES_NO_ID =
  /^(step|stage|page|tab|v|version|oauth|err(or)?|status|ok|success|saved|sent|done|paid|failed|amount|total|price|qty|quantity|count|limit|offset)$/i;
const NAMES_AN_ID = /s$|^.{1,2}$|(id|slug|ref|key|token|code)$/i;
const LOOKS_RANDOM = /^[a-f]{6,}$|[A-Z]{2}[a-z]|[a-z][A-Z]{2}|([a-z][A-Z].*){3}|^[A-Z]{6,}$|[b-df-hj-np-tv-xz]{5}/;
/** Such as `5012`, `order-5012`, `INV-2027-0042` and `5012.html`. */
const NUMBERED = /^([a-z]+[-_])?(\d+(?:-\d+)*)(\.[a-z]+)?$/i;

const slugOf = (text: string) =>
  foldText(text)
    .normalize('NFKD')
    .replace(/[\p{M}']/gu, '')
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '');

interface Id {
  label: string;
  value: string;
}

/** Finds the id in a text: "#7" or "Order 7" for a short one, and anywhere for the rest. */
function mentionOf({ label, value }: Id): RegExp {
  const stem = escapeRegExp(label.replace(/(e?s|_?id)$/i, '') || label);
  const before = value.length < MIN_TELLING_LENGTH ? `(?<=#|\\bno\\.? |${stem}\\w*[ :/=-]+)` : '(?<=^|[^\\w{]|_|%2F)';
  return new RegExp(`${before}${escapeRegExp(value)}(?![a-z\\d]|[.,]\\d)`, 'gi');
}

/** Goes through a run in order. An id that nothing before it named was made by the step that led to it. */
class Learner {
  /** What each placeholder stood for. */
  readonly recorded = new Map<string, string>();
  readonly #made: (Id & { name: string; isInText: boolean })[] = [];
  readonly #chosen: AddressPart[] = [];
  readonly #said: string[] = [];
  readonly typed: string[] = [];

  choose(address: string | undefined): void {
    this.#chosen.push(...partsOf(normalizeUrl(address ?? '')));
  }

  say(...texts: (string | undefined)[]): void {
    this.#said.push(...texts.filter((text) => text !== undefined));
  }

  learn(address: string | undefined, shown = ''): void {
    for (const part of partsOf(address ?? '')) {
      const id = this.#isChosen(part) ? undefined : this.#idIn(part, shown);
      if (id) this.#make(id);
    }
  }

  /** Learns an id that only the page's words give, and returns those words. */
  hear(shown = ''): { name: string; words: string } | undefined {
    const id = announcedIn(shown);
    if (!id || this.#isSaid(id) || this.#chosen.some((part) => isSameId(part, id))) return undefined;
    const name = this.#make(id);
    return name === undefined ? undefined : { name, words: id.words };
  }

  /** Returns its placeholder, if it is new. */
  #make({ label, value }: Id): string | undefined {
    if (this.#made.some((made) => isSameId(made, { label, value }))) return undefined;
    const name = `{${/^[\d-]+$/.test(value) ? 'number' : 'id'}${this.#made.length + 1}}`;
    // A slug that is just what was typed stands for itself in the page's text.
    const isInText = !this.typed.some((text) => foldText(text).includes(foldText(value)));
    this.#made.push({ label, value, name, isInText });
    this.recorded.set(name, value);
    return name;
  }

  #isSaid(id: Id): boolean {
    return [...this.#said, ...this.typed].some((text) => mentionOf(id).test(text));
  }

  /** With placeholders for the ids that have been made so far. */
  apply<T>(data: T): T {
    const inText = (text: string) =>
      this.#made.reduce((rest, id) => (id.isInText ? rest.replace(mentionOf(id), id.name) : rest), text);
    const inPart = ({ label, value, inQuery }: AddressPart) => {
      const whole = this.#made.find((id) => isSameId(id, { label, value }) && (id.isInText || !inQuery));
      return whole?.name ?? inText(value);
    };
    return rewritten(data, (text, isAddress) => (isAddress ? withParts(text, inPart) : inText(text)));
  }

  #isChosen(part: AddressPart): boolean {
    if (this.#chosen.some((chosen) => isSameId(chosen, part))) return true;
    return part.inQuery && this.typed.some((text) => foldText(text) === foldText(decoded(part.value)));
  }

  #idIn({ label, value, inQuery }: AddressPart, shown: string): Id | undefined {
    if (NAMES_NO_ID.test(label) || /[{*]|%\w+(\|\w+)?%(?![\dA-F]{2})/.test(value)) return undefined;
    const slug = slugOf(decoded(value));
    const isSlugOf = (text: string) => /\p{L}{3}/u.test(text) && `-${slug}-`.includes(`-${slugOf(text)}-`);
    const isTypedId = /\d/.test(value) && this.typed.includes(value);
    if (!inQuery && !isTypedId && this.typed.some(isSlugOf)) return { label, value };
    const [, word = /^([a-z]+)\d$/i.exec(value)?.[1], number] = NUMBERED.exec(value) ?? [];
    if (word && NAMES_NO_ID.test(word.replace(/[-_]$/, ''))) return undefined;
    const id = number ? { label: word?.slice(0, -1) ?? label, value: number } : { label, value };
    if (this.#isSaid(id) || !/^[\w.~-]+$|^\S{16,}$/.test(decoded(value)) || decoded(value).includes('/'))
      return undefined;
    if (/\d/.test(value)) return id;
    if (!NAMES_AN_ID.test(label) || FAILURE_PAGE.test(value)) return undefined;
    // The words of a fixed address, such as `thank-you`, are written out on its page.
    const isNamedSlug = value.includes('-') && (shown.includes(value) || (shown && !slugOf(shown).includes(slug)));
    return LOOKS_RANDOM.test(value) || isNamedSlug ? id : undefined;
  }
}

const isSameId = (one: Id, other: Id) =>
  one.value === other.value && (one.value.length >= MIN_TELLING_LENGTH || one.label === other.label);

/** The longest stretch of a success message without a number or an id that the run did not itself supply. */
function steadyPartOf(message: string, supplied: string[]): string | undefined {
  const isGenerated = (word: string) => {
    const bare = word.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, '');
    const isSupplied = supplied.some(
      (text) => text.split(/[^\p{L}\p{N}]+/u).includes(bare) || (bare.length > 3 && text.includes(bare)),
    );
    return (
      /\{(number|id)\d/.test(word) || (/\d/.test(word) && !word.includes('%') && !word.includes('{{') && !isSupplied)
    );
  };
  const stretches = message.replace(/[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu, (word) =>
    isGenerated(word) ? '\n' : word,
  );
  if (stretches === message) return message;
  const [longest = ''] = stretches.split('\n').sort((a, b) => b.length - a.length);
  return /\p{L}{2}/u.test(longest) ? longest.trim() : undefined;
}

type Learnable = Pick<ComputerUseTrace, 'Goal' | 'StartUrl' | 'GoalPostconditions'> & {
  Steps: DraftStep[];
};

/** The trace with a placeholder for each generated id, and what each stood for. */
export function withPlaceholders<T extends Learnable>(trace: T): { trace: T; recorded: ReadonlyMap<string, string> } {
  const learner = new Learner();
  // Another run may start at another record, such as a basket of its own.
  learner.choose(trace.StartUrl?.replace(UUID, ''));
  learner.say(trace.Goal);
  const heard = new Map<number, { name: string; words: string }>();
  const marked = trace.Steps.map((step, index) => {
    const { Action, Precondition, Postcondition, Observed } = step;
    const last = trace.Steps[index - 1];
    if (index === 0 && !trace.StartUrl) learner.choose(Precondition?.UrlPattern?.replace(UUID, ''));
    learner.learn(Precondition?.UrlPattern, last?.Observed?.Shown);
    const before = learner.apply(step);
    if (isLinkToAnnounced(step, last)) learner.learn(Observed?.Href, last?.Observed?.Shown);
    learner.choose('Url' in Action ? Action.Url : Observed?.Href);
    learner.say(Action.Target?.Name, Action.Target?.Row, Action.Target?.Repeated ? Action.Target.Context : undefined);
    learner.typed.push(...typedBy(Action));
    learner.learn(Postcondition?.UrlPattern, Observed?.Shown);
    const isSending = submits(step) && Observed?.Href === undefined && !Observed?.Refused;
    const news = isSending ? learner.hear(Observed?.Shown) : undefined;
    if (news) heard.set(index, { ...news, words: learner.apply({ Text: news.words }).Text });
    return { ...before, Postcondition: learner.apply(Postcondition) };
  });
  // A replay listens for an id only if a later step needs it.
  const Steps = marked.map((step, index) => {
    const news = heard.get(index);
    const isNeeded = news && marked.slice(index + 1).some(({ Action }) => JSON.stringify(Action).includes(news.name));
    return isNeeded ? { ...step, Postcondition: { ...step.Postcondition, Announces: news.words } } : step;
  });
  const GoalPostconditions = trace.GoalPostconditions.flatMap((given): GoalPostcondition[] => {
    if (given.Kind === 'url' && Steps.length > 0) learner.learn(given.UrlPattern, trace.Steps.at(-1)?.Observed?.Shown);
    const condition = learner.apply(given);
    if (condition.Kind !== 'visible' || condition.Target.Role || !condition.Target.Name) return [condition];
    const Name = steadyPartOf(condition.Target.Name, [trace.Goal ?? '', ...learner.typed]);
    return Name ? [{ ...condition, Target: { ...condition.Target, Name } }] : [];
  });
  return { trace: { ...trace, Steps, GoalPostconditions }, recorded: learner.recorded };
}

/** Such as "View order" under "Order 5012 is placed": the press before it made the id, and the link only carries it. */
function isLinkToAnnounced({ Action, Observed }: DraftStep, last: DraftStep | undefined): boolean {
  const shown = last?.Action.Target?.Role === 'button' ? (last.Observed?.Shown ?? '') : '';
  const isListed = Action.Target?.Row !== undefined || Action.Target?.Repeated === true;
  return (
    !isListed && partsOf(Observed?.Href ?? '').some((part) => /\d/.test(part.value) && mentionOf(part).test(shown))
  );
}

/** Version 1 wrote `{uuid}` in its patterns, but the UUID itself where it opened an address. */
export function withUuidsRestored(trace: ComputerUseTrace): ComputerUseTrace {
  const opened = trace.Steps.flatMap(({ Action }) => partsOf(('Url' in Action && Action.Url) || ''));
  const restore = ({ label, value }: AddressPart) => {
    const uuids = new Set(
      opened.filter((part) => part.label === label).flatMap((part) => part.value.match(UUID) ?? []),
    );
    return value === '{uuid}' && uuids.size === 1 ? [...uuids].join() : value;
  };
  return rewritten(trace, (text, isAddress) => (isAddress ? withParts(text, restore) : text));
}
