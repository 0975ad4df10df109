// What the server and the scripts inside a page agree on.
import type {
  FieldQuestion,
  Fingerprint,
  HolderMessage,
  Meaning,
  Message,
  PageElement,
  PageNotice,
  Rectangle,
} from '@wheelhouse/base';

export interface Point {
  x: number;
  y: number;
}

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** An element as a reply names it. `id` is stable within its document. */
export interface Described {
  id: number;
  role: string;
  name: string;
  /** For an element without a name: its class, id or address. */
  hint?: string;
}

export type Identified = Omit<PageElement, 'Ref'> & { id: number };

/** What some elements meant at one moment, and the document's address then. */
export interface Meanings {
  address: string;
  elements: (Meaning & { id: number; Name: string })[];
}

/** One line of an outline. A `gap` stands for content that is too far from the view to have been read. */
export interface Line extends Described {
  /** Unique among the document's lines, and the same in the next reading. */
  key: string;
  depth: number;
  /** Pixels from the view: negative above it, 0 inside. */
  distance: number;
  value?: string;
  options?: string[];
  states?: string[];
  /** In a plain word, for a shape or an element without a name. */
  colour?: string;
  actionable?: boolean;
  focused?: boolean;
  /** What joins it to the line before, when both are in one paragraph. */
  glue?: string;
  /** Its name is already part of the row above. */
  inRow?: boolean;
  /** In navigation, a sidebar or a footer. */
  aside?: boolean;
  /** Fixed on screen, wherever the page is scrolled. */
  floating?: boolean;
  /** Inside something that the action changed. */
  fresh?: boolean;
  frame?: { id: string; view: Box };
  fingerprint?: string;
}

/** How an element was last reported. A ref is refused once that no longer holds. */
export type Reported = { name: string } | { fingerprint: string };

export interface ReadOptions {
  /** Read the whole document, not only what is near the view. */
  whole?: boolean;
  /** The part of a frame's document that is on screen, in its own coordinates. */
  view?: Box;
  /** With `whole`: stop once there are this many lines. */
  maxLines?: number;
  /** With `whole`: a long page may leave out the parts that do not hold this text. */
  mentioning?: string;
}

export interface Reading {
  lines: Line[];
  /** Keys of the previous reading that have left the page, rather than only the view. */
  gone: string[];
  /** For each of those, a number that the lines of one removed or hidden part share. */
  goneWith?: number[];
  /** The start of the selected text. */
  selection?: string;
  title: string;
  modal: boolean;
  /** That of the `MaskState` with which it was read. */
  maskVersion: number;
  /** `maxLines` or `mentioning` left some of it out. */
  cutShort: boolean;
  scroll: { top: number; range: number };
  /** Elements that may hold a closed shadow root which came with the markup. */
  possibleHosts: number[];
}

export type Query = { selector: string } | { text: string } | { label: string } | { option: string };

export interface Matches {
  /** Lower is a better kind of match. */
  tier: number;
  count: number;
  ids: number[];
  /** The first few. */
  found: (Described & { context?: string })[];
  /** Matches that a person could not see. */
  hidden: number;
  invalid?: boolean;
}

/** `fill` needs no clear spot for the pointer; `hover` needs no enabled element; `reveal` needs neither. */
export type Purpose = 'click' | 'hover' | 'fill' | 'reveal';

export type Obstacle =
  | { obstacle: 'gone' }
  /** `slightly` is by no more than a count or a mark of its state. */
  | { obstacle: 'renamed'; target: Described; slightly: boolean }
  | { obstacle: 'hidden' | 'disabled' | 'moving'; target: Described; shownByHovering?: number }
  | { obstacle: 'covered'; target: Described; cover: Described };

export interface Aimed {
  target: Described;
  point: Point;
  /** The element's box, measured from `point`. */
  around?: Rectangle;
  scrolled: boolean;
  /** It opens a popup of the browser's, which neither a screenshot nor the outline shows. */
  nativePicker?: boolean;
  /** For `hover`: where it leads, if it is a link or lies in one. */
  href?: string;
  /** The first step of filling or typing, where it could be taken along with the aim. */
  plan?: FillPlan;
  focus?: Focus;
}

export interface AimOptions {
  purpose: Purpose;
  reported?: Reported;
  /** After the wait for stillness has run out. */
  evenIfMoving?: boolean;
  /** If it is a plain text field, focus it as well: to be filled with `value`, or else to be typed in. */
  prepare?: { value?: string };
}

export interface Focus extends Described {
  takesText: boolean;
  readOnly: boolean;
  /** A list, a canvas or the hidden field of a terminal, whose value says nothing about what was typed. */
  handlesKeysItself: boolean;
  /** It takes Control as Control on every platform. */
  isTerminal?: boolean;
  /** Undefined for a password. */
  value?: string;
  length: number;
}

/** What one more ancestor of a control adds to the text around it. */
export interface Ring {
  before: string;
  after: string;
  holder?: 'row' | 'form' | 'dialog';
  /** It adds a field for a card or a bank account, or a frame that seems to hold one. */
  takesCard: boolean;

  /** The text fields that it adds, other than sensitive ones. */
  fields: { name: string; value: string }[];
  /** The options and radio buttons that are chosen there. */
  choices: string[];
}

/** What the page shows of a control's purpose. */
export interface Clues extends Described {
  /** A `link` looks like one, and not like a button. `opener` shows a menu or a panel, or makes a choice. */
  acts: 'submit' | 'button' | 'link' | 'opener';
  inNavigation: boolean;
  /** Nearest first. */
  rings: Ring[];
}

export interface SettleResult {
  busy: boolean;
  /** A download or the closing of the window has begun, and the browser is about to say so. */
  download: boolean;
  closing: boolean;
  /** Whether there was anything to wait for. */
  waited: boolean;
  /** It still shows a spinner or the like that the action brought. */
  working: boolean;
  mayHaveRepainted: boolean;
  /** The field that stopped its form, and what the browser says in the bubble there. */
  validationError?: { field: Described; message: string };
  preview?: Preview;
}

/** A look at a document that has just settled. It saves a round trip, and counts only once the server accepts it. */
export interface Preview {
  reading: Reading;
  /** What the fields that the action filled hold now, by id. */
  fields: Record<number, FieldValue | undefined>;
}

export type FillPlan =
  | { method: 'insert' | 'suggest' | 'edit' | 'paste' | 'slide' | 'done'; expected: string }
  /** For a checkbox or a radio button, which needs no click if it is as wanted. */
  | { method: 'click' | 'done'; id: number; expected: string }
  | { method: 'boxes'; ids: number[]; expected: string }
  | { method: 'choose'; expected: string; options: string[] }
  /** `days` are written YYYY-MM-DD. */
  | { method: 'pick'; expected: string; days: string[] }
  | { method: 'refuse'; reason: Message; mayChange?: boolean };

export interface FieldValue {
  value: string;
  secret: boolean;
  isPassword?: boolean;
  /** For a list that the page draws, if it shows its choices one by one. */
  choices?: Choice[];
  /** What the page marks as chosen, or shows beside the field, outside the field's own value. */
  beside?: string[];
  caveat?: EditorCaveat;
  /** For a date that was picked: whether the value is that date, in the page's format. */
  showsDays?: boolean;
  /** The field that the page has drawn in its place, whose value this is. */
  redrawnAs?: number;
}

/** How the text that was read from an editor falls short of what it holds. */
export type EditorCaveat = 'only-lines-in-view' | 'tabs-shown-as-spaces';

/** An item of a field's open list. */
export interface Suggestion {
  id: number;
  name: string;
  /** Its first line, without a description below or beside it. */
  title: string;
  /** It is a link to another page. */
  leaves: boolean;
}

/** The next thing to do in a date picker. `view` names what it shows now. */
export type PickerStep =
  | { step: 'day' | 'move' | 'zoom'; id: number; view: string }
  | { step: 'set' | 'end'; view: string }
  /** `nearest` are days of the same month that can be picked. */
  | { step: 'disabled'; view: string; nearest?: number[] }
  | { step: 'closed'; opener?: number; isEditable: boolean };

export interface Choice {
  name: string;
  /** The cross that takes it out. */
  remover?: number;
}

/** What a person's search finds in one document. `current` is the index at which it was, or would now be. */
export interface TextMatches {
  count: number;
  hasMore: boolean;
  current?: number;
}

/** The text of the comment node that the two worlds hold. */
export const BRIDGE_TEXT = 'wheelhouse:bridge';

/** The two worlds of a page share only its DOM, so they talk in events on a node that both hold. */
export const SIGNAL = {
  begin: 'wheelhouse:begin',
  /** What runs next was caused by the action. */
  attribute: 'wheelhouse:attribute',
  /** Scripts that the action asked for are on their way, and will run without any event before them. */
  expectScripts: 'wheelhouse:expect-scripts',
  end: 'wheelhouse:end',
  closedRoot: 'wheelhouse:closed-root',
  /** On an element that has been given a shadow root, and on a field whose value a script has set. No mutation tells of either. */
  shadowRoot: 'wheelhouse:shadow-root',
  valueSet: 'wheelhouse:value-set',
  /** On the window, when the page begins to write to the clipboard, and as a clipboard event with what it has written. */
  copying: 'wheelhouse:copying',
  copied: 'wheelhouse:copied',
  /** On the window, with the method by which the page reads the clipboard. It is cancelled if a person will be asked. */
  askClipboard: 'wheelhouse:ask-clipboard',
  /** Their answer, as a clipboard event. It has no data if they refused. */
  clipboardGiven: 'wheelhouse:clipboard-given',
  /** On the window, with what the page asked the browser for, whether it was given, and any text. */
  asked: 'wheelhouse:asked',
  /** On a canvas that has been drawn on. */
  drawn: 'wheelhouse:drawn',
  /** On the window, when the bars on secrets have changed. */
  masked: 'wheelhouse:masked',
  print: 'wheelhouse:print',
  /** With a `blob:` address and its file; with an address, which stays valid if the event is cancelled. */
  blobMade: 'wheelhouse:blob-made',
  blobRevoked: 'wheelhouse:blob-revoked',
  /** On an editor, and in answer, with the text of its model. */
  askEditor: 'wheelhouse:ask-editor',
  editorText: 'wheelhouse:editor-text',
  // Questions, to which cancelling the event means yes.
  isListening: 'wheelhouse:is-listening',
  isBusy: 'wheelhouse:is-busy',
  /** Whether the script that has just run was caused by the action. */
  isCaused: 'wheelhouse:is-caused',
  isAnimating: 'wheelhouse:is-animating',
  /** Clicks or drops. Most elements take neither, which one question tells. */
  takesPointer: 'wheelhouse:takes-pointer',
  takesDoubleClicks: 'wheelhouse:takes-double-clicks',
  takesEverything: 'wheelhouse:takes-everything',
  takesClicks: 'wheelhouse:takes-clicks',
  takesDrops: 'wheelhouse:takes-drops',
  beginDrag: 'wheelhouse:begin-drag',
  endDrag: 'wheelhouse:end-drag',
  wasDropped: 'wheelhouse:was-dropped',
  wasDropTaken: 'wheelhouse:was-drop-taken',
} as const;

/** The highlight that draws the bars on secrets. */
export const SECRET_HIGHLIGHT = 'wheelhouse-secret';

/** What every document needs to know in order to mask. */
export interface MaskState {
  version: number;
  secrets: Fingerprint[];
  /** Whose input the page is getting: a participant's id, or `BY_AGENT`. */
  actor: string;
  /** The participant who alone sees the picture. */
  privateTo?: string;
}

/** The function through which a document reports to the server. It exists only in our own world. */
export const BINDING = 'wheelhouseReport';

/** One thing that a person did. A sensitive field's has no `value`. */
export type HumanStep =
  | { verb: 'clicked' | 'middle-clicked' | 'checked' | 'unchecked'; target: Described }
  | { verb: 'dragged'; target: Described; onto?: Described }
  | { verb: 'typed' | 'chose'; target: Described; value?: string }
  | { verb: 'entered'; target: Described };

export type PageReport =
  | { kind: 'tell'; message: HolderMessage; turnNumber: number }
  | { kind: 'step'; step: HumanStep; turnNumber: number }
  | { kind: 'notice'; notice: PageNotice; source?: number }
  /** What this element has shown were no messages after all. */
  | { kind: 'withdraw'; source: number }
  | { kind: 'title'; title: string }
  /** The document waits for `resumeNavigation` before it goes to a PDF that it has made. */
  | { kind: 'leaving-for-blob'; url: string }
  /** A copy of the document to print, unless it is too large. */
  | { kind: 'print'; title: string; html?: string }
  /** What a masked field holds after an edit. Without `since`, a whole value that its checksum has proved. */
  | { kind: 'typed'; field: number; label: string; value: string; typedBy: string; since?: number; spared?: number[] }
  /** `pairs` are the names and values of boxes that hold one character each. */
  | { kind: 'typing-ended'; pairs: string[] }
  /** They have left the field that they were editing, or sent its form. */
  | { kind: 'edited' }
  /** Its `Box` is in the frame's own coordinates. Without a question, the one with this serial has closed. */
  | { kind: 'question'; serial: number; question?: FieldQuestion }
  /** The page waits for `giveClipboard`. */
  | { kind: 'reading-clipboard'; isRich: boolean }
  /** The focus may be inside this element's closed shadow root. */
  | { kind: 'host'; id: number };

/** How many replaced lists of suggestions still take an answer: several seconds of fast typing. */
export const MAX_REPLACED_LISTS = 50;
