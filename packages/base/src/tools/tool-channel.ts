import type { CallOptions } from '../control/floor.ts';
import type { GoalOptions } from '../goals/goal.ts';
import type { SessionEvent } from '../session/events.ts';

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

export interface ToolCallOptions extends CallOptions {
  /** For a caller that gets no context notes: `browser_AchieveGoal` waits for the result, and tells of progress here. */
  WaitForGoal?: Pick<GoalOptions, 'OnProgress' | 'Confirm'>;
}

export interface ContextNote {
  /** A newer note replaces an undelivered one on the same topic. `address` only repeats what a tool's reply said. */
  topic:
    | 'address'
    | 'page'
    | 'browser'
    | 'control'
    | 'goal-progress'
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
