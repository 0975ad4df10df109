// Lists of options that a page draws itself.
import { WheelhouseError } from '@wheelhouse/base';
import type { Choice, FieldValue, Suggestion } from '@wheelhouse/page';
import type { ActionContext } from '../context/action-context.ts';
import { chordOf } from '../input/keys.ts';
import { normalized } from '../perception/outline.ts';
import type { Located } from '../perception/refs.ts';
import { findFocus, press } from './keyboard.ts';
import { clickElement } from './pointer.ts';
import { BUSY_TIMEOUT_MS } from './settle.ts';
import { search } from './targets.ts';

/** Matches up to this tier are on an option's whole name, not a part of it. */
const WHOLE_NAME_TIER = 1;

/** What a list says when it has nothing to offer, or offers to do with the text. */
const NO_SUGGESTION = /^(\+ ?)?(no|nothing|not found|create|add|new|use|search|searching|loading|keine?|aucune?)\b/i;

export class DrawnList {
  /** The full names of the options that were clicked. */
  readonly clicked: string[] = [];
  #wasOpened = false;

  constructor(
    private readonly ctx: ActionContext,
    private readonly field: Located,
  ) {}

  /** Leaves these options chosen and no others. Returns them, split if they came as one comma-separated text. */
  async replace(given: string[]): Promise<string[]> {
    const options = await this.#splitOptions(given);
    const before = await this.#choices();
    let marked: { others: string[]; areTicks?: boolean } = { others: [] };
    for (const option of options) {
      if (before?.some(({ name }) => isSameChoice(name, option, true))) continue;
      const shown = await this.#reveal(option);
      const marks =
        shown && !before && (await this.ctx.ask(shown.document.call('marksAround', shown.id, options.length > 1)));
      if (marks && option === options[0]) marked = marks;
      const [match] = (await search(this.ctx, { Option: option })).best;
      this.clicked.push(...(match?.answer.found.map(({ name }) => name) ?? []));
      // A click on an option that is already chosen would deselect it.
      if (!marks || !marks.marked) await clickElement(this.ctx, { Option: option });
    }
    // Where the field shows its choices, a mark may only be the list's highlight.
    if (await this.#choices()) await this.#removeOthers(options, before ?? []);
    else
      for (const name of marked.others)
        if (!options.some((option) => isSameChoice(name, option))) await this.#unmark(name, marked.areTicks);
    await this.#close(options);
    return options;
  }

  /**
   * What is typed into such a list counts only once its option is chosen: the one of that name, or else the only one.
   * Where the field does not say that it has a list, a link would lead away from the form.
   */
  async takeSuggestion(text: string, isDeclared: boolean): Promise<{ chosen?: string; offered: Suggestion[] }> {
    const { ctx, field } = this;
    await this.#settle();
    const offered = (await ctx.ask(field.document.call('suggestionsOf', field.id))) ?? [];
    const safe = offered.filter(({ leaves }) => isDeclared || !leaves);
    const isOnly = ({ name, leaves }: Suggestion) =>
      offered.length === 1 &&
      !leaves &&
      wordsStartAlike(name, text) &&
      (!NO_SUGGESTION.test(name) || normalized(name).startsWith(normalized(text)));
    const [best, rival] =
      [
        safe.filter(({ name }) => normalized(name) === normalized(text)),
        safe.filter(({ title }) => normalized(title) === normalized(text)),
        safe.filter(isOnly),
      ].find(({ length }) => length > 0) ?? [];
    // The list may be in another frame, or far from its field.
    const target = best ? !rival && { document: field.document, id: best.id } : isDeclared && (await this.#shown(text));
    if (!target) return { offered };
    const before = await this.#choices();
    const chosen = best?.name ?? text;
    await clickElement(ctx, target).catch((error: unknown) => {
      // A list is drawn afresh with each answer from its server.
      if (!(error instanceof WheelhouseError) || error.Code !== 'not-found') throw error;
      return clickElement(ctx, { Option: chosen });
    });
    if (before) await this.#removeOthers([text, chosen], before);
    return { chosen, offered };
  }

  async #splitOptions(given: string[]): Promise<string[]> {
    const parts = given.length === 1 ? given.join().split(/,\s*/).filter(Boolean) : given;
    if (parts.length === given.length) return given;
    const [first = ''] = parts;
    await this.#open(first);
    const isHeld = (await this.#choices())?.some(({ name }) => isSameChoice(name, first, true));
    return !(await this.#shown(given.join())) && (isHeld || (await this.#shown(first))) ? parts : given;
  }

  #read(): Promise<FieldValue | undefined> {
    return this.ctx.ask(this.field.document.call('readField', this.field.id));
  }

  async #choices(): Promise<Choice[] | undefined> {
    await this.#settle();
    return (await this.#read())?.choices;
  }

  #settle(): Promise<unknown> {
    return this.ctx.ask(this.field.document.call('settle', BUSY_TIMEOUT_MS));
  }

  /** The one option with this name, once the page has drawn what it is about to. */
  async #shown(Option: string): Promise<Located | undefined> {
    await this.#settle();
    const [match] = (await search(this.ctx, { Option })).best;
    const id =
      match?.answer.count === 1 && match.answer.tier <= WHOLE_NAME_TIER ? match.answer.found[0]?.id : undefined;
    return match && id !== undefined ? { document: match.document, id } : undefined;
  }

  async #state() {
    await this.#settle();
    return this.ctx.ask(this.field.document.call('listState', this.field.id));
  }

  /** Some lists close after each choice, and some never say whether they are open. */
  async #open(option: string): Promise<void> {
    const { ctx, field } = this;
    if ((await this.#state()) !== 'closed' || (this.#wasOpened && (await this.#shown(option)))) return;
    this.#wasOpened = true;
    await clickElement(ctx, field);
    // A click that reaches only the field's label gives it the focus and no more.
    if ((await this.#state()) === 'closed' && (await findFocus(ctx))?.id === field.id)
      await press(ctx, chordOf('ArrowDown'));
  }

  /**
   * An open list would cover the next field. It stays open if the field is still empty, since it may need an Apply
   * click.
   */
  async #close(options: string[]): Promise<void> {
    if ((await this.#state()) !== 'open') return;
    const read = await this.#read();
    if (!read || !(read.choices ?? read.value) || !showsChoice(read, options)) return;
    this.ctx.signal.throwIfAborted();
    // Removing a chip may have moved the focus.
    await this.ctx.ask(this.field.document.call('focusField', this.field.id, 'end'));
    await press(this.ctx, chordOf('Escape'));
  }

  /** A list that is long, or comes from a server, shows an option only once its name is typed. */
  async #reveal(option: string): Promise<Located | undefined> {
    const { ctx } = this;
    await this.#open(option);
    const shown = await this.#shown(option);
    if (shown || (await search(ctx, { Option: option })).best.length > 0) return shown;
    const focus = await findFocus(ctx);
    const searches = focus?.value === '' && !focus.readOnly && !ctx.secretFor;
    if (!searches) return undefined;
    for (const character of option) await press(ctx, chordOf(character));
    const found = await this.#shown(option);
    if (found || (await search(ctx, { Option: option })).best.length > 0) return found;
    // The failure then shows what the list does offer.
    for (const _character of option) await press(ctx, chordOf('Backspace'));
    return undefined;
  }

  /** A list that takes only one choice has moved its mark by itself. */
  async #unmark(option: string, isTick = false): Promise<void> {
    if (isTick && (await this.#state()) === 'closed' && !(await this.#read())?.beside?.includes(option)) return;
    await this.#open(option);
    const shown = await this.#shown(option);
    if (shown && (await this.ctx.ask(shown.document.call('marksAround', shown.id, true)))?.marked)
      await clickElement(this.ctx, { Option: option });
  }

  async #toggle(option: string): Promise<void> {
    await this.#open(option);
    if (await this.#shown(option)) await clickElement(this.ctx, { Option: option });
  }

  /** Only what was chosen before is taken out: a new chip may go by another name than its option. */
  async #removeOthers(options: string[], before: Choice[]): Promise<void> {
    const spared = new Set((await this.#choices())?.map(({ name }) => name));
    for (const { name } of before) spared.delete(name);
    for (;;) {
      const held = (await this.#choices()) ?? [];
      const other = held.find(
        ({ name }) => !spared.has(name) && !options.some((option) => isSameChoice(name, option, true)),
      );
      if (!other) return;
      // Each is tried once. One that stays is reported when the field is read back.
      spared.add(other.name);
      if (other.remover === undefined) await this.#toggle(other.name);
      else await clickElement(this.ctx, { document: this.field.document, id: other.remover });
    }
  }
}

const wordsOf = (text: string): string[] => normalized(text).match(/[\p{L}\p{N}+#]+/gu) ?? [];

/** Whether each typed word begins a word of the name, as "10 Down St" does in "10 Downing Street". 1 is not 12. */
export function wordsStartAlike(name: string, typed: string): boolean {
  const begins = (word: string) => (other: string) =>
    /^\d+$/.test(word) && word !== typed.trim() ? other === word : other.startsWith(word);
  return (
    wordsOf(typed).every((word) => wordsOf(name).some(begins(word))) ||
    (/\D/.test(typed) && normalized(name).includes(normalized(typed)) && !/^\d/.test(typed))
  );
}

/** A list may put a code or a flag beside an option's name. `exactly` allows for none. */
export function isSameChoice(shown: string, option: string, exactly = false): boolean {
  const [a = '', b = ''] = [shown, option].map((text) => ` ${wordsOf(text).join(' ')} `);
  return a === b || (!exactly && (a.includes(b) || b.includes(a)));
}

/** A list shows what was chosen one by one, in its own text, as a count, or somewhere outside the field. */
export function showsChoice({ value, choices }: FieldValue, options: string[]): boolean {
  const counts = options.length > 1 && parseInt(value) === options.length;
  if (!choices)
    return (
      value === '' ||
      counts ||
      (options.length > 0 && options.every((option) => normalized(value).includes(normalized(option))))
    );
  const areWanted = choices.every(({ name }) =>
    options.some((option) => isSameChoice(name, option) || normalized(name).includes(normalized(option))),
  );
  return areWanted && (choices.length === options.length || counts);
}
