import {
  MAX_CHOSEN_BYTES,
  WheelhouseError,
  type HumanInputOf,
  type PagePrompt,
  type PageQuestion,
} from '@wheelhouse/base';
import type { Browser } from '../session/browser.ts';

export type Answer = HumanInputOf<'answer-list' | 'answer-picker' | 'answer-files' | 'answer-sign-in'>;

/** Whoever asks a question. Exactly one of its functions is called. */
export interface Asker {
  answered(answer: Answer): Promise<unknown> | void;
  dismissed?(): void;
  /** The question is dismissed as soon as this is true. */
  isMoot(): boolean;
}

/** The one question that the page is putting to the person who drives. */
export class Prompts {
  static #count = 0;
  #open: { prompt: PagePrompt; asker: Asker } | undefined;

  constructor(private readonly browser: Browser) {}

  get current(): PagePrompt | undefined {
    return this.#open?.prompt;
  }

  ask(question: PageQuestion, asker: Asker): void {
    this.#open?.asker.dismissed?.();
    this.#open = { prompt: { ...question, PromptID: ++Prompts.#count }, asker };
    this.browser.report({ Type: 'prompt', Prompt: this.#open.prompt });
  }

  /** Throws, and leaves the question open, unless the answer fits it. */
  check(answer: Answer): void {
    const prompt = this.current;
    if (prompt?.PromptID !== answer.PromptID)
      throw new WheelhouseError(
        'refused',
        "The page is no longer asking that. The session's Prompt says what it asks.",
      );
    const fault = faultOf(answer, prompt);
    if (fault) throw new WheelhouseError('bad-input', fault);
  }

  async answer(answer: Answer): Promise<void> {
    this.check(answer);
    await this.#close()?.answered(answer);
  }

  dismiss(): void {
    this.#close()?.dismissed?.();
  }

  /** A list or a picker, unlike a dialog, closes when the person turns to something else. */
  dismissPopup(): void {
    if (this.current?.Kind === 'list' || this.current?.Kind === 'picker') this.dismiss();
  }

  dismissIfMoot(): void {
    if (this.#open?.asker.isMoot()) this.dismiss();
  }

  #close(): Asker | undefined {
    const asker = this.#open?.asker;
    this.#open = undefined;
    if (asker) this.browser.report({ Type: 'prompt', Prompt: null });
    return asker;
  }
}

function faultOf(answer: Answer, prompt: PagePrompt): string | undefined {
  if (answer.Kind !== `answer-${prompt.Kind}`) return `This prompt takes answer-${prompt.Kind}, or dismiss.`;
  if (answer.Kind === 'answer-list' && prompt.Kind === 'list') {
    const option = prompt.Options[answer.Index];
    if (!option || option.Disabled) return `Option ${answer.Index} cannot be chosen. Give the index of an enabled one.`;
  }
  if (answer.Kind === 'answer-files' && prompt.Kind === 'files') {
    if (answer.Files.length > 1 && !prompt.Multiple) return 'The page takes one file. Choose one.';
    const bytes = answer.Files.reduce((sum, { Base64 }) => sum + Buffer.byteLength(Base64, 'base64'), 0);
    if (bytes > MAX_CHOSEN_BYTES) return `The files are over ${MAX_CHOSEN_BYTES / 1024 ** 2} MB. Choose smaller ones.`;
  }
  return undefined;
}
