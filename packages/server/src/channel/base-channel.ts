import type {
  ContextNote,
  NoteListener,
  ToolCallOptions,
  ServerToolDefinition,
  ServerToolResult,
  ToolChannel,
} from '@wheelhouse/base';

export interface RealtimeChannelContext {
  /** Tells the model something without asking it to speak. */
  SendContextNote?: (note: string, topic: ContextNote['topic']) => void;
}

/** A set of server-side tools that a realtime agent session plugs in. */
export abstract class BaseRealtimeChannelServer implements ToolChannel {
  protected Context: RealtimeChannelContext | undefined;

  abstract readonly ChannelName: string;

  Initialize(context: RealtimeChannelContext): void {
    this.Context = context;
  }

  abstract GetServerToolDefinitions(): ServerToolDefinition[];

  abstract ExecuteServerTool(name: string, args?: unknown, options?: ToolCallOptions): Promise<ServerToolResult>;

  /** A channel that has notes to tell overrides it. */
  SubscribeToNotes(_listener: NoteListener): () => void {
    return () => undefined;
  }

  Dispose(): void {
    this.Context = undefined;
  }
}
