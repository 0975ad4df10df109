import type { PageDialog } from '@wheelhouse/base';
import type { CDPSession } from './connection.ts';

export interface OpenDialog {
  readonly shown: PageDialog;
  /** The address of the frame that it is about. */
  readonly source: string;
  answer(accept: boolean, text?: string): Promise<unknown>;
}

/** What one tab is asking: a dialog of its page's, or our own question whether to send a form again. */
export class Dialogs {
  /** Another tab's dialog, which has stopped a process that this tab runs in. */
  foreign: OpenDialog | undefined;
  /** Counts the times that someone chose to stay, or not to send a form again. */
  stays = 0;
  #pages: OpenDialog | undefined;
  #resubmit: OpenDialog | undefined;

  constructor(
    session: CDPSession,
    maxLength: number,
    private readonly onChange: () => void,
  ) {
    session.on('Page.javascriptDialogOpening', ({ type, message, defaultPrompt, url }) => {
      this.#pages = {
        shown: {
          Kind: type,
          Message: message.slice(0, maxLength),
          DefaultText: defaultPrompt?.slice(0, maxLength) || undefined,
        },
        source: url,
        answer: (accept, promptText = defaultPrompt) =>
          session.send('Page.handleJavaScriptDialog', { accept, promptText }),
      };
      onChange();
    });
    session.on('Page.javascriptDialogClosed', ({ result }) => {
      if (!result && this.#pages?.shown.Kind === 'beforeunload') this.stays++;
      this.#pages = undefined;
      onChange();
    });
  }

  /** The page's own, which stops its process. */
  get pages(): OpenDialog | undefined {
    return this.#pages;
  }

  /** The one to answer first. */
  get open(): OpenDialog | undefined {
    return this.#pages ?? this.foreign ?? this.#resubmit;
  }

  /** It takes the place of an earlier question. Returns the function that withdraws it, which counts as a no. */
  askToResubmit(source: string, answered: (accept: boolean) => void): () => void {
    this.declineResubmit();
    const close = (accept: boolean) => {
      if (this.#resubmit !== question) return;
      this.#resubmit = undefined;
      if (!accept) this.stays++;
      answered(accept);
      this.onChange();
    };
    const question: OpenDialog = {
      shown: { Kind: 'resubmit', Message: '' },
      source,
      answer: (accept) => Promise.resolve(close(accept)),
    };
    this.#resubmit = question;
    this.onChange();
    return () => close(false);
  }

  /** Turning to anything else is a no. */
  declineResubmit(): void {
    void this.#resubmit?.answer(false);
  }

  /** The tab has closed. */
  close(): void {
    this.#pages = this.foreign = undefined;
    this.declineResubmit();
  }
}
