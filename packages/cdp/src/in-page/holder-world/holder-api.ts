import { rememberShadowRoot } from '../isolated-world/dom/flat-tree.ts';
import { elementOf } from '../isolated-world/dom/node-ids.ts';
import { emptyClipboard, offerPaste } from './clipboard.ts';
import { reportFocus } from './focus.ts';
import { turn } from './listening.ts';
import { answer, replaceOpenPopup } from './pickers.ts';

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
