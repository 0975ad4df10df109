import { WheelhouseError, looseName, parseInput } from '@wheelhouse/base';
import { z } from 'zod';

export const GRID = 1000;

const text = z.string().max(100_000);
const name = z.string().min(1).max(32_000);
const coordinate = z.number().min(0).max(GRID, `expected 0 to ${GRID}, whatever the screenshot's size`);
const box = z.object({ XMin: coordinate, YMin: coordinate, XMax: coordinate, YMax: coordinate });
const element = { Ref: name.optional(), Selector: name.optional() };
const target = { ...element, X: coordinate.optional(), Y: coordinate.optional() };
export const buttonSchema = z.enum(['Left', 'Right', 'Middle']);
export const modifiersSchema = z.array(z.enum(['Shift', 'Control', 'Alt', 'Meta', 'ControlOrMeta']));
export const fieldValueSchema = z.union([text, z.array(text), z.union([z.number(), z.boolean()]).transform(String)]);
export const tabActionSchema = z.enum(['list', 'switch', 'new', 'close']);

const action = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ Type: z.literal(type), ...shape });

const schemas = [
  action('Click', {
    ...target,
    /** What a person reads on it. */
    Text: name.optional(),
    BoundingBox: box.optional(),
    Button: buttonSchema.optional(),
    ClickCount: z.int().min(1).max(3).optional(),
    Modifiers: modifiersSchema.optional(),
  }),
  action('Type', { ...target, Text: text, PressEnter: z.boolean().optional(), Clear: z.boolean().optional() }),
  action('Keypress', { Key: name, Modifiers: modifiersSchema.optional() }),
  action('KeyDown', { Key: name }),
  action('KeyUp', { Key: name }),
  action('Scroll', { ...target, DeltaX: z.number().optional(), DeltaY: z.number().optional() }),
  action('Wait', { ...element, DurationMs: z.number().min(0).optional(), Text: name.optional() }),
  action('Navigate', { Url: name }),
  action('GoBack', {}),
  action('GoForward', {}),
  action('Refresh', {}),
  action('Hover', target),
  action('Drag', {
    StartRef: name.optional(),
    StartX: coordinate.optional(),
    StartY: coordinate.optional(),
    StartBoundingBox: box.optional(),
    EndRef: name.optional(),
    EndX: coordinate.optional(),
    EndY: coordinate.optional(),
    EndBoundingBox: box.optional(),
  }),
  action('Fill', {
    Fields: z
      .array(z.object({ ...element, Label: name.optional(), Value: fieldValueSchema }))
      .min(1)
      .max(200),
  }),
  action('Inspect', { Find: name.optional(), Cursor: name.optional() }),
  action('GetPageText', { Cursor: name.optional() }),
  action('Dialog', { Accept: z.boolean(), Text: text.optional() }),
  action('Tabs', { Action: tabActionSchema, Tab: z.int().optional(), Url: name.optional() }),
  action('RequestConfirmation', { Reason: name }),
] as const;

/** A controller's coordinates are on the 1000x1000 grid. An adapter gets them in viewport pixels. */
export type BrowserAction = z.infer<(typeof schemas)[number]>;
export type BrowserActionOf<Type extends BrowserAction['Type']> = Extract<BrowserAction, { Type: Type }>;

/** Reads one action as a model wrote it, or throws what to tell the model. */
export function parseAction(written: unknown): BrowserAction {
  const type = parseInput(z.object({ Type: z.string() }), written, 'action').Type;
  const schema = schemas.find(({ shape }) => looseName(shape.Type.value) === looseName(type));
  if (schema) return requireTarget(withPoints(parseInput(schema, written, `${type} action`)));
  const known = schemas.map(({ shape }) => shape.Type.value).join(', ');
  throw new WheelhouseError(
    'bad-input',
    `There is no action ${JSON.stringify(type.slice(0, 60))}. Use one of: ${known}.`,
  );
}

const centre = (area: z.infer<typeof box> | undefined) =>
  area && { X: (area.XMin + area.XMax) / 2, Y: (area.YMin + area.YMax) / 2 };

/** Boxes become their centres and a key's modifiers part of its name, so that adapters meet one form. */
function withPoints(given: BrowserAction): BrowserAction {
  if (given.Type === 'Keypress') return { Type: 'Keypress', Key: [...(given.Modifiers ?? []), given.Key].join('+') };
  if (given.Type === 'Click') {
    const { BoundingBox, ...click } = given;
    return { ...click, ...centre(BoundingBox) };
  }
  if (given.Type !== 'Drag') return given;
  const { StartBoundingBox, EndBoundingBox, ...drag } = given;
  const [start, end] = [centre(StartBoundingBox), centre(EndBoundingBox)];
  return { ...drag, ...(start && { StartX: start.X, StartY: start.Y }), ...(end && { EndX: end.X, EndY: end.Y }) };
}

function requireTarget(given: BrowserAction): BrowserAction {
  const isAimed = (ref?: string, x?: number, y?: number) => ref !== undefined || (x !== undefined && y !== undefined);
  const lacksOne =
    (given.Type === 'Click' && !isAimed(given.Ref ?? given.Selector ?? given.Text, given.X, given.Y)) ||
    (given.Type === 'Hover' && !isAimed(given.Ref ?? given.Selector, given.X, given.Y)) ||
    (given.Type === 'Drag' &&
      !(isAimed(given.StartRef, given.StartX, given.StartY) && isAimed(given.EndRef, given.EndX, given.EndY)));
  if (!lacksOne) return given;
  throw new WheelhouseError('bad-input', `The ${given.Type} action lacks a target. Give a ref, or both coordinates.`);
}

export const isReading = ({ Type }: BrowserAction): boolean => Type === 'Inspect' || Type === 'GetPageText';

/** Whether it was aimed at the page that the controller saw, and so must not run on another. */
export const dependsOnView = (given: BrowserAction): boolean =>
  !isReading(given) && !['Wait', 'Navigate', 'GoBack', 'GoForward', 'Refresh', 'KeyUp'].includes(given.Type);

/** Typing at a point, over old text or followed by Enter, as the plain actions that every adapter knows. */
export function plainActions(given: BrowserAction): BrowserAction[] {
  if (given.Type !== 'Type') return [given];
  const { Ref, Selector, X, Y, Text, Clear, PressEnter } = given;
  const press = (Key: string): BrowserAction => ({ Type: 'Keypress', Key });
  const enter = PressEnter ? [press('Enter')] : [];
  if (Ref ?? Selector) {
    return [
      Clear ? { Type: 'Fill', Fields: [{ Ref, Selector, Value: Text }] } : { Type: 'Type', Ref, Selector, Text },
      ...enter,
    ];
  }
  const click: BrowserAction[] = X === undefined || Y === undefined ? [] : [{ Type: 'Click', X, Y }];
  const clear = Clear ? [press('ControlOrMeta+A'), press('Backspace')] : [];
  return [...click, ...clear, { Type: 'Type', Text }, ...enter];
}
