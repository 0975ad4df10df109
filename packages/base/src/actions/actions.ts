/** One element or point. The first of `Ref`, `Selector`, `Text`, and `X` with `Y` that is given counts. */
export interface ActionTarget {
  Ref?: string;
  Selector?: string;
  /** What a person reads on it. */
  Text?: string;
  /** Viewport pixels. */
  X?: number;
  Y?: number;
}

export type MouseButton = 'left' | 'middle' | 'right';
export type KeyModifier = 'Shift' | 'Control' | 'Alt' | 'Meta';

export interface FillField extends Pick<ActionTarget, 'Ref' | 'Selector'> {
  Label?: string;
  /** A list chooses several options of a multiple select. */
  Value: string | string[];
}

/** Content from the caller, a file in the upload folder, or one of the session's downloads. */
export interface UploadFile {
  Name: string;
  Text?: string;
  Base64?: string;
}

export type RemoteBrowserAction =
  | { Kind: 'navigate'; Url: string }
  | { Kind: 'back' }
  | { Kind: 'forward' }
  | { Kind: 'reload' }
  | (ActionTarget & { Kind: 'click'; Button?: MouseButton; Count?: number; Modifiers?: KeyModifier[] })
  | (ActionTarget & { Kind: 'hover' })
  | { Kind: 'drag'; From: ActionTarget; To: ActionTarget }
  | (Omit<ActionTarget, 'Text'> & { Kind: 'type'; Text: string; Submit?: boolean })
  /** With `Hold`, the key stays down until it is let `up`, or the floor changes hands. */
  | { Kind: 'key'; Key: string; Hold?: 'down' | 'up' }
  | { Kind: 'fill'; Fields: FillField[] }
  | (ActionTarget & { Kind: 'scroll'; DeltaX?: number; DeltaY?: number })
  | { Kind: 'wait'; Ms?: number; Ref?: string; Selector?: string; Text?: string; Gone?: boolean }
  | { Kind: 'tabs'; Action: 'list' | 'switch' | 'new' | 'close'; Tab?: number; Url?: string }
  | { Kind: 'dialog'; Accept: boolean; Text?: string }
  | { Kind: 'upload'; Ref?: string; Selector?: string; Files: UploadFile[] }
  | { Kind: 'resize'; Width: number; Height: number }
  | { Kind: 'inspect'; Find?: string; Cursor?: string }
  | { Kind: 'getPageText'; Cursor?: string }
  /** Describes what a target matches now, without waiting. With no target: every control on the page. */
  | (ActionTarget & { Kind: 'elements'; Focused?: boolean });

export type ActionOf<Kind extends RemoteBrowserAction['Kind']> = Extract<RemoteBrowserAction, { Kind: Kind }>;

/** A rectangle in viewport pixels. */
export interface Rectangle {
  X: number;
  Y: number;
  Width: number;
  Height: number;
}

/** An element in terms that outlast the page, so that it can be found again in another run. */
export interface PageElement {
  Ref: string;
  Role: string;
  Name: string;
  /** Unique within the element's own document or shadow root. */
  Selector: string;
  /** The text around it, which tells it from others of the same role and name. */
  Context?: string;
  /** A field for a password, a card or a one-time code. */
  Sensitive?: boolean;
  /** Within its own frame. */
  Box: Rectangle;
}

export interface RemoteBrowserActionResult {
  Success: boolean;
  CurrentUrl?: string;
  /** For a model: what happened, on the first line, then what the page shows. */
  Detail?: string;
  /** From `getPageText`. */
  Page?: { Title: string; Text: string; NextCursor?: string };
  /** From `elements`. */
  Elements?: PageElement[];
  /** Why it failed, where that is one of these. */
  Fault?: 'not-found' | 'blocked' | 'auth' | 'timeout' | 'crashed';
  /** The reply is a whole outline: the agent has another page, tab or modal before it. */
  NewView?: boolean;
}

/** Reading changes nothing, so the agent may do it while a person drives. */
export function isReadAction(action: RemoteBrowserAction): boolean {
  return action.Kind === 'tabs'
    ? action.Action === 'list'
    : ['inspect', 'getPageText', 'elements'].includes(action.Kind);
}
