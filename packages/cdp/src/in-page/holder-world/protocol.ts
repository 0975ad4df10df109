// What the server and the script that serves a person's turn agree on.
import type { FieldQuestion, HolderMessage } from '@wheelhouse/base';
import type { Described } from '../protocol.ts';

export const HOLDER_WORLD = 'wheelhouse-holder';
/** The function through which the script reports. It exists only in its own world. */
export const HOLDER_BINDING = 'wheelhouseReport';

/** One thing that a person did. A sensitive field's has no `value`. */
export type Deed =
  | { verb: 'clicked' | 'checked' | 'unchecked'; target: Described }
  | { verb: 'dragged'; target: Described; onto?: Described }
  | { verb: 'typed' | 'chose'; target: Described; value?: string }
  | { verb: 'entered'; target: Described };

export type Report =
  | { kind: 'tell'; message: HolderMessage }
  | { kind: 'deed'; deed: Deed }
  | { kind: 'title'; title: string }
  /** What a password field holds after an edit. */
  | { kind: 'password'; field: number; value: string }
  /** They have left the field that they were editing, or sent its form. */
  | { kind: 'edited' }
  /** Its `Box` is in the frame's own coordinates. Without a question, the field has lost the focus. */
  | { kind: 'question'; question?: FieldQuestion }
  /** The focus may be inside this element's closed shadow root. */
  | { kind: 'host'; id: number };
