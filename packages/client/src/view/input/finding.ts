import {
  MAX_FIND_LENGTH,
  type FoundMatches,
  type HolderMessage,
  type HumanInputOf,
  type RemoteBrowserHumanInput,
} from '@wheelhouse/base';

/** Without the page's answer by then, the bar opens: a word in the wrong search does less harm than one in a form. */
const ANSWER_TIMEOUT_MS = 4000;

type Step = NonNullable<HumanInputOf<'find'>['Step']>;
type Shortcut = HumanInputOf<'find-key'>;

/** The state of the find bar, and the choice of whether a key is for it or for the page. */
export class Finding {
  isOpen = false;
  text = '';
  /** Unset until the page has been searched. */
  matches: FoundMatches | undefined;
  /** Counts the times that the bar is to take the keyboard. */
  summons = 0;
  /** The whole text is selected, so that typing replaces it. */
  isSelected = false;
  /** What is typed while the page has yet to say whether it takes the shortcut. */
  #pending: { shortcut: Shortcut; typed: RemoteBrowserHumanInput[]; timer: ReturnType<typeof setTimeout> } | undefined;

  constructor(
    private readonly send: (input: RemoteBrowserHumanInput) => void,
    private readonly onChange: () => void,
    signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => clearTimeout(this.#pending?.timer));
  }

  /** Takes all that is typed for the page. */
  route(input: RemoteBrowserHumanInput): void {
    if (this.#pending) return void this.#pending.typed.push(input);
    if (input.Kind === 'find-key')
      this.#pending = { shortcut: input, typed: [], timer: setTimeout(() => this.#decide(false), ANSWER_TIMEOUT_MS) };
    this.send(input);
    if (this.isOpen && input.Kind === 'key-down' && input.Key === 'Escape') this.close();
  }

  hear(message: Extract<HolderMessage, { Kind: 'find-key' | 'found' }>): void {
    if (message.Kind === 'find-key') return this.#decide(message.Taken);
    // A search from before a reconnection has left its marks.
    if (!this.isOpen && message.Matches) this.send({ Kind: 'end-find' });
    this.matches = this.isOpen ? message.Matches : undefined;
    this.onChange();
  }

  open(): void {
    if (!this.isOpen && this.text) this.send({ Kind: 'find', Text: this.text });
    this.isOpen = this.isSelected = true;
    this.summons++;
    this.onChange();
  }

  close(): void {
    this.isOpen = false;
    this.matches = undefined;
    this.send({ Kind: 'end-find' });
    this.onChange();
  }

  search(text: string): void {
    this.text = text.slice(0, MAX_FIND_LENGTH);
    this.isSelected = false;
    this.send({ Kind: 'find', Text: this.text });
    this.onChange();
  }

  step(Step: Step): void {
    this.send({ Kind: 'find', Text: this.text, Step });
  }

  /** Carries out a key that is meant for the bar. Says whether it was one. */
  command(input: RemoteBrowserHumanInput): boolean {
    if (input.Kind !== 'find-key' && input.Kind !== 'key-down' && input.Kind !== 'key') return false;
    const way = input.Modifiers?.includes('Shift') ? 'previous' : 'next';
    if (input.Kind === 'find-key') {
      const steps = input.Key !== 'f' && this.isOpen && this.text !== '';
      if (steps) this.step(way);
      else this.open();
    } else if (input.Key === 'Enter') this.step(way);
    else if (input.Key === 'Escape') this.close();
    else return false;
    return true;
  }

  #decide(isTaken: boolean): void {
    const pending = this.#pending;
    if (!pending) return;
    clearTimeout(pending.timer);
    // Still pending, since the keyboard's move to the bar commits what an input method holds.
    const { summons } = this;
    if (!isTaken) this.command(pending.shortcut);
    this.#pending = undefined;
    let isForBar = this.summons !== summons;
    if (isForBar) this.send({ Kind: 'release' });
    for (const input of pending.typed) {
      if (!isForBar) this.route(input);
      else if (!this.command(input)) this.#edit(input);
      isForBar &&= this.isOpen;
    }
  }

  #edit(input: RemoteBrowserHumanInput): void {
    const kept = this.isSelected ? '' : this.text;
    if (input.Kind === 'text' || input.Kind === 'paste') return this.search(kept + input.Text);
    if (input.Kind !== 'key-down' && input.Kind !== 'key') return;
    const isShortcut = input.Modifiers?.some((name) => name !== 'Shift');
    if (input.Key === 'Backspace') this.search(Array.from(kept).slice(0, -1).join(''));
    else if (!isShortcut && Array.from(input.Key).length === 1) this.search(kept + input.Key);
  }
}
