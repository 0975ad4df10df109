import {
  messageOf,
  type ContextNote,
  type NoteListener,
  type ServerToolDefinition,
  type ServerToolResult,
  type ToolCallOptions,
  type ToolChannel,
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

/** One agent session's channels, offered as one set of tools. A channel that throws cannot take the session down. */
export class RealtimeChannelServerHost implements ToolChannel {
  readonly #channels = new Set<BaseRealtimeChannelServer>();
  readonly #tools = new Map<string, { definition: ServerToolDefinition; channel: BaseRealtimeChannelServer }>();

  constructor(private readonly context: RealtimeChannelContext = {}) {}

  /** Throws if another channel already has one of its tool names. */
  AddChannel(channel: BaseRealtimeChannelServer): this {
    const definitions = channel.GetServerToolDefinitions();
    const taken = definitions.find(({ Name }) => this.#tools.has(Name));
    if (taken) throw new Error(`Two channels offer the tool ${taken.Name}. Give each a host of its own.`);
    channel.Initialize(this.context);
    this.#channels.add(channel);
    for (const definition of definitions) this.#tools.set(definition.Name, { definition, channel });
    return this;
  }

  GetServerToolDefinitions(): ServerToolDefinition[] {
    return [...this.#tools.values()].map(({ definition }) => definition);
  }

  async ExecuteServerTool(name: string, args?: unknown, options?: ToolCallOptions): Promise<ServerToolResult> {
    const channel = this.#tools.get(name)?.channel;
    if (!channel)
      return { Success: false, Output: `Unknown tool "${name}". Use one of: ${[...this.#tools.keys()].join(', ')}.` };
    try {
      return await channel.ExecuteServerTool(name, args, options);
    } catch (error) {
      return { Success: false, Output: `${name} failed: ${messageOf(error)}` };
    }
  }

  /** Follows the channels that have been added so far. */
  SubscribeToNotes(listener: NoteListener): () => void {
    const subscriptions = [...this.#channels].map((channel) => channel.SubscribeToNotes(listener));
    return () => subscriptions.forEach((unsubscribe) => unsubscribe());
  }

  Dispose(): void {
    for (const channel of this.#channels) {
      try {
        channel.Dispose();
      } catch (error) {
        process.emitWarning(`Channel "${channel.ChannelName}" failed to dispose: ${messageOf(error)}`);
      }
    }
    this.#channels.clear();
    this.#tools.clear();
  }
}
