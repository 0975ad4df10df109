import type { GoalOptions } from '../goals/goal.ts';
import type { CallOptions } from '../session/session.ts';
import type { NoteListener } from './notes.ts';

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
