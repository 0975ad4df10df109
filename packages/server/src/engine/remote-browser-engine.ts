import { randomUUID } from 'node:crypto';
import {
  DEFAULT_PROVIDER_NAME,
  RemoteBrowserEngineBase,
  WheelhouseError,
  browserSettingsSchema,
  floorHolderSchema,
  humanInputSchema,
  parseInput,
  readObject,
  requireFeature,
  sessionOptionsSchema,
  type AuditLog,
  type BrowserOptions,
  type BrowserSettings,
  type FloorHolder,
  type GoalOptions,
  type HostOptions,
  type IRemoteBrowserSession,
  type Person,
  type ProviderDefinition,
  type RemoteBrowserGoalResult,
  type RemoteBrowserHumanInput,
  type RemoteBrowserProvider,
  type ScreencastOptions,
  type ScreencastSink,
  type SessionOptions,
  type StoredProfile,
} from '@wheelhouse/base';
import { readAuditLog } from '../session/audit-log.ts';
import { Session, type Timeouts } from '../session/session.ts';
import { readConfigFile } from './config-file.ts';
import {
  WarmSpare,
  createDriver,
  literalHostsOf,
  resolveActiveProvider,
  resolveControlMode,
  startParamsSchema,
  withActivation,
  type HeldBrowser,
  type ParsedStartParams,
  type StartRemoteBrowserSessionParams,
} from './providers.ts';
import { RemoteBrowserSessionHandle, partsOf } from './session-handle.ts';

const DEFAULT_MAX_SESSIONS = 100;
const DEFAULT_MAX_RELAUNCHES = 3;

/** `Approvals`, `Approvers` and the browser's settings are for the sessions that choose none. */
export interface RemoteBrowserEngineOptions
  extends HostOptions, Timeouts, BrowserSettings, Pick<SessionOptions, 'Approvals' | 'Approvers'> {
  /** Loaded after the built-in providers, in place of the configuration file's. */
  Providers?: readonly ProviderDefinition[];
  MaxSessions?: number;
  /** How often a session's lost browser is replaced before the session ends. Default: 3. */
  MaxRelaunches?: number;
  /** Each session's audit log is kept here, as `<SessionID>.jsonl`. Unset: none is written. */
  AuditDir?: string;
  /** Hears of failures that have no caller, such as a sink that throws. Default: a process warning. */
  OnError?: (error: unknown, sessionID?: string) => void;
}

export interface AchieveGoalParams extends GoalOptions {
  /** These choose the browser, as for `StartSessionForAgentSession`. */
  InstanceKey?: string;
  ProviderName?: string;
}

interface Entry {
  session: Session;
  /** Set for an agent session's browser. */
  key: string | undefined;
  started: Promise<RemoteBrowserSessionHandle>;
  handle?: RemoteBrowserSessionHandle;
}

/** Defined from when a session has started until it begins to end. */
const handleOf = (entry: Entry | undefined) => (entry?.session.hasEnded ? undefined : entry?.handle);

const agentKey = (agentSessionID: string, instanceKey = '') =>
  JSON.stringify([agentSessionID.trim(), instanceKey.trim()]);

/** Starts and ends browser sessions, and arbitrates who drives each. */
export class RemoteBrowserEngine {
  static #instance: RemoteBrowserEngine | undefined;

  static get Instance(): RemoteBrowserEngine {
    return (RemoteBrowserEngine.#instance ??= new RemoteBrowserEngine({}, RemoteBrowserEngineBase.Instance));
  }

  /** Ports of this machine that no session's pages may reach. A gateway adds its own. */
  readonly ReservedPorts = new Set<number>();
  /** Set by whatever serves a page on which a session can be watched. */
  LiveViewUrlFor: ((sessionID: string) => Promise<string>) | undefined;
  /** Set by whatever serves arbitrated CDP. */
  CdpEndpointFor: ((sessionID: string) => string) | undefined;
  /** The start of a UUID, with which every new session's id begins. A cluster's node sets it to its own id. */
  SessionIDPrefix = '';
  /** Counts the frames given to sinks, which are too many for the event stream. */
  readonly Frames = { count: 0 };

  readonly #options: RemoteBrowserEngineOptions;
  /** What each session's options are laid over. */
  readonly #defaults: BrowserOptions;
  /** Every session that holds a browser, including those still starting or ending. */
  readonly #sessions = new Map<string, Entry>();
  #spare: WarmSpare | undefined;

  constructor(
    options: RemoteBrowserEngineOptions = {},
    readonly Base = new RemoteBrowserEngineBase(),
  ) {
    this.#options = options;
    const { AllowPrivate, AllowLoopbackOnPurpose, UploadDir, DownloadsDir, ProfilesDir, TrustedCertificates } = options;
    const host = { AllowPrivate, AllowLoopbackOnPurpose, UploadDir, DownloadsDir, ProfilesDir, TrustedCertificates };
    const { Proxy: DefaultProxy, ...settings } = parseInput(browserSettingsSchema, options, 'engine options');
    const { Approvals, Approvers } = options;
    this.#defaults = { ...host, ...settings, DefaultProxy, Approvals, Approvers, ReservedPorts: this.ReservedPorts };
    Base.SetProviderSource(async () => withActivation(options.Providers ?? (await readConfigFile()).Providers ?? []));
  }

  get Loaded(): boolean {
    return this.Base.Loaded;
  }

  get Providers(): readonly RemoteBrowserProvider[] {
    return this.Base.Providers;
  }

  get ActiveSessions(): RemoteBrowserSessionHandle[] {
    return [...this.#sessions.values()].flatMap((entry) => handleOf(entry) ?? []);
  }

  /** How many more sessions can start. */
  get Room(): number {
    return (this.#options.MaxSessions ?? DEFAULT_MAX_SESSIONS) - this.#sessions.size;
  }

  /** Every browser that it holds. Should this process die, another can give each to `ReleaseAbandoned`. */
  get HeldBrowsers(): HeldBrowser[] {
    return Array.from(this.#sessions.values(), ({ session: { id, plan, supervisor } }) => ({
      SessionID: id,
      ProviderName: plan.context.ProviderName,
      Receipt: supervisor.driver.Receipt,
    }));
  }

  /** With this process's own key for the provider. */
  async ReleaseAbandoned({ ProviderName, Receipt }: HeldBrowser): Promise<void> {
    if (Receipt === undefined) return;
    const provider = await this.#activeProvider(ProviderName);
    await createDriver(provider).ReleaseAbandoned?.(Receipt, readObject(provider.Configuration, 'Configuration'));
  }

  Config(forceRefresh = false, contextUser?: unknown): Promise<void> {
    return this.Base.Config(forceRefresh, contextUser);
  }

  /** Keeps one browser of this provider started ahead of need, until `Close`. Resolves once it is ready. */
  async KeepWarm(providerName = DEFAULT_PROVIDER_NAME): Promise<void> {
    const provider = await this.#activeProvider(providerName);
    const earlier = this.#spare;
    this.#spare = new WarmSpare(provider, this.#defaults);
    await Promise.all([earlier?.close(), this.#spare.refill()]);
  }

  /** Resolves once the browser is up and `StartUrl`, if any, has settled. */
  async StartSession(params: StartRemoteBrowserSessionParams): Promise<RemoteBrowserSessionHandle> {
    const parsed = parseInput(startParamsSchema, params, 'session options');
    await this.Config();
    const key = parsed.AgentSessionID && agentKey(parsed.AgentSessionID, parsed.InstanceKey);
    const existing = key && this.#entryOf(key);
    if (existing && !existing.session.hasEnded) return existing.started;
    const handle = this.#launch(parsed);
    const { session } = partsOf(handle);
    const entry: Entry = { session, key, started: session.start(parsed.StartUrl).then(() => (entry.handle = handle)) };
    this.#sessions.set(session.id, entry);
    void session.released.then(() => this.#sessions.delete(session.id));
    // After the caller has its reply, so that the next launch does not slow this one.
    return entry.started.finally(() => setImmediate(() => void this.#spare?.refill().catch(this.#onError)));
  }

  /** Says whether there was such a session. */
  async EndSession(sessionID: string, reason = 'It was ended by its host.', by?: Person): Promise<boolean> {
    const session = this.#sessions.get(sessionID)?.session;
    const wasLive = session?.hasEnded === false;
    await session?.end(reason, by);
    return wasLive;
  }

  /** Ends the live sessions that match, or all of them, and returns how many. The host schedules it. */
  async ReconcileOrphans(
    predicate: (handle: RemoteBrowserSessionHandle) => boolean = () => true,
    reason = 'It was closed as an orphan.',
  ): Promise<number> {
    const orphans = this.ActiveSessions.filter((handle) => predicate(handle));
    await Promise.all(orphans.map((handle) => this.EndSession(handle.SessionID, reason)));
    return orphans.length;
  }

  /** Ends every session and the warm spare. */
  async Close(): Promise<void> {
    const ending = [...this.#sessions.values()].map(({ session }) => session.end('The server is shutting down.'));
    await Promise.all([...ending, this.#spare?.close()]);
  }

  GetSession(sessionID: string): RemoteBrowserSessionHandle | undefined {
    return handleOf(this.#sessions.get(sessionID));
  }

  async StartSessionForAgentSession(
    agentSessionID: string,
    contextUser?: unknown,
    providerName = DEFAULT_PROVIDER_NAME,
    instanceKey?: string,
  ): Promise<IRemoteBrowserSession> {
    const params = {
      AgentSessionID: agentSessionID,
      InstanceKey: instanceKey,
      ProviderName: providerName,
      contextUser,
    };
    return (await this.StartSession(params)).Session;
  }

  GetSessionForAgentSession(agentSessionID: string, instanceKey?: string): IRemoteBrowserSession | undefined {
    return handleOf(this.#entryOf(agentKey(agentSessionID, instanceKey)))?.Session;
  }

  async EndSessionForAgentSession(agentSessionID: string, instanceKey?: string): Promise<boolean> {
    const session = this.#entryOf(agentKey(agentSessionID, instanceKey))?.session;
    return session !== undefined && this.EndSession(session.id);
  }

  /** Starts the agent session's browser if need be, runs the goal to its end, and leaves the browser open. */
  async AchieveGoal(
    agentSessionID: string,
    goal: string,
    params: AchieveGoalParams = {},
  ): Promise<RemoteBrowserGoalResult> {
    const { InstanceKey, ProviderName = DEFAULT_PROVIDER_NAME, ...options } = params;
    const { Goals } =
      this.GetSession(agentSessionID) ??
      (await this.StartSession({
        AgentSessionID: agentSessionID,
        InstanceKey,
        ProviderName,
        ContextUser: options.ContextUser ?? options.contextUser,
        PrivateHosts: literalHostsOf(options.StartUrl),
      }));
    return Goals.Achieve(goal, options);
  }

  async ListProfiles(): Promise<StoredProfile[]> {
    return (await createDriver(await this.#activeProvider()).ListProfiles?.(this.#options)) ?? [];
  }

  /** Throws if it is in use, or does not exist. */
  async DeleteProfile(name: string): Promise<void> {
    await createDriver(await this.#activeProvider()).DeleteProfile?.(name, this.#options);
  }

  /** Of a live session or an ended one. */
  async GetAuditLog(sessionID: string): Promise<AuditLog> {
    const { AuditDir } = this.#options;
    if (!AuditDir) throw new WheelhouseError('unsupported', 'No audit log is kept. Give the engine an AuditDir.');
    return readAuditLog(AuditDir, sessionID);
  }

  RequestControl(sessionID: string, person?: Person): boolean {
    return this.#accepts(sessionID, (handle) => handle.RequestControl(person));
  }

  GrantControl(sessionID: string, to: FloorHolder, participantID?: string): boolean {
    const holder = parseInput(floorHolderSchema, to, 'floor holder');
    return this.#accepts(sessionID, (handle) => handle.GrantControl(holder, participantID));
  }

  YieldControl(sessionID: string, who: FloorHolder, participantID?: string): boolean {
    const holder = parseInput(floorHolderSchema, who, 'floor holder');
    return this.#accepts(sessionID, (handle) => handle.YieldControl(holder, participantID));
  }

  RouteHumanInput(sessionID: string, input: RemoteBrowserHumanInput, participantID?: string): boolean {
    const parsed = parseInput(humanInputSchema, input, 'input');
    return this.#accepts(sessionID, (handle) => handle.RouteHumanInput(parsed, participantID));
  }

  /** Adds a sink; a session can have any number. */
  async PipeScreencastToTrack(sessionID: string, sink: ScreencastSink, options?: ScreencastOptions): Promise<void> {
    const handle = this.GetSession(sessionID);
    if (!handle) throw new WheelhouseError('not-found', `There is no session "${sessionID}". It may have ended.`);
    await handle.Session.StartScreencast(sink, options);
  }

  /** Removes one sink, or all of them. Capture stops with the last. */
  async StopScreencast(sessionID: string, sink?: ScreencastSink): Promise<void> {
    await this.#sessions.get(sessionID)?.session.screen.remove(sink);
  }

  #entryOf(key: string): Entry | undefined {
    return [...this.#sessions.values()].findLast((entry) => entry.key === key);
  }

  async #activeProvider(ProviderName = DEFAULT_PROVIDER_NAME): Promise<RemoteBrowserProvider> {
    await this.Config();
    return resolveActiveProvider(this.Base, { ProviderName });
  }

  #accepts(sessionID: string, refusalOf: (handle: RemoteBrowserSessionHandle) => string | undefined): boolean {
    const handle = this.GetSession(sessionID);
    return handle !== undefined && refusalOf(handle) === undefined;
  }

  #launch(params: ParsedStartParams): RemoteBrowserSessionHandle {
    const provider = resolveActiveProvider(this.Base, params);
    const mode = resolveControlMode(provider, params.ControlModeOverride);
    if (params.Profile) requireFeature(provider.SupportedFeaturesObject, 'PersistentContext', provider.Name);
    if (this.Room <= 0) {
      throw new WheelhouseError(
        'too-many',
        `${this.#sessions.size} sessions are running. End one, or raise MaxSessions.`,
      );
    }
    const spareFits = this.#spare?.fits(provider, params);
    const SessionID = this.SessionIDPrefix + randomUUID().slice(this.SessionIDPrefix.length);
    const { Context, ...options } = sessionOptionsSchema.strip().parse(params);
    const session = new Session({
      context: {
        SessionID,
        ProviderName: provider.Name,
        ProviderType: provider.ProviderType,
        Features: provider.SupportedFeaturesObject,
        ControlMode: mode,
        Configuration: { ...readObject(provider.Configuration, 'Configuration'), ...params.Configuration },
        ContextUser: params.ContextUser,
        Options: { ...this.#defaults, ...options },
      },
      secretValues: Context,
      agentSessionID: params.AgentSessionID,
      takeDriver: () => (spareFits ? this.#spare?.claim() : undefined) ?? createDriver(provider),
      maxRelaunches: this.#options.MaxRelaunches ?? DEFAULT_MAX_RELAUNCHES,
      timeouts: this.#options,
      auditDir: this.#options.AuditDir,
      onFrame: () => this.Frames.count++,
      onError: (error) => this.#onError(error, SessionID),
    });
    return new RemoteBrowserSessionHandle(session, provider, this);
  }

  readonly #onError = (error: unknown, sessionID?: string): void => {
    if (this.#options.OnError) this.#options.OnError(error, sessionID);
    else process.emitWarning(error instanceof Error ? error : String(error));
  };
}
