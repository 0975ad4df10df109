import type { ApprovalOptions } from '../control/approvals.ts';
import type { CallOptions } from '../control/floor.ts';
import type { GoalOptions } from '../goals/goal.ts';
import type { SessionEvent } from '../session/events.ts';
import { z } from 'zod';
import { pageActions, windowActions } from '../actions/actions.ts';
import { looseName } from '../schemas.ts';
import type { RemoteBrowserControlStrategy } from '../browser/features.ts';

export interface ServerToolDefinition {
  Name: string;
  Description: string;
  /** JSON Schema. */
  ParametersSchema: { type: 'object'; [keyword: string]: unknown };
}

export interface ServerToolResult {
  Success: boolean;
  /** Text for a model. A failure names its cause and the next step. */
  Output: string;
}

/** How a call waits for a goal, and where the questions of any call go. `Confirm` and `Until` do not cross a network. */
export interface GoalWaiting extends Pick<GoalOptions, 'OnProgress' | 'Confirm' | 'Ask'> {
  /** Once it aborts, the call replies that its goal or action is still running, and `browser_Wait` collects the result. */
  Until?: AbortSignal;
}

/** `Confirm` does not cross a network, since the agent's token cannot approve. */
export interface ToolCallOptions extends CallOptions, Pick<ApprovalOptions, 'AsksApproval' | 'Confirm'> {
  /** For a caller that gets no context notes: `browser_AchieveGoal` waits for the result, and tells of progress here. */
  WaitForGoal?: GoalWaiting;
  /** `browser_Screenshot` gives a JPEG where a PNG would be longer than this in base64. */
  MaxScreenshotLength?: number;
}

export interface ContextNote {
  /** A newer note replaces an undelivered one on the same topic, unless that tells what people did. `address` only repeats what a tool's reply said. */
  topic:
    | 'address'
    | 'page'
    | 'browser'
    | 'control'
    | 'goal-progress'
    | 'goal-outlook'
    | 'goal'
    | 'confirmation'
    | 'context'
    | 'host'
    | 'ended';
  text: string;
  /** What it tells of, for a subscriber that must decide whether to speak. */
  event?: SessionEvent;
}

export type NoteListener = (note: ContextNote) => void;

/** Whatever can list and run the browser tools: the channel in this process, or a client of a remote one. */
export interface ToolChannel {
  GetServerToolDefinitions(): ServerToolDefinition[];
  /** Never throws. The arguments may be JSON, as a model writes them, or an object. */
  ExecuteServerTool(name: string, args?: unknown, options?: ToolCallOptions): Promise<ServerToolResult>;
  /**
   * Passes on each context note as it arises, and no longer before the next `Output`. Returns the function that
   * unsubscribes. A channel over plain HTTP has no way to, and lacks it.
   */
  SubscribeToNotes?(listener: NoteListener): () => void;
}

function tool<Shape extends z.ZodRawShape>(Description: string, shape: Shape) {
  return { Description, Arguments: z.strictObject(shape) };
}

type Entry = { tool?: readonly [name: string, description: string]; schema: z.ZodObject };
type ToolsOf<Table extends Record<string, Entry>> = {
  [Kind in keyof Table as NonNullable<Table[Kind]['tool']>[0]]: {
    Description: string;
    Arguments: Table[Kind]['schema'];
    Action: Kind;
  };
};

const toolsOf = <Table extends Record<string, Entry>>(table: Table) =>
  Object.fromEntries(
    Object.entries(table).flatMap(([Action, { tool: named, schema }]) =>
      named ? [[named[0], { Description: named[1], Arguments: schema, Action }]] : [],
    ),
  ) as ToolsOf<Table>;

const MAX_STEPS = 20;

/** A tool for each action that names one, and those that are more than an action. */
export const tools = {
  ...toolsOf(pageActions),
  browser_Screenshot: tool('Take a picture of the viewport.', {}),
  ...toolsOf(windowActions),
  browser_Batch: tool(
    'Several calls in order, with one reply. Stops at the first surprise. Name what is not yet shown by text or label. Example step: {"tool":"Click","args":{"text":"Next"}}',
    {
      steps: z
        .array(z.looseObject({ tool: z.string().optional(), args: z.unknown().meta({ type: 'object' }).optional() }))
        .min(1)
        .max(MAX_STEPS),
    },
  ),
  browser_AchieveGoal: tool(
    'Hand over a goal of several steps. Progress and the result follow. resume: go on with the one that was stopped. answer: the fact that it asked for.',
    {
      goal: z.string().trim().max(20_000).optional(),
      startUrl: z.string().trim().max(4000).optional(),
      resume: z.boolean().optional(),
      answer: z.string().trim().max(4000).optional(),
    },
  ),
  browser_StopGoal: tool('Stop the running goal.', {}),
  browser_RequestHelp: tool(
    'Ask a person to take over, such as for a sign-in or a CAPTCHA. Everyone sees the reason.',
    {
      reason: z.string().trim().min(1).max(1000),
    },
  ),
  browser_DoTask: tool("Hand a whole task to the browser provider's own AI.", {
    intent: z.string().trim().min(1).max(20_000),
  }),
};

export type ToolName = keyof typeof tools;
export type ToolArguments<Name extends ToolName> = z.infer<(typeof tools)[Name]['Arguments']>;

export function toolNamesFor(strategy: RemoteBrowserControlStrategy): ToolName[] {
  return (Object.keys(tools) as ToolName[]).filter((name) => name !== 'browser_DoTask' || strategy === 'NativeAI');
}

/** Finds a tool in any letter case, with or without its `browser_` prefix. */
export function findToolName(written: string, among: readonly ToolName[]): ToolName | undefined {
  const loose = looseName(written);
  return among.find((name) => looseName(name) === loose || looseName(name) === `browser${loose}`);
}

/** Limits are enforced with a clear message, so the model need not pay to read them. */
const UNLISTED_KEYWORDS = [
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'additionalProperties',
  'anyOf',
];

export function describeTool(name: ToolName): ServerToolDefinition {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(tools[name].Arguments, {
    override: ({ jsonSchema }) => UNLISTED_KEYWORDS.forEach((keyword) => delete jsonSchema[keyword]),
  });
  return { Name: name, Description: tools[name].Description, ParametersSchema: { ...schema, type: 'object' } };
}
