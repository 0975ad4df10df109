import { MAX_CONTEXT_CHARACTERS } from '@wheelhouse/base';
import type { PageDocument } from '../browser/frames.ts';
import type { Browser } from '../context/browser.ts';

export const TYPED_PASSWORD_LABEL = 'password';
/** A page that echoes each key into its title or address is heard of late. */
const ECHO_WAIT_MS = 10_000;

/** Keeps what a person types in a password field out of all that leaves the session, from the first key on. */
export class TypedPasswords {
  #draft: { document: PageDocument; field: number; value: string; withdraw: () => void } | undefined;

  constructor(private readonly browser: Browser) {}

  /** Each value soon takes the place of the one before, or every start of the password would stay hidden. */
  edit(document: PageDocument, field: number, value: string): void {
    if (this.#draft?.document === document && this.#draft.field === field)
      setTimeout(this.#draft.withdraw, ECHO_WAIT_MS).unref();
    else this.finishEditing();
    const kept = value.slice(0, MAX_CONTEXT_CHARACTERS);
    const withdraw = this.browser.context.Secrets.Protect(TYPED_PASSWORD_LABEL, kept);
    this.#draft = { document, field, value: kept, withdraw };
  }

  /** The last value stays protected, and the page paints over it wherever it shows it. */
  finishEditing(): void {
    if (this.#draft) void this.browser.masks.mask(this.#draft.document, [this.#draft.value]);
    this.#draft = undefined;
  }
}
