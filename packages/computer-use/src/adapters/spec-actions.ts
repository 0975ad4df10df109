// The specs' actions, which controllers write and other adapters take, and their translation to and from our own.
import { isDeepStrictEqual } from 'node:util';
import {
  WheelhouseError,
  actions,
  looseName,
  parseAction,
  parseInput,
  quote,
  type ActionKind,
  type ActionOf,
  type RemoteBrowserAction,
  type Viewport,
  type Wording,
} from '@wheelhouse/base';
import { z } from 'zod';

export const GRID = 1000;

const text = z.string().max(100_000);
const name = z.string().min(1).max(32_000);
const coordinate = z.number().min(0).max(GRID, `expected 0 to ${GRID}, whatever the screenshot's size`);
const AXIS = /^(Start|End|Delta)?([XY])(Min|Max)?$/;
const box = z.object({ XMin: coordinate, YMin: coordinate, XMax: coordinate, YMax: coordinate });
const element = { Ref: name.optional(), Selector: name.optional() };
const target = { ...element, X: coordinate.optional(), Y: coordinate.optional() };
export const buttonSchema = z.enum(['Left', 'Right', 'Middle']);
export const modifiersSchema = z.array(z.enum(['Shift', 'Control', 'Alt', 'Meta', 'ControlOrMeta']));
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
  action('Wait', {
    ...element,
    DurationMs: z.number().min(0).optional(),
    Text: name.optional(),
    Gone: z.boolean().optional(),
  }),
  action('GoBack', {}),
  action('GoForward', {}),
  action('Refresh', {}),
  action('Hover', { ...target, Text: name.optional() }),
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
  action('RequestConfirmation', { Reason: name }),
] as const;

/** The specs' actions whose `Kind` is not simply their `Type` in camelCase. */
const RENAMED = {
  Keypress: { Kind: 'key' },
  KeyDown: { Kind: 'key', Hold: 'down' },
  KeyUp: { Kind: 'key', Hold: 'up' },
  GoBack: { Kind: 'back' },
  GoForward: { Kind: 'forward' },
  Refresh: { Kind: 'reload' },
  RequestConfirmation: { Kind: 'confirm' },
} as const;
const RENAMED_FIELDS = { ClickCount: 'Count', PressEnter: 'Submit', DurationMs: 'Ms' };

type SpecAction = z.infer<(typeof schemas)[number]>;
type PlainKind = Exclude<
  ActionKind,
  Uncapitalize<SpecAction['Type']> | (typeof RENAMED)[keyof typeof RENAMED]['Kind'] | 'elements'
>;

/** A controller's coordinates are on the 1000x1000 grid. An adapter gets them in viewport pixels. */
export type BrowserAction =
  SpecAction | { [Kind in PlainKind]: { Type: Capitalize<Kind> } & Omit<ActionOf<Kind>, 'Kind'> }[PlainKind];
export type BrowserActionOf<Type extends BrowserAction['Type']> = Extract<BrowserAction, { Type: Type }>;

/** What a run does: one of the browser's actions, or asking a person. */
export type GoalAction = RemoteBrowserAction | { Kind: 'confirm'; Reason: string };

export const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
export const uncapitalize = (word: string): string => word.charAt(0).toLowerCase() + word.slice(1);

/** What a controller calls an action. */
export const typeOf = (Kind: string, Hold?: string): string =>
  Object.entries(RENAMED).find(([, ours]) => isDeepStrictEqual(ours, Hold ? { Kind, Hold } : { Kind }))?.[0] ??
  capitalize(Kind);

/** The actions for which the specs have no shape of their own. */
export const plainKinds = (Object.keys(actions) as ActionKind[]).filter(
  (kind) => kind !== 'elements' && !schemas.some(({ shape }) => shape.Type.value === typeOf(kind)),
);

export const CONTROLLER_WORDING: Wording = {
  toolName: (kind) =>
    kind === 'screenshot' ? 'the screenshot' : kind === 'help' ? 'a question to the user' : typeOf(kind),
};

/** Reads one action as a model wrote it, or throws what to tell the model. */
export function parseBrowserAction(written: unknown): BrowserAction {
  const { Type, ...fields } = parseInput(z.looseObject({ Type: z.string() }), written, 'action');
  const schema = schemas.find(({ shape }) => looseName(shape.Type.value) === looseName(Type));
  if (schema) return requireTarget(withPoints(parseInput(schema, written, `${Type} action`)));
  const kind = plainKinds.find((known) => looseName(known) === looseName(Type));
  const ours = kind && parseAction(kind, fields, `${Type} action`, 'ignore-unknown');
  // A trace records each press as a step of its own.
  if (ours?.Kind === 'fill' && ours.Submit)
    throw new WheelhouseError('bad-input', 'Fill takes no Submit. Add a Click on the button, in the same reply.');
  if (ours) return toBrowserAction(ours);
  const known = [...schemas.map(({ shape }) => shape.Type.value), ...plainKinds.map(capitalize)].join(', ');
  throw new WheelhouseError('bad-input', `There is no action ${quote(Type, 60)}. Use one of: ${known}.`);
}

const centre = (area: z.infer<typeof box> | undefined) =>
  area && { X: (area.XMin + area.XMax) / 2, Y: (area.YMin + area.YMax) / 2 };

/** Boxes become their centres and a key's modifiers part of its name, so that adapters get one form. */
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
    (given.Type === 'Hover' && !isAimed(given.Ref ?? given.Selector ?? given.Text, given.X, given.Y)) ||
    (given.Type === 'Drag' &&
      !(isAimed(given.StartRef, given.StartX, given.StartY) && isAimed(given.EndRef, given.EndX, given.EndY)));
  if (!lacksOne) return given;
  throw new WheelhouseError('bad-input', `The ${given.Type} action lacks a target. Give a ref, or both coordinates.`);
}

/** Typing at a point, over old text or followed by Enter, as the plain actions that every adapter knows. */
function plainActions(given: BrowserAction): BrowserAction[] {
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

/** A place on the 0-1000 grid, in pixels of a side that is `size` long. */
export function denormalizeCoordinate(value: number, size: number): number {
  return Math.round((Math.min(Math.max(value, 0), GRID) / GRID) * size);
}

/** An action that a model wrote in pixels of its picture, as it would have written it on the grid. */
export function onGrid(written: unknown, picture: Viewport): unknown {
  if (typeof written !== 'object' || written === null || Array.isArray(written)) return written;
  const fields = Object.entries(written).map(([field, value]: [string, unknown]) => {
    const [, kind, axis] = new RegExp(AXIS, 'i').exec(field.replaceAll('_', '')) ?? [];
    const pixels = typeof value === 'string' && value.trim() ? Number(value) : value;
    if (!axis || typeof pixels !== 'number' || Number.isNaN(pixels))
      return [field, /box$/i.test(field) ? onGrid(value, picture) : value];
    const size = axis.toUpperCase() === 'X' ? picture.Width : picture.Height;
    if (kind?.toLowerCase() !== 'delta' && (pixels < 0 || pixels > size))
      throw new WheelhouseError(
        'bad-input',
        `${field} is ${pixels}, outside the ${picture.Width}x${picture.Height} screenshot.`,
      );
    // Two decimals bring every pixel back exactly.
    return [field, Math.round((pixels / size) * GRID * 100) / 100];
  });
  return Object.fromEntries(fields);
}

export function inPixels(action: BrowserAction, { Width, Height }: Viewport): BrowserAction {
  const fields = Object.entries(action).map(([field, value]: [string, unknown]) => {
    const axis = AXIS.exec(field);
    if (!axis || typeof value !== 'number') return [field, value];
    const size = axis[2] === 'X' ? Width : Height;
    // The grid's far edge is one pixel past the viewport.
    const pixels =
      axis[1] === 'Delta' ? Math.round((value / GRID) * size) : Math.min(denormalizeCoordinate(value, size), size - 1);
    return [field, pixels];
  });
  return Object.fromEntries(fields) as BrowserAction;
}

export const DEFAULT_PAUSE_MS = 1000;

const withNames = (fields: object, names: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(fields).flatMap(([field, value]) => (value === undefined ? [] : [[names[field] ?? field, value]])),
  );

/**
 * A controller's action as our own actions, in pixels. With `whole`, as for a `BrowserController`, typing is not split.
 */
export function translateAction(given: BrowserAction, viewport: Viewport, whole: boolean): GoalAction[] {
  const scaled = inPixels(given, viewport);
  return (whole ? [scaled] : plainActions(scaled)).map(fromBrowserAction);
}

export function fromBrowserAction(given: BrowserAction): GoalAction {
  if (given.Type === 'Drag') {
    const { StartRef, StartX, StartY, EndRef, EndX, EndY } = given;
    return { Kind: 'drag', From: { Ref: StartRef, X: StartX, Y: StartY }, To: { Ref: EndRef, X: EndX, Y: EndY } };
  }
  const { Type, ...fields } = given;
  const ours = {
    ...((RENAMED as Record<string, object>)[Type] ?? { Kind: uncapitalize(Type) }),
    ...withNames(fields, RENAMED_FIELDS),
  } as GoalAction;
  if (given.Type === 'Click') {
    const Modifiers = given.Modifiers?.map((key) =>
      key !== 'ControlOrMeta' ? key : process.platform === 'darwin' ? 'Meta' : 'Control',
    );
    Object.assign(ours, { Button: given.Button?.toLowerCase(), Modifiers });
  }
  if (ours.Kind === 'wait' && !(ours.Ref ?? ours.Selector ?? ours.Text)) ours.Ms ??= DEFAULT_PAUSE_MS;
  return ours;
}

export function toBrowserAction(ours: GoalAction): BrowserAction {
  if (ours.Kind === 'drag') {
    const { From, To } = ours;
    return { Type: 'Drag', StartRef: From.Ref, StartX: From.X, StartY: From.Y, EndRef: To.Ref, EndX: To.X, EndY: To.Y };
  }
  const { Kind, Hold, Button, ...fields }: { Kind: string; Hold?: string; Button?: string } = ours;
  const names = Object.fromEntries(Object.entries(RENAMED_FIELDS).map(([theirs, own]) => [own, theirs]));
  return {
    Type: typeOf(Kind, Hold),
    ...withNames({ ...fields, Button: Button && capitalize(Button) }, names),
  } as BrowserAction;
}
