import {
  LOST_DIGITS,
  WheelhouseError,
  actions,
  describeAction,
  keepsDigits,
  parseAction,
  parseInput,
  viewportSchema,
  type ActionTarget,
} from '@wheelhouse/base';
import { z } from 'zod';
import {
  buttonSchema,
  capitalize,
  fromBrowserAction,
  modifiersSchema,
  plainKinds,
  toBrowserAction,
  uncapitalize,
  type BrowserAction,
  type GoalAction,
} from '../adapters/spec-actions.ts';
import { truncate } from '../models/templates.ts';

export const TRACE_VERSION = 2;
const MAX_TRACE_STEPS = 5000;

const text = z.string().max(100_000);
const point = z.strictObject({ X: z.number(), Y: z.number() });

const targetSchema = z
  .strictObject({
    Role: text.optional(),
    Name: text.optional(),
    Selector: text.optional(),
    // These are the fields of an `ElementIdentity`.
    Parts: text.optional(),
    Hint: text.optional(),
    Row: text.optional(),
    Around: z.array(text).max(20).optional(),
    Section: text.optional(),
    Outer: text.optional(),
    Repeated: z.boolean().optional(),
    Exact: z.boolean().optional(),
    Position: z.strictObject({ Index: z.int().min(0), Of: z.int().min(1) }).optional(),
    /** The nearest text around it, which is all that version 1 knows of its place. */
    Context: text.optional(),
    /** It is no element, but the empty spot at `Offset` in the view. */
    Blank: z.boolean().optional(),
    /** Where in it the pointer went, in pixels, for something like a canvas. */
    Offset: point.optional(),
    BoundingBox: z.unknown().optional(),
  })
  .refine(
    ({ Name, Selector, Blank, Offset }) => Boolean(Name || Selector || (Blank && Offset)),
    'expected a Name or a Selector',
  );
export type TraceTarget = z.infer<typeof targetSchema>;

const method = <Name extends string, Shape extends z.ZodRawShape>(name: Name, shape: Shape) =>
  z.strictObject({ Method: z.literal(name), ...shape });
const optionallyAimed = <Name extends string, Shape extends z.ZodRawShape>(name: Name, shape: Shape) =>
  method(name, { Target: targetSchema.optional(), ...shape });

const namedSchemas = [
  method('click', {
    Target: targetSchema,
    Button: buttonSchema.optional(),
    ClickCount: z.int().min(1).max(3).optional(),
    Modifiers: modifiersSchema.optional(),
  }),
  optionallyAimed('type', { Text: text, PressEnter: z.boolean().optional() }),
  method('fill', {
    Target: targetSchema,
    Value: z
      .union([text, z.array(text), z.number(), z.boolean()])
      .refine(keepsDigits, LOST_DIGITS)
      .transform((value) => (Array.isArray(value) ? value : String(value))),
  }),
  method('hover', { Target: targetSchema }),
  method('drag', { Target: targetSchema, To: targetSchema }),
  optionallyAimed('keypress', { Key: text }),
  optionallyAimed('keyDown', { Key: text }),
  optionallyAimed('keyUp', { Key: text }),
  optionallyAimed('scroll', { DeltaX: z.number().optional(), DeltaY: z.number().optional(), At: point.optional() }),
  optionallyAimed('wait', { DurationMs: z.number().min(0).optional(), Text: text.optional() }),
  optionallyAimed('navigate', { Url: text }),
  optionallyAimed('goBack', {}),
  optionallyAimed('goForward', {}),
  optionallyAimed('refresh', {}),
  optionallyAimed('dialog', { Accept: z.boolean(), Text: text.optional() }),
  optionallyAimed('tabs', { Action: actions.tabs.args.action.unwrap(), Tab: z.int().optional(), Url: text.optional() }),
  optionallyAimed('confirm', { Reason: text }),
  optionallyAimed('stop', { Reason: text }),
  optionallyAimed('tool', { ToolName: text, Input: z.unknown().optional(), Output: z.unknown().optional() }),
] as const;

/** Any other action is stored with its own name and fields, and is checked like a tool's call. */
const plainSchemas = plainKinds
  .filter((kind) => actions[kind].readOnly !== true && !namedSchemas.some(({ shape }) => shape.Method.value === kind))
  .map((kind) =>
    z
      .looseObject({ Method: z.literal(kind), Target: targetSchema.optional() })
      .refine(({ Method, Target: _target, ...fields }) => parseAction(kind, fields, `${Method} step of the trace`)),
  );

export type TraceAction = z.infer<(typeof namedSchemas)[number]>;
const actionSchema = z.discriminatedUnion('Method', [
  ...namedSchemas,
  ...plainSchemas,
]) as unknown as z.ZodType<TraceAction>;

const stepSchema = z.strictObject({
  Instruction: text.default(''),
  UrlBefore: text.optional(),
  Action: actionSchema,
  Precondition: z
    .strictObject({
      WaitForTarget: z.boolean().optional(),
      UrlPattern: text.optional(),
      ReadyBeacon: z.unknown().optional(),
    })
    .optional(),
  Postcondition: z
    .strictObject({
      UrlPattern: text.optional(),
      ExpectVisible: targetSchema.optional(),
      /** New words on the page that give a generated id, such as "Order {number1} is placed". */
      Announces: text.optional(),
    })
    .optional(),
  /** It may have failed when it was recorded, so it may fail again. */
  MayFail: z.boolean().optional(),
});
export type TraceStep = z.infer<typeof stepSchema>;

const described = { Description: text.optional() };
const goalPostconditionSchema = z.discriminatedUnion('Kind', [
  z.strictObject({ Kind: z.literal('url'), UrlPattern: text, ...described }),
  z.strictObject({ Kind: z.literal('visible'), Target: targetSchema, ...described }),
  z.strictObject({ Kind: z.literal('absent'), Target: targetSchema, ...described }),
]);
export type GoalPostcondition = z.infer<typeof goalPostconditionSchema>;

const traceSchema = z.strictObject({
  Version: z
    .int()
    .min(1)
    .max(TRACE_VERSION, `expected ${TRACE_VERSION} or lower. A newer Wheelhouse may read it`)
    .default(TRACE_VERSION),
  Goal: text.optional(),
  StartUrl: text.optional(),
  RecordedAt: text.optional(),
  Viewport: viewportSchema.optional(),
  /** The names that appear as `%name%`. */
  Variables: z.array(z.string().min(1).max(200)).max(1000).default([]),
  /** The goal asked to be told something, which takes a model. */
  NeedsAnswer: z.boolean().optional(),
  Steps: z.array(stepSchema).max(MAX_TRACE_STEPS),
  GoalPostconditions: z.array(goalPostconditionSchema).max(1000).default([]),
  // For the caller's own bookkeeping.
  TestId: text.optional(),
  AppBuildHash: text.optional(),
  AppVersion: text.optional(),
  GoalHash: text.optional(),
});
export type ComputerUseTrace = z.infer<typeof traceSchema>;

/** A trace, or what has been read from a file as one. */
export type TraceInput = ComputerUseTrace | Record<string, unknown>;

export function parseTrace(given: unknown): ComputerUseTrace {
  const trace = parseInput(traceSchema, given, 'trace');
  if (trace.Steps.length + trace.GoalPostconditions.length > 0) return trace;
  throw new WheelhouseError('bad-input', 'Invalid trace. It has no steps and checks nothing. Record it again.');
}

// A trace names actions and their fields as the specs do, so the rest of this file translates.

/** An action as a trace has it, given what it was aimed at. A fill is recorded one field at a time. */
export function toTraceAction(action: GoalAction, Target?: TraceTarget, To?: TraceTarget): TraceAction {
  if (action.Kind === 'confirm') return { Method: 'confirm', Reason: action.Reason };
  if (action.Kind === 'fill') return { Method: 'fill', Target, Value: action.Fields[0]?.Value } as TraceAction;
  if (action.Kind === 'drag') return { Method: 'drag', Target, To } as TraceAction;
  const spec = toBrowserAction(action) as ActionTarget & { Type: string };
  const { Type, Ref: _ref, Selector: _selector, X, Y, Text, ...fields } = spec;
  const At = action.Kind === 'scroll' && X !== undefined ? { X, Y } : undefined;
  const typed = aimsByText(action) ? undefined : Text;
  return { Method: uncapitalize(Type), Target, ...fields, Text: typed, At } as TraceAction;
}

/** Elsewhere `Text` is what is typed, answered or waited for. */
export const aimsByText = ({ Kind }: GoalAction): boolean => !['type', 'wait', 'dialog'].includes(Kind);

/** The action that a recorded one stands for, aimed at the elements that have been found for it. */
export function fromTraceAction(
  recorded: Exclude<TraceAction, { Method: 'tool' | 'stop' }>,
  aim: ActionTarget = {},
  To: ActionTarget = {},
): GoalAction {
  if (recorded.Method === 'confirm') return { Kind: 'confirm', Reason: recorded.Reason };
  if (recorded.Method === 'fill') return { Kind: 'fill', Fields: [{ Ref: aim.Ref, Value: recorded.Value }] };
  if (recorded.Method === 'drag') return { Kind: 'drag', From: aim, To };
  const { Method, Target: _target, At, ...fields } = recorded as typeof recorded & { At?: object };
  return fromBrowserAction({ Type: capitalize(Method), ...aim, ...At, ...fields } as BrowserAction);
}

export function describeTarget({ Role, Name, Selector, Repeated, Row, Context, Blank }: TraceTarget): string {
  if (Blank) return 'an empty spot';
  const what = Name ? `${Role || 'the text'} "${truncate(Name, 80)}"` : `${Role || 'element'} ${Selector}`;
  const place = Row ?? (Repeated ? Context : undefined);
  return place ? `${what} in "${place}"` : what;
}

/** Written from the action, never from a model's reasoning, which may quote anything. */
export function instructionFor(recorded: TraceAction): string {
  if (recorded.Method === 'tool') return `Call ${recorded.ToolName}`;
  if (recorded.Method === 'stop') return recorded.Reason;
  const action = fromTraceAction(recorded);
  if (action.Kind === 'confirm') return `Ask for confirmation: ${action.Reason}`;
  return describeAction(
    action,
    recorded.Target && describeTarget(recorded.Target),
    'To' in recorded ? describeTarget(recorded.To) : '',
  );
}
