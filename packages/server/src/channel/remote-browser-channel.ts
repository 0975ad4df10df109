import {
  ClassFactory,
  NoteFeed,
  WheelhouseError,
  describeLabels,
  describeTool,
  findToolName,
  messageOf,
  noteLine,
  partsOfError,
  parseJson,
  renderReply,
  reportOf,
  resolveControlStrategy,
  shortUrl,
  tellAll,
  toActionResult,
  toolNamesFor,
  type ContextNote,
  type IRemoteBrowserSession,
  type NoteListener,
  type RemoteBrowserControlStrategy,
  type RemoteBrowserFeatures,
  type ServerToolDefinition,
  type ServerToolResult,
  type ToolCallOptions,
  type ToolName,
  type ToolReply,
} from '@wheelhouse/base';
import { BaseRealtimeChannelServer, type RealtimeChannelContext } from './channel-host.ts';
import { runTool, type ToolOutcome } from './tool-handlers.ts';

export interface RemoteBrowserChannelDeps {
  Session: IRemoteBrowserSession;
  Features: RemoteBrowserFeatures;
  PreferredStrategy?: RemoteBrowserControlStrategy;
}

/** The `browser_*` tools of one session. It never throws. */
export class RemoteBrowserChannel extends BaseRealtimeChannelServer {
  readonly ChannelName = 'Remote Browser';

  readonly #session: IRemoteBrowserSession | undefined;
  readonly #toolNames: ToolName[];
  readonly #undelivered = new Map<string, ContextNote>();
  readonly #unsubscribe: (() => void) | undefined;
  readonly #listeners = new Set<NoteListener>();
  readonly #feed: NoteFeed;

  constructor(deps?: RemoteBrowserChannelDeps) {
    super();
    const session = (this.#session = deps?.Session);
    this.#toolNames = toolNamesFor(resolveControlStrategy(deps?.Features ?? {}, deps?.PreferredStrategy));
    this.#feed = new NoteFeed((note) => this.#deliver(note), session?.Subscribe && session.GetCurrentUrl());
    this.#unsubscribe = session?.Subscribe?.((event) => this.#feed.hear(event));
    const labels = session?.SecretLabels ?? [];
    if (labels.length > 0) this.#deliver({ topic: 'context', text: describeLabels(labels) });
  }

  override Initialize(context: RealtimeChannelContext): void {
    super.Initialize(context);
    for (const note of this.#takeUndelivered()) this.#deliver(note);
  }

  GetServerToolDefinitions(): ServerToolDefinition[] {
    return this.#toolNames.map(describeTool);
  }

  async ExecuteServerTool(name: string, args?: unknown, options?: ToolCallOptions): Promise<ServerToolResult> {
    return renderReply(await this.CallTool(name, args, options));
  }

  /** The same, with the notes still apart from the output. */
  async CallTool(name: string, args?: unknown, options?: ToolCallOptions): Promise<ToolReply> {
    const startedAt = performance.now();
    const tool = typeof name === 'string' ? findToolName(name, this.#toolNames) : undefined;
    const result = await this.#feed.during(tool, options, async () => {
      const outcome = await this.#run(tool, name, args, options).catch((error: unknown) => this.#failure(error));
      const { success, url, data, endedGoalID } = outcome;
      this.#session?.RecordToolCall?.(tool ?? 'unknown', outcome, Math.round(performance.now() - startedAt));
      if (url) this.#send({ topic: 'address', text: `The page is at ${shortUrl(url)}` });
      const unexplained = `${success ? 'Done' : 'That failed'}. The page is at ${url ?? 'an unknown address'}.`;
      return { success, output: data ?? toActionResult(outcome).Detail ?? unexplained, endedGoalID };
    });
    if (tool === 'browser_DoTask' || tool === 'browser_StopGoal') this.#undelivered.delete('goal-progress');
    return { ...result, notes: this.#takeUndelivered().map(({ topic, text }) => ({ topic, text })) };
  }

  override SubscribeToNotes(listener: NoteListener): () => void {
    this.#listeners.add(listener);
    for (const note of this.#takeUndelivered()) this.#deliver(note);
    return () => void this.#listeners.delete(listener);
  }

  /** Tells the agent something of the host's: as a context note, or else before the next reply. */
  AddNote(text: string): void {
    this.#deliver({ topic: 'host', text });
  }

  override Dispose(): void {
    this.#unsubscribe?.();
    this.#listeners.clear();
    super.Dispose();
  }

  async #run(name: ToolName | undefined, written: unknown, args: unknown, options?: ToolCallOptions) {
    if (!name) {
      const given = typeof written === 'string' ? written.slice(0, 80) : typeof written;
      throw new WheelhouseError('not-found', `Unknown tool "${given}". Use one of: ${this.#toolNames.join(', ')}.`);
    }
    if (!this.#session) {
      throw new WheelhouseError(
        'unavailable',
        'This channel has no browser session. Construct it with { Session, Features }.',
      );
    }
    return runTool(name, readArguments(name, args), this.#session, { ...options, Reader: this });
  }

  #failure(error: unknown): ToolOutcome {
    if (error instanceof WheelhouseError) return reportOf(false, partsOfError(error).outcome);
    return reportOf(false, this.#session?.Redact?.(messageOf(error)) ?? messageOf(error));
  }

  /** Says whether the note reached anyone. */
  #send(note: ContextNote): boolean {
    const context = this.Context;
    const listeners = [...this.#listeners];
    if (context?.SendContextNote) listeners.push(({ text, topic }) => context.SendContextNote?.(noteLine(text), topic));
    return tellAll(listeners, note);
  }

  #deliver(note: ContextNote): void {
    if (this.#send(note)) return;
    const key = note.topic === 'host' ? note.text : note.topic;
    if (note.topic === 'goal') this.#undelivered.delete('goal-progress');
    this.#undelivered.delete(key);
    this.#undelivered.set(key, note);
  }

  #takeUndelivered(): ContextNote[] {
    const notes = [...this.#undelivered.values()];
    this.#undelivered.clear();
    return notes;
  }
}

function readArguments(name: ToolName, args: unknown): unknown {
  if (typeof args !== 'string') return args ?? {};
  try {
    return parseJson(args.trim() || '{}') ?? {};
  } catch {
    throw new WheelhouseError('bad-input', `The arguments for ${name} are not valid JSON. Send one JSON object.`);
  }
}

/** Registers the channel as `RemoteBrowserChannelServer`. Importing `wheelhouse` calls it. */
export function LoadRemoteBrowserChannel(): void {
  ClassFactory.Register(BaseRealtimeChannelServer, RemoteBrowserChannel, 'RemoteBrowserChannelServer');
}
