import {
  ANONYMOUS,
  roleMay,
  type Attendee,
  type BaseRemoteBrowserProvider,
  type CdpPeer,
  type FloorHolder,
  type IRemoteBrowserSession,
  type Person,
  type Redactor,
  type RemoteBrowserControlMode,
  type RemoteBrowserFeatures,
  type RemoteBrowserHumanInput,
  type RemoteBrowserProvider,
  type SessionGoals,
  type SessionOptions,
  type SessionState,
} from '@wheelhouse/base';
import type { PersonalListener } from '../arbiter/attendance.ts';
import type { ControlCommand } from '../arbiter/transition.ts';
import type { EventStream } from './event-stream.ts';
import type { GatedSession } from './gated-session.ts';
import type { SessionCore, StoredDownload } from './session-core.ts';

export interface SessionIdentity {
  SessionID: string;
  AgentSessionID?: string;
  ContextUser?: unknown;
  StartedAt: number;
}

const personOf = ({ ParticipantID, Name }: Person): Person => ({ ParticipantID, Name });

/**
 * A live session. Its control methods return the reason when the arbiter refuses, and otherwise undefined.
 * `by` is whoever decided, for everyone to see.
 */
export class RemoteBrowserSessionHandle {
  readonly SessionID: string;
  readonly AgentSessionID: string | undefined;
  /** The session's owner. */
  readonly ContextUser: unknown;
  readonly StartedAt: number;
  readonly #core: SessionCore;
  readonly #session: GatedSession;

  constructor(
    identity: SessionIdentity,
    private readonly driver: () => BaseRemoteBrowserProvider,
    core: SessionCore,
    session: GatedSession,
  ) {
    this.SessionID = identity.SessionID;
    this.AgentSessionID = identity.AgentSessionID;
    this.ContextUser = identity.ContextUser;
    this.StartedAt = identity.StartedAt;
    this.#core = core;
    this.#session = session;
  }

  /** It is another once a lost browser has been replaced. */
  get Driver(): BaseRemoteBrowserProvider {
    return this.driver();
  }

  /** When anybody last did anything, in milliseconds since the epoch. */
  get LastActiveAt(): number {
    return this.#core.isAgentActing ? Date.now() : this.#core.lastActiveAt;
  }

  get Session(): IRemoteBrowserSession {
    return this.#session;
  }

  get Provider(): RemoteBrowserProvider {
    return this.#core.provider;
  }

  get Features(): RemoteBrowserFeatures {
    return this.Provider.SupportedFeaturesObject;
  }

  get ControlMode(): RemoteBrowserControlMode {
    return this.#core.arbiter.policy.mode;
  }

  get FloorHolder(): FloorHolder {
    return this.#core.arbiter.floor.FloorHolder;
  }

  get HumanControlRequested(): boolean {
    return this.#core.arbiter.floor.Requests.length > 0;
  }

  get Events(): Pick<EventStream, 'Sequence' | 'Subscribe' | 'After'> {
    return this.#core.events;
  }

  get Redactor(): Redactor {
    return this.#core.secrets;
  }

  get Downloads(): StoredDownload[] {
    return [...this.#core.downloads.values()];
  }

  get Goals(): SessionGoals {
    return this.#session.Goals;
  }

  get State(): SessionState {
    return this.StateFor();
  }

  /** Differs from `State` only for the person to whom the page is private. */
  StateFor(participantID?: string): SessionState {
    const { arbiter, secrets, page, viewport, events, attendance, confirmations } = this.#core;
    const seen = page.seenBy(participantID);
    return {
      SessionID: this.SessionID,
      AgentSessionID: this.AgentSessionID,
      ProviderName: this.Provider.Name,
      ControlMode: this.ControlMode,
      AutoGrant: arbiter.policy.autoGrant,
      StartedAt: this.StartedAt,
      Limits: this.#session.limits,
      ...arbiter.floor,
      HumanControlRequested: this.HumanControlRequested,
      ...secrets.Redact({ ...seen, CurrentUrl: page.isPrivate ? seen.CurrentUrl : this.#session.GetCurrentUrl() }),
      Viewport: viewport,
      People: attendance.people,
      Goal: this.#session.Goals.latest,
      Confirmations: confirmations.open,
      Recording: this.#core.isRecorded,
      Sequence: events.Sequence,
    };
  }

  /**
   * Says that a person is connected, and returns the function to call when that connection ends. A holder whose last
   * connection ends keeps the wheel for a grace. `listener` gets what is meant for this person alone.
   */
  Connect(person: Attendee, listener?: PersonalListener): () => void {
    return this.#core.attendance.connect(person, listener);
  }

  /** Says that a person without a connection has made a call. A facilitator who polls is asked for confirmations. */
  HearFrom(person: Attendee): void {
    this.#core.attendance.hear(person);
    this.#core.noteActivity();
  }

  RequestControl(person: Person = ANONYMOUS): string | undefined {
    return this.#apply({ Kind: 'request', Person: personOf(person) }, person);
  }

  /** Gives the wheel to a facilitator, who need not ask. */
  TakeControl(person: Person): string | undefined {
    return this.#apply({ Kind: 'take', Person: personOf(person) }, person);
  }

  GrantControl(to: FloorHolder, participantID?: string, by?: Person): string | undefined {
    return this.#apply({ Kind: 'grant', To: to, ParticipantID: participantID }, by);
  }

  DeclineControl(participantID?: string, by?: Person): string | undefined {
    return this.#apply({ Kind: 'decline', ParticipantID: participantID }, by);
  }

  YieldControl(who: FloorHolder, participantID?: string): string | undefined {
    return this.#apply({ Kind: 'yield', Who: who, ParticipantID: participantID });
  }

  /** Yields for a person once the page has had their last input, which `YieldControl` would drop. */
  async HandBack(participantID?: string): Promise<string | undefined> {
    if (this.#core.arbiter.humanTurn(participantID)) await this.#session.inputDelivered();
    return this.YieldControl('Human', participantID);
  }

  /** Takes the wheel, or a place in the queue, from a person who may no longer be here. */
  RemovePerson(participantID: string, by?: Person): string | undefined {
    const { Holder, Requests } = this.#core.arbiter.floor;
    this.#core.events.Publish({ Type: 'removed', ParticipantID: participantID, By: by && personOf(by) });
    if (Holder?.ParticipantID === participantID) return this.GrantControl('Agent', undefined, by);
    return Requests.some(({ ParticipantID }) => ParticipantID === participantID)
      ? this.DeclineControl(participantID, by)
      : undefined;
  }

  /** Without `by`, the host speaks for whoever is driving. */
  SetPrivate(isPrivate: boolean, by?: Attendee): string | undefined {
    const Facilitates = by && roleMay(by.Role, ['Facilitator']);
    return this.#apply({ Kind: isPrivate ? 'cover' : 'uncover', ParticipantID: by?.ParticipantID, Facilitates }, by);
  }

  RouteHumanInput(input: RemoteBrowserHumanInput, participantID?: string): string | undefined {
    if (this.#session.RouteHumanInput(input, participantID)) return undefined;
    const { arbiter, attendance } = this.#core;
    if (arbiter.lifetime.aborted) return 'The session has ended.';
    const { Holder, PrivateTo } = arbiter.floor;
    const refusal =
      PrivateTo && Holder && (participantID ?? Holder.ParticipantID) === Holder.ParticipantID
        ? `The page is private to ${PrivateTo.Name}. They, or a facilitator, must show it again first.`
        : `${Holder ? Holder.Name : 'The agent'} is driving. Request control, and send input once it is granted.`;
    const sender = attendance.people.find(({ ParticipantID }) => ParticipantID === participantID);
    this.RecordRefusal(
      'input',
      refusal,
      sender ?? (participantID ? { ...ANONYMOUS, ParticipantID: participantID } : undefined),
    );
    return refusal;
  }

  /** Connects a CDP client as the agent, and resolves to the browser's end. A gateway does this for `S/cdp`. */
  OpenCdp(client: CdpPeer): Promise<CdpPeer> {
    return this.#session.cdp.open(client);
  }

  /** The vendor's own view. Whoever has it can drive without the arbiter, and see a private page. */
  GetVendorLiveViewUrl(): Promise<string> {
    return this.#session.vendorLiveViewUrl();
  }

  /** Throws unless it is one of the state's `Confirmations`. */
  AnswerConfirmation(confirmationID: string, approve: boolean, by?: Person): void {
    this.#core.confirmations.answer(confirmationID, approve, by);
  }

  /** `ContextDomains` adds hosts for every value. Returns the labels that the agent may type. */
  UpdateContext({ Context, ContextDomains = [] }: Pick<SessionOptions, 'Context' | 'ContextDomains'>): string[] {
    this.#core.addContext({ Context });
    this.#core.allowContextOn(ContextDomains);
    return this.#core.secrets.Labels;
  }

  /** Adds a line to the transcript that everyone sees. `speaker` is null for the agent. */
  RecordSpeech(speaker: Person | null, text: string): void {
    this.#core.events.Publish({ Type: 'speech', Speaker: speaker && personOf(speaker), Text: text.slice(0, 10_000) });
  }

  /** Tells everyone that the picture is being recorded, or no longer is. */
  AnnounceRecording(on: boolean, by?: Person): void {
    this.#core.isRecorded = on;
    this.#core.events.Publish({ Type: 'recording', On: on, By: by && personOf(by) });
  }

  /** Puts a refusal of the host's own in the event stream and the audit log. */
  RecordRefusal(operation: string, reason: string, who?: Person): void {
    this.#core.recordRefusal(operation, reason, who);
  }

  #apply(command: ControlCommand, by?: Person): string | undefined {
    const refusal = this.#core.arbiter.apply(command, by && personOf(by));
    if (refusal) this.RecordRefusal(command.Kind, refusal, by);
    return refusal;
  }
}
