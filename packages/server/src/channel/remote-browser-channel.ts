import {
  ClassFactory,
  NoteFeed,
  NoteQueue,
  WheelhouseError,
  describeLabels,
  describeTool,
  endedGoalOf,
  findToolName,
  isAboutProgress,
  messageOf,
  noteLine,
  parseAction,
  parseBatch,
  parseInput,
  parseJson,
  partsOfError,
  renderReply,
  renderReport,
  reportOf,
  resolveControlStrategy,
  shortUrl,
  tellAll,
  toActionResult,
  toolNamesFor,
  tools,
  type ContextNote,
  type GoalState,
  type IRemoteBrowserSession,
  type NoteListener,
  type RemoteBrowserControlStrategy,
  type RemoteBrowserFeatures,
  type ServerToolDefinition,
  type ServerToolResult,
  type SessionServices,
  type ToolArguments,
  type ToolCallOptions,
  type ToolName,
  type ToolReply,
  type Turn,
} from '@wheelhouse/base';
import { ActionCalls, type LateReport } from './action-calls.ts';
import { BaseRealtimeChannelServer, type RealtimeChannelContext } from './channel-host.ts';
import { GoalCalls, endOf, type GoalReport } from './goal-calls.ts';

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
  readonly #undelivered = new NoteQueue();
  readonly #unsubscribe: (() => void) | undefined;
  readonly #listeners = new Set<NoteListener>();
  readonly #feed: NoteFeed;
  readonly #calls: Calls;

  constructor(deps?: RemoteBrowserChannelDeps) {
    super();
    const session = (this.#session = deps?.Session);
    this.#toolNames = toolNamesFor(resolveControlStrategy(deps?.Features ?? {}, deps?.PreferredStrategy));
    const choseHarness = deps?.PreferredStrategy === 'NativeAI' && this.#toolNames.includes('browser_DoTask');
    this.#calls = { actions: new ActionCalls(), goals: new GoalCalls(() => this.#takeUntoldEnd(), choseHarness) };
    this.#feed = new NoteFeed((note) => this.#deliver(note), session?.Subscribe && session.GetCurrentUrl());
    this.#unsubscribe = session?.Subscribe?.((event) => this.#feed.hear(event));
    const labels = session?.SecretLabels ?? [];
    if (labels.length > 0) this.#deliver({ topic: 'context', text: describeLabels(labels) });
  }

  override Initialize(context: RealtimeChannelContext): void {
    super.Initialize(context);
    for (const note of this.#undelivered.take()) this.#deliver(note);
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
      const { success, url, data, endedGoalID, toldProgress, isRecordedApart } = outcome;
      if (toldProgress) this.#dropProgress();
      if (!isRecordedApart)
        this.#session?.RecordToolCall?.(tool ?? 'unknown', outcome, Math.round(performance.now() - startedAt));
      if (url) this.#send({ topic: 'address', text: `The page is at ${shortUrl(url)}` });
      const unexplained = `${success ? 'Done' : 'That failed'}. The page is at ${url ?? 'an unknown address'}.`;
      return { success, output: data ?? toActionResult(outcome).Detail ?? unexplained, endedGoalID };
    });
    if (tool === 'browser_DoTask' || tool === 'browser_StopGoal') this.#dropProgress();
    // Nobody may read a cancelled call's reply, so its notes wait for the next.
    if (options?.Signal?.aborted) return { ...result, notes: [] };
    const notes = this.#undelivered.take().map(({ topic, text }) => ({ topic, text }));
    const late = this.#calls.actions
      .takeUntold()
      .map((report) => `An earlier action has ended. ${renderReport(report)}`);
    return { ...result, notes: [...notes, ...late.map((text) => ({ topic: 'action', text }))] };
  }

  override SubscribeToNotes(listener: NoteListener): () => void {
    this.#listeners.add(listener);
    for (const note of this.#undelivered.take()) this.#deliver(note);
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
    return runTool(name, readArguments(name, args), this.#session, { ...options, Reader: this }, this.#calls);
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
    if (note.topic === 'goal') this.#dropProgress();
    this.#undelivered.add(note);
  }

  #dropProgress(): void {
    this.#undelivered.remove(isAboutProgress);
  }

  #takeUntoldEnd(): GoalState | undefined {
    const [note] = this.#undelivered.remove(({ topic }) => topic === 'goal');
    return note && endedGoalOf(note);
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

/** `data` stands in for the report's words, for the tools that reply in JSON. */
type ToolOutcome = GoalReport & LateReport & { data?: Record<string, unknown> };

/** What outlives a single call. */
interface Calls {
  actions: ActionCalls;
  goals: GoalCalls;
}

type Options = ToolCallOptions & Pick<Turn, 'Reader'>;
type Handler<Args> = (
  args: Args,
  session: IRemoteBrowserSession,
  options: Options,
  calls: Calls,
) => Promise<ToolOutcome>;
type OtherTool = { [Name in ToolName]: (typeof tools)[Name] extends { Action: string } ? never : Name }[ToolName];

async function runTool(
  name: ToolName,
  args: unknown,
  session: IRemoteBrowserSession,
  options: Options,
  calls: Calls,
): Promise<ToolOutcome> {
  const { actions, goals } = calls;
  const tool = tools[name];
  const subject = `arguments for ${name}`;
  if (!('Action' in tool))
    return handlers[name as OtherTool](parseInput(tool.Arguments, args, subject) as never, session, options, calls);
  if (name === 'browser_Wait' && session.Goals) {
    const { text, ref, selector, ms } = parseInput(tools[name].Arguments, args, subject);
    const collected =
      !text &&
      !ref &&
      !selector &&
      ((await actions.collect(ms, options)) ?? (await goals.collect(servicesOf(session), ms, options)));
    if (collected) return collected;
  }
  const action = parseAction(tool.Action, args, subject);
  const report = await actions.perform(session, name, [action], options);
  if (action.Kind !== 'getPageText' || !report.success) return report;
  const Notice = toActionResult(report).Detail;
  return { ...reportOf(true), data: { CurrentUrl: report.url ?? session.GetCurrentUrl(), Notice, ...report.text } };
}

function servicesOf(session: IRemoteBrowserSession): SessionServices {
  if (session.Goals) return session as IRemoteBrowserSession & SessionServices;
  throw new WheelhouseError('unsupported', "This tool needs a session that an engine started. Use a handle's Session.");
}

/** The tools that are more than an action. */
const handlers: { [Name in OtherTool]: Handler<ToolArguments<Name>> } = {
  browser_Batch(args, session, options, { actions }) {
    servicesOf(session);
    return actions.perform(session, 'browser_Batch', parseBatch(args), options);
  },

  async browser_Screenshot(_args, session, { MaxScreenshotLength }) {
    const ScreenshotBase64 = await session.CaptureScreenshot(MaxScreenshotLength);
    return { ...reportOf(true), data: { CurrentUrl: session.GetCurrentUrl(), ScreenshotBase64 } };
  },

  browser_AchieveGoal: (args, session, options, { goals }) => goals.achieve(servicesOf(session), args, options),

  async browser_StopGoal(_args, session, _options, { actions }) {
    const withdrew = actions.withdraw();
    const stopped = await servicesOf(session).Goals.Stop(undefined, 'It was stopped by the agent.');
    return stopped
      ? endOf(stopped, true)
      : reportOf(true, withdrew ? 'The request for approval is withdrawn.' : 'No goal is running.');
  },

  browser_RequestHelp: async ({ reason }, session) => reportOf(true, servicesOf(session).RequestHelp(reason)),

  browser_DoTask: ({ intent }, session, options, { goals }) => goals.doTask(session, intent, options),
};
