import { z } from 'zod';
import { MAX_CLIPBOARD_LENGTH, MAX_CLIPBOARD_PICTURE_BYTES, MAX_FIND_LENGTH } from '../browser/holder-limits.ts';
import { urlSchema, viewportSchema } from '../browser/shapes.ts';

export const mouseButtonSchema = z.enum(['left', 'middle', 'right']);
export const modifiersSchema = z.array(z.enum(['Shift', 'Control', 'Alt', 'Meta'])).max(4);

const pixels = z.number().min(-100_000).max(100_000);
const point = { X: pixels, Y: pixels };
const press = {
  ...point,
  Button: mouseButtonSchema.optional(),
  Modifiers: modifiersSchema.optional(),
  /** 2 for the second press of a double-click. */
  ClickCount: z.int().min(1).max(3).optional(),
};
const text = z.string().max(MAX_CLIPBOARD_LENGTH);
const keyName = z.string().min(1).max(64);
const stroke = {
  /** As in the DOM: `Key` is what the person's layout makes of the key, and `Code` is its place on the keyboard. */
  Key: keyName,
  Code: keyName.optional(),
  /** Default: those that are held down. */
  Modifiers: modifiersSchema.optional(),
};
const tab = z.int().min(1);
const answering = { PromptID: z.int() };

/** What one answer to a file chooser may hold. */
export const MAX_CHOSEN_FILES = 100;
export const MAX_CHOSEN_BYTES = 20 * 1024 ** 2;

const base64 = z.string().regex(/^[\w+/=-]*$/);
const files = z
  .array(z.strictObject({ Name: z.string().min(1).max(1000), Base64: base64 }))
  .min(1)
  .max(MAX_CHOSEN_FILES);

export const humanInputSchema = z.discriminatedUnion('Kind', [
  z.strictObject({ Kind: z.literal('pointer-move'), ...point }),
  z.strictObject({ Kind: z.literal('pointer-click'), ...press }),
  z.strictObject({ Kind: z.literal('pointer-down'), ...press }),
  z.strictObject({ Kind: z.literal('pointer-up'), ...press }),
  z.strictObject({
    Kind: z.literal('scroll'),
    ...point,
    DeltaX: pixels.optional(),
    DeltaY: pixels.optional(),
    Modifiers: modifiersSchema.optional(),
  }),
  z.strictObject({ Kind: z.literal('key'), Key: keyName, Modifiers: modifiersSchema.optional() }),
  z.strictObject({ Kind: z.literal('key-down'), ...stroke, Repeat: z.boolean().optional() }),
  z.strictObject({ Kind: z.literal('key-up'), ...stroke }),
  z.strictObject({ Kind: z.literal('text'), Text: text }),
  /** What an input method shows so far. `text` commits it, and an empty `Text` cancels it. */
  z.strictObject({ Kind: z.literal('compose'), Text: text }),
  /** Like `text`, but the page first gets a paste event. */
  z.strictObject({ Kind: z.literal('paste'), Text: text }),
  /** Drags files in from outside the browser, and drops them there. */
  z.strictObject({ Kind: z.literal('drop'), ...point, Files: files }),
  /** Presses a shortcut for finding, such as Control and F. The holder is told whether the page took it. */
  z.strictObject({ Kind: z.literal('find-key'), Key: keyName, Modifiers: modifiersSchema.optional() }),
  /** Marks the text in the page, and shows a match. An empty `Text` removes the marks. */
  z.strictObject({
    Kind: z.literal('find'),
    Text: z.string().max(MAX_FIND_LENGTH),
    Step: z.enum(['next', 'previous']).optional(),
  }),
  /** Removes the marks, and leaves the current match selected. */
  z.strictObject({ Kind: z.literal('end-find') }),
  /** Releases every key and button that is held. */
  z.strictObject({ Kind: z.literal('release') }),

  z.strictObject({ Kind: z.literal('navigate'), Url: urlSchema }),
  z.strictObject({ Kind: z.literal('back') }),
  z.strictObject({ Kind: z.literal('forward') }),
  z.strictObject({ Kind: z.literal('reload') }),
  z.strictObject({ Kind: z.literal('stop') }),
  z.strictObject({ Kind: z.literal('new-tab'), Url: urlSchema.optional() }),
  z.strictObject({ Kind: z.literal('switch-tab'), Tab: tab }),
  z.strictObject({ Kind: z.literal('close-tab'), Tab: tab }),
  /** Resizes the page until this person's turn ends. Without a size, it goes back at once. */
  z.strictObject({ Kind: z.literal('fit'), Viewport: viewportSchema.optional() }),

  z.strictObject({ Kind: z.literal('dialog'), Accept: z.boolean(), Text: text.optional() }),
  z.strictObject({ Kind: z.literal('answer-list'), ...answering, Index: z.int().min(0) }),
  z.strictObject({ Kind: z.literal('answer-picker'), ...answering, Value: z.string().max(100) }),
  z.strictObject({ Kind: z.literal('answer-files'), ...answering, Files: files }),
  z.strictObject({
    Kind: z.literal('answer-clipboard'),
    ...answering,
    Text: text,
    Html: text.optional(),
    Png: z
      .base64()
      .max(Math.ceil(MAX_CLIPBOARD_PICTURE_BYTES / 3) * 4)
      .optional(),
  }),
  z.strictObject({
    Kind: z.literal('answer-sign-in'),
    ...answering,
    Username: z.string().max(1000),
    Password: z.string().max(1000),
  }),
  z.strictObject({ Kind: z.literal('dismiss'), ...answering }),
]);

/** A person's input while they have control. Coordinates are viewport pixels; `key` is a press and its release. */
export type RemoteBrowserHumanInput = z.infer<typeof humanInputSchema>;
export type HumanInputOf<Kind extends RemoteBrowserHumanInput['Kind']> = Extract<
  RemoteBrowserHumanInput,
  { Kind: Kind }
>;

/** One input that does the work of two in a row, if they are moves or scrolls. Presses never merge. */
export function mergeMotion(
  earlier: RemoteBrowserHumanInput,
  later: RemoteBrowserHumanInput,
): HumanInputOf<'pointer-move' | 'scroll'> | undefined {
  if (earlier.Kind === 'pointer-move' && later.Kind === 'pointer-move') return later;
  if (earlier.Kind !== 'scroll' || later.Kind !== 'scroll') return undefined;
  return {
    ...later,
    DeltaX: (earlier.DeltaX ?? 0) + (later.DeltaX ?? 0),
    DeltaY: (earlier.DeltaY ?? 0) + (later.DeltaY ?? 0),
  };
}
