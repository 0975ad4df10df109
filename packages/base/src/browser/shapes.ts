// Viewports, tabs, dialogs and downloads, as every package above this one describes them.
import { z } from 'zod';
import { namedObject } from '../schemas.ts';

export const viewportSideSchema = z.int().min(200).max(4096);
export const viewportSchema = z.strictObject({ Width: viewportSideSchema, Height: viewportSideSchema });
export type Viewport = z.infer<typeof viewportSchema>;
export const DEFAULT_VIEWPORT: Viewport = { Width: 1280, Height: 720 };

export const urlSchema = z.string().trim().min(1).max(32_000);
/** An address without its fragment, unless an application routes by that. */
export const pageOf = (url: string): string => url.replace(/#(?![!/]).*/s, '');

export const hostsSchema = z.array(z.string().trim().min(1).max(2000)).max(10_000).optional();

/** In viewport pixels. */
export const rectangleSchema = namedObject('Rectangle', {
  X: z.number(),
  Y: z.number(),
  Width: z.number(),
  Height: z.number(),
});
export type Rectangle = z.infer<typeof rectangleSchema>;

export const pageDialogSchema = namedObject('PageDialog', {
  Kind: z
    .enum(['alert', 'confirm', 'prompt', 'beforeunload', 'resubmit'])
    .describe('`resubmit` asks whether to send a form again.'),
  Message: z.string(),
  DefaultText: z.string().optional(),
  Tab: z.number().optional().describe('Set if it is the dialog of another tab, which holds up the active one.'),
});
export type PageDialog = z.infer<typeof pageDialogSchema>;

export const downloadSchema = namedObject('Download', {
  DownloadID: z.string(),
  FileName: z.string(),
  Url: z.string(),
  State: z.enum(['in-progress', 'completed', 'failed']),
  Bytes: z.number(),
});
export type Download = z.infer<typeof downloadSchema>;

export const openTabSchema = namedObject('OpenTab', {
  Tab: z.number(),
  Title: z.string(),
  Url: z.string(),
  Active: z.boolean(),
  Loading: z.boolean(),
  PendingUrl: z.string().optional().describe('Where it is going, while it is loading.'),
});
export type OpenTab = z.infer<typeof openTabSchema>;

// The rest is for people: the parts of a browser that its picture does not show.

const listOptionSchema = namedObject('ListOption', {
  Label: z.string(),
  Group: z.string().optional(),
  /** Shown beside a suggestion's value. */
  Detail: z.string().optional(),
  Disabled: z.boolean().optional(),
});
export type ListOption = z.infer<typeof listOptionSchema>;

/** `Label` names the field, and `Box` is where it is in the viewport. */
const field = { Label: z.string(), Box: rectangleSchema };

const pageQuestionSchema = z.discriminatedUnion('Kind', [
  z.object({
    Kind: z.literal('list'),
    ...field,
    Options: z.array(listOptionSchema),
    /** An index, or -1. */
    Selected: z.number(),
    /** Counts the options beyond the limit. */
    Omitted: z.number(),
    /** The options are suggestions for a text field, which keeps the keyboard. */
    Suggests: z.boolean().optional(),
  }),
  z.object({
    Kind: z.literal('picker'),
    ...field,
    Type: z.enum(['date', 'time', 'datetime-local', 'month', 'week', 'color']),
    Value: z.string(),
    Min: z.string(),
    Max: z.string(),
    Step: z.string(),
  }),
  z.object({ Kind: z.literal('files'), Multiple: z.boolean(), Accept: z.string() }),
  /** The page wants to read the clipboard. With `Rich` it takes markup and a picture too. */
  z.object({ Kind: z.literal('clipboard'), Origin: z.string(), Rich: z.boolean() }),
  z.object({ Kind: z.literal('sign-in'), Origin: z.string(), Realm: z.string() }),
]);
export type PageQuestion = z.infer<typeof pageQuestionSchema>;
export type FieldQuestion = Extract<PageQuestion, { Kind: 'list' | 'picker' }>;
export type PickerType = Extract<PageQuestion, { Kind: 'picker' }>['Type'];

/** Something that the page is waiting for a person to answer, and that everyone may see. */
export const pagePromptSchema = pageQuestionSchema.and(z.object({ PromptID: z.number() }));
export type PagePrompt = z.infer<typeof pagePromptSchema>;

/** `Png` is in base64. */
export interface ClipboardContent {
  Text: string;
  Html?: string;
  Png?: string;
}

/** `Current` counts from 1, and is 0 without a match. With `More`, there are matches beyond those that were counted. */
export interface FoundMatches {
  Current: number;
  Count: number;
  More: boolean;
  /** Where the current one is in the viewport. */
  Box?: Rectangle;
}

/** For the holder of the wheel alone. It enters no event stream or log. */
export type HolderMessage =
  /** What they copied. */
  | ({ Kind: 'clipboard' } & ClipboardContent)
  /** Answers a `find-key`. */
  | { Kind: 'find-key'; Taken: boolean }
  /** Answers a `find`. Without `Matches`, nothing is being searched for any more. */
  | { Kind: 'found'; Matches?: FoundMatches }
  /** What they typed into a field that the picture masks. Empty when there is nothing to show. */
  | { Kind: 'masked'; Label: string; Text: string }
  /** The CSS keyword and the tooltip of what their pointer is over. */
  | { Kind: 'cursor'; Cursor: string; Tooltip: string }
  /** The `inputmode` of the focused field, or `none` where there is nothing to type in. */
  | { Kind: 'focus'; InputMode: string }
  /** Their click was on a field, or moved the focus to one, so a phone should raise its keyboard. */
  | { Kind: 'keyboard' }
  /** Their pointer has moved over a slider, so a swipe along it should drag. */
  | { Kind: 'slider'; Axis: 'x' | 'y' }
  /** Their click was on a date or time field, and left its picker closed. A tap should open it. */
  | { Kind: 'date-field' }
  | { Kind: 'history'; CanGoBack: boolean; CanGoForward: boolean }
  /** They asked for a context menu where the page has none of its own. */
  | { Kind: 'menu'; Link?: string; Selection: boolean; Editable: boolean }
  /** Something that they asked for failed after it had been accepted. */
  | { Kind: 'failure'; Reason: string };
