// What a driver tells people about the parts of a browser that its picture does not show.
import type { Rectangle } from '../results/report.ts';

export interface ListOption {
  Label: string;
  Group?: string;
  Disabled?: boolean;
}

export type PickerType = 'date' | 'time' | 'datetime-local' | 'month' | 'week' | 'color';

/** `Label` names the field, and `Box` is where it is in the viewport. */
export type FieldQuestion = { Label: string; Box: Rectangle } &
  /** `Selected` is an index, or -1. `Omitted` counts the options beyond the limit. */
  (
    | { Kind: 'list'; Options: ListOption[]; Selected: number; Omitted: number }
    | { Kind: 'picker'; Type: PickerType; Value: string; Min: string; Max: string; Step: string }
  );

export type PageQuestion =
  | FieldQuestion
  | { Kind: 'files'; Multiple: boolean; Accept: string }
  | { Kind: 'sign-in'; Origin: string; Realm: string };

/** Something that the page is waiting for a person to answer, and that everyone may see. */
export type PagePrompt = PageQuestion & { PromptID: number };

/** For the holder of the wheel alone. It enters no event stream or log. */
export type HolderMessage =
  /** What they copied. */
  | { Kind: 'clipboard'; Text: string }
  /** The CSS keyword and the tooltip of what their pointer is over. */
  | { Kind: 'cursor'; Cursor: string; Tooltip: string }
  /** The `inputmode` of the focused field, or `none` where there is nothing to type in. */
  | { Kind: 'focus'; InputMode: string }
  /** Their click was on a field, or moved the focus to one, so a phone should raise its keyboard. */
  | { Kind: 'keyboard' }
  | { Kind: 'history'; CanGoBack: boolean; CanGoForward: boolean }
  /** They asked for a context menu where the page has none of its own. */
  | { Kind: 'menu'; Link?: string; Selection: boolean; Editable: boolean }
  /** Something that they asked for failed after it had been accepted. */
  | { Kind: 'failure'; Reason: string };
