import { elementOf, rememberShadowRoot } from '../dom/tree.ts';
import { emptyClipboard, offerPaste, watchClipboard } from './clipboard.ts';
import { turn } from './listening.ts';
import { answer, replaceOpenPopup, watchPickers } from './pickers.ts';
import { reportFocus, watchFocus, watchPointer, watchTitle } from './status.ts';
import { watchSteps } from './steps.ts';

/** Everything that the server can ask of a document during a person's turn. */
export const holderApi = {
  answer,
  offerPaste,
  emptyClipboard,
  elementOf,

  enterShadowRoot(root: Node): void {
    rememberShadowRoot(root);
    reportFocus();
    replaceOpenPopup();
  },

  acceptOf: (input: HTMLInputElement): string => input.accept.slice(0, 2000),
  cancelChooser: (input: HTMLInputElement): void => void input.dispatchEvent(new Event('cancel', { bubbles: true })),
  stop: (): void => turn.abort(),
};

export type HolderApi = typeof holderApi;

// Runs in each document only while a person drives, in a world of its own.

// The world outlasts a turn, and a popup's first document hands it on to the next.
const world = globalThis as { holder?: HolderApi };
world.holder?.stop();
world.holder = holderApi;

watchSteps();
watchPickers();
watchClipboard();
watchPointer();
watchFocus();
watchTitle();
