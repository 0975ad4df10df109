import {
  ANONYMOUS,
  isGiven,
  personOf,
  roleMay,
  type ActionReport,
  type Attendee,
  type BaseRemoteBrowserProvider,
  type CallOptions,
  type FloorHolder,
  type GoalOptions,
  type IRemoteBrowserSession,
  type Message,
  type NativeTaskOptions,
  type PerformOptions,
  type Person,
  type RemoteBrowserAction,
  type RemoteBrowserActionResult,
  type RemoteBrowserControlMode,
  type RemoteBrowserFeatures,
  type RemoteBrowserGoalResult,
  type RemoteBrowserHumanInput,
  type RemoteBrowserProvider,
  type ScreencastOptions,
  type ScreencastSink,
  type SessionEventListener,
  type SessionGoals,
  type SessionOptions,
  type SessionServices,
  type SessionState,
} from '@wheelhouse/base';
import type { PersonalListener } from '../arbiter/attendance.ts';
import { Goals } from '../goals/goals.ts';
import { AgentBrowser } from '../session/agent-browser.ts';
import { CdpClients } from '../session/cdp-gate.ts';
import type { StoredDownload } from '../session/driver-link.ts';
import type { EventStream } from '../session/event-log.ts';
import type { Session } from '../session/session.ts';

/** A session with its goals and CDP clients. A gateway works with these; a host gets the handle. */
export interface SessionParts {
  session: Session;
  goals: Goals;
  cdp: CdpClients;
}

/** Where something, such as a gateway, serves sessions. */
interface SessionAddresses {
  LiveViewUrlFor: ((sessionID: string) => Promise<string>) | undefined;
  CdpEndpointFor: ((sessionID: string) => string) | undefined;
}

const parts = new WeakMap<RemoteBrowserSessionHandle, SessionParts>();
export const partsOf = (handle: RemoteBrowserSessionHandle): SessionParts => parts.get(handle) as SessionParts;

/** A live session. Its control methods return the arbiter's refusal, if any. `by` is whoever decided, for everyone to see. */
export class RemoteBrowserSessionHandle {
  readonly SessionID: string;
  readonly AgentSessionID: string | undefined;
  /** The session's owner. */
  readonly ContextUser: unknown;
  readonly StartedAt: number;
  readonly Features: RemoteBrowserFeatures;
  readonly ControlMode: RemoteBrowserControlMode;
  readonly Session: IRemoteBrowserSession;
  readonly Events: EventStream;
  readonly Goals: SessionGoals;
  readonly #session: Session;

  constructor(
    session: Session,
    readonly Provider: RemoteBrowserProvider,
    addresses: SessionAddresses,
  ) {
    const { context, agentSessionID } = session.plan;
    const own = { session, goals: new Goals(session), cdp: new CdpClients(session) };
    parts.set(this, own);
    this.#session = session;
    this.SessionID = session.id;
    this.AgentSessionID = agentSessionID;
    this.ContextUser = context.ContextUser;
    this.StartedAt = session.startedAt;
    this.Features = context.Features;
    this.ControlMode = context.ControlMode;
    this.Session = new HostBrowser(own, addresses);
    this.Events = session.events.streamFor('others');
    this.Goals = own.goals.as('others');
  }

  /** It is another once a lost browser has been replaced. */
  get Driver(): BaseRemoteBrowserProvider {
    return this.#session.supervisor.driver;
  }

  get FloorHolder(): FloorHolder {
    return this.#session.arbiter.floor.FloorHolder;
  }

  get HumanControlRequested(): boolean {
    return this.#session.arbiter.floor.Requests.length > 0;
  }

  get Downloads(): StoredDownload[] {
    return [...this.#session.downloads.values()];
  }

  get State(): SessionState {
    return this.StateFor();
  }

  /** Differs from `State` for the person to whom the page is private. */
  StateFor(ParticipantID?: string): SessionState {
    return this.#session.stateFor(ParticipantID ? { ParticipantID } : 'others');
  }

  /**
   * Says that a person is connected, and returns the function to call when that connection ends. A holder whose last
   * connection ends keeps the wheel for a grace. `listener` gets what is meant for this person alone.
   */
  Connect(person: Attendee, listener?: PersonalListener): () => void {
    return this.#session.attendance.connect(this.#session.names.meet(person), listener);
  }

  RequestControl(person: Person = ANONYMOUS): string | undefined {
    return this.#session.control({ Kind: 'request', Person: personOf(person) }, person);
  }

  /** Gives the wheel to a facilitator, who need not ask. */
  TakeControl(person: Person): string | undefined {
    return this.#session.control({ Kind: 'take', Person: personOf(person) }, person);
  }

  GrantControl(To: FloorHolder, ParticipantID?: string, by?: Person): string | undefined {
    return this.#session.control({ Kind: 'grant', To, ParticipantID }, by);
  }

  DeclineControl(ParticipantID?: string, by?: Person): string | undefined {
    return this.#session.control({ Kind: 'decline', ParticipantID }, by);
  }

  YieldControl(Who: FloorHolder, ParticipantID?: string): string | undefined {
    return this.#session.control({ Kind: 'yield', Who, ParticipantID });
  }

  /** Yields for a person once the page has had their last input, which `YieldControl` would drop. */
  async HandBack(participantID?: string): Promise<string | undefined> {
    const { arbiter, supervisor } = this.#session;
    if (arbiter.humanTurn(participantID)) await supervisor.browser?.InputDelivered?.();
    return this.YieldControl('Human', participantID);
  }

  /** Without `by`, the host speaks for whoever is driving. */
  SetPrivate(isPrivate: boolean, by?: Attendee): string | undefined {
    const Facilitates = by && roleMay(by.Role, ['Facilitator']);
    return this.#session.control(
      { Kind: isPrivate ? 'cover' : 'uncover', ParticipantID: by?.ParticipantID, Facilitates },
      by,
    );
  }

  RouteHumanInput(input: RemoteBrowserHumanInput, participantID?: string): string | undefined {
    return this.#session.routeInput(input, participantID);
  }

  /** Throws unless it is one of the state's `Confirmations`. One that has `NeedsAnswer` is answered with text. */
  AnswerConfirmation(confirmationID: string, answer: boolean | string, by?: Person): void {
    this.#session.confirmations.answer(confirmationID, answer, by ? JSON.stringify(by.Name) : 'The host');
  }

  /** `ContextDomains` adds hosts for every value. Returns the labels that the agent may type. */
  UpdateContext({ Context, ContextDomains = [] }: Pick<SessionOptions, 'Context' | 'ContextDomains'>): string[] {
    this.#session.secrets.addContext({ Context });
    this.#session.secrets.allowOn(ContextDomains);
    return this.#session.secrets.Labels;
  }
}

/** `handle.Session`: the browser behind the gate, for a host and its channels. */
class HostBrowser extends AgentBrowser implements IRemoteBrowserSession, SessionServices {
  readonly Goals: SessionGoals;
  readonly #session: Session;
  readonly #parts: SessionParts;
  readonly #addresses: SessionAddresses;

  constructor(own: SessionParts, addresses: SessionAddresses) {
    super(own.session);
    this.Goals = own.goals.as('agent');
    this.#session = own.session;
    this.#parts = own;
    this.#addresses = addresses;
  }

  Navigate(Url: string, options?: CallOptions): Promise<RemoteBrowserActionResult> {
    return this.ExecuteAction({ Kind: 'navigate', Url }, options);
  }

  Perform(action: RemoteBrowserAction, options: PerformOptions): Promise<ActionReport> {
    return this.#session.act(action, options, true);
  }

  RecordToolCall(Name: string, { success, outcome = '' }: ActionReport, DurationMs: number): void {
    this.#session.events.publish({
      Type: 'tool',
      Name,
      Success: success,
      Summary: outcome,
      DurationMs,
      author: 'agent',
    });
  }

  RequestHelp(reason: string): Message {
    return this.#session.requestHelp(reason);
  }

  Subscribe(listener: SessionEventListener): () => void {
    return this.#session.events.streamFor('agent').Subscribe(listener);
  }

  RunComputerUseGoal(goal: string, options?: GoalOptions): Promise<RemoteBrowserGoalResult> {
    return this.#parts.goals.as('others').Achieve(goal, { ...options, PreferredStrategy: 'ComputerUse' });
  }

  async InvokeNativeAIControl(intent: string, options?: NativeTaskOptions): Promise<RemoteBrowserActionResult> {
    this.#session.require('NativeAIControl');
    const { Success, CurrentUrl, Detail } = await this.Goals.Achieve(intent, {
      ...options,
      PreferredStrategy: 'NativeAI',
    });
    return { Success, CurrentUrl, Detail };
  }

  RouteHumanInput(input: RemoteBrowserHumanInput): void {
    if (this.#session.arbiter.humanTurn()) this.#session.routeInput(input);
  }

  async GetSelectionText(): Promise<string> {
    return this.#session.secrets.Redact(await this.#session.read((browser) => browser.GetSelectionText()), isGiven);
  }

  /** A driver's own endpoint would bypass the arbiter, so it is never given out. */
  GetCdpEndpoint(): string {
    const endpoint = this.#addresses.CdpEndpointFor?.(this.#session.id);
    if (!endpoint)
      throw this.#session.unsupported(
        'RawCdpControl',
        'No arbitrated CDP endpoint is served. Start a gateway on this engine.',
      );
    this.#parts.cdp.requireAvailable();
    return endpoint;
  }

  async GetLiveViewUrl(): Promise<string> {
    this.#session.require('LiveView');
    const served = this.#addresses.LiveViewUrlFor?.(this.#session.id);
    return served ?? (await this.#session.supervisor.current()).browser.GetLiveViewUrl();
  }

  async StartScreencast(sink: ScreencastSink, options?: ScreencastOptions): Promise<void> {
    this.#session.require('ScreenStreaming');
    this.#session.arbiter.lifetime.throwIfAborted();
    await this.#session.screen.add(sink, options);
  }

  StopScreencast(): Promise<void> {
    return this.#session.screen.remove();
  }

  Close(): Promise<void> {
    return this.#session.end('It was closed.');
  }
}
