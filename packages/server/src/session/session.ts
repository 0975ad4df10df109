import { once } from 'node:events';
import {
  ANONYMOUS,
  ActionError,
  DEFAULT_VIEWPORT,
  RemoteBrowserCapabilityNotSupportedError,
  WheelhouseError,
  batchReport,
  describeHuman,
  fromActionResult,
  hint,
  isReadAction,
  messageOf,
  personOf,
  renderReport,
  reportOf,
  requireFeature,
  say,
  toolFor,
  type ActionReport,
  type Attendee,
  type BaseRemoteBrowserProvider,
  type ConfirmOptions,
  type ConfirmationAnswer,
  type IRemoteBrowserDriverSession,
  type Message,
  type PerformOptions,
  type Person,
  type RemoteBrowserAction,
  type RemoteBrowserFeature,
  type RemoteBrowserHumanInput,
  type RemoteBrowserProviderContext,
  type SecretContext,
  type SessionEvent,
  type SessionState,
  type Viewport,
} from '@wheelhouse/base';
import { Approvals } from '../arbiter/approvals.ts';
import { Arbiter } from '../arbiter/arbiter.ts';
import { Attendance } from '../arbiter/attendance.ts';
import { Confirmations } from '../arbiter/confirmations.ts';
import { Names } from '../arbiter/names.ts';
import type { ControlCommand } from '../arbiter/transition.ts';
import { ActionQueue } from './action-queue.ts';
import { AuditWriter } from './audit-log.ts';
import { DriverLink, type StoredDownload } from './driver-link.ts';
import { EventLog } from './event-log.ts';
import { Privacy, type Audience, type OpenWords } from './privacy.ts';
import { ScreencastFanout } from './screencast-fanout.ts';
import { SessionSecrets } from './session-secrets.ts';
import { BrowserSupervisor, type RunningBrowser } from './supervisor.ts';

/** The same refusal is recorded no more often, so that a stuck key cannot fill the log. */
const REFUSAL_REPEAT_MS = 5000;
/** The events that count as use of the session. What a page does by itself does not. */
const ACTIVITY = new Set<SessionEvent['Type']>(['tool', 'action', 'control', 'goal', 'presence', 'speech']);

export interface Timeouts {
  /** How long a person who has lost their connection keeps the wheel, or their place in the queue. Default: 15 s. */
  HolderGraceMs?: number;
  /** How long a holder may send no input. Default: 5 minutes. */
  HolderIdleMs?: number;
  /** How long a confirmation waits for its answer. Default: 2 minutes. */
  ConfirmationTimeoutMs?: number;
}

export interface SessionPlan {
  /** All that the driver is told. `Context` reaches it only as `Secrets`. */
  context: Omit<RemoteBrowserProviderContext, 'Secrets' | 'Report'>;
  secretValues?: SecretContext;
  agentSessionID?: string;
  /** Called once the options have been accepted, so that a refusal does not use up the warm spare. */
  takeDriver: () => BaseRemoteBrowserProvider;
  maxRelaunches: number;
  timeouts?: Timeouts;
  auditDir?: string;
  onFrame?: () => void;
  onError: (error: unknown) => void;
}

/** One session, from its launch to the release of its browser. Nothing reaches that browser without a turn from its arbiter. */
export class Session {
  readonly id: string;
  readonly startedAt = Date.now();
  readonly secrets: SessionSecrets;
  readonly privacy: Privacy;
  readonly events: EventLog;
  readonly arbiter: Arbiter;
  readonly attendance: Attendance;
  readonly names = new Names((Person) => {
    this.arbiter.apply({ Kind: 'rename', Person });
    this.attendance.rename(Person);
  });
  readonly confirmations: Confirmations;
  readonly approvals: Approvals;
  readonly supervisor: BrowserSupervisor;
  readonly screen: ScreencastFanout;
  readonly downloads = new Map<string, StoredDownload>();
  /** Resolves once the browser has been released. */
  readonly released: Promise<void>;
  viewport: Viewport;

  /** The running goal, or else the last one. */
  goal: OpenWords['goal'];

  readonly #queue: ActionQueue;
  readonly #refusedAt = new Map<string, number>();
  #lastActiveAt = this.startedAt;
  #agentActions = 0;
  #isRecorded = false;

  constructor(readonly plan: SessionPlan) {
    const { context, auditDir, onError } = plan;
    const { SessionID, ProviderName, ControlMode, Options } = context;
    const {
      HolderGraceMs: graceMs = 15_000,
      HolderIdleMs: idleMs = 300_000,
      ConfirmationTimeoutMs = 120_000,
    } = plan.timeouts ?? {};
    const end = (reason: string) => void this.end(reason);
    const link = new DriverLink(this);
    this.id = SessionID;
    this.viewport = Options.Viewport ?? DEFAULT_VIEWPORT;
    this.secrets = new SessionSecrets(this, { ...Options, Context: plan.secretValues });
    this.attendance = new Attendance((Person, Present) => {
      this.events.publish({ Type: 'presence', Person, Present });
      this.arbiter.apply({ Kind: Present ? 'return' : 'leave', ParticipantID: Person.ParticipantID });
    });
    this.privacy = new Privacy(this.secrets, (event) => this.events.publish(event), this.attendance.tell);
    this.events = new EventLog(this.privacy, onError);
    this.events.subscribe(({ Type }) => ACTIVITY.has(Type) && this.noteActivity());
    const policy = { mode: ControlMode, autoGrant: Options.AutoGrant ?? 'never', graceMs, idleMs };
    this.arbiter = new Arbiter(policy, (change) => link.controlChanged(change));
    this.confirmations = new Confirmations(ConfirmationTimeoutMs, (Confirmation, Answer) =>
      this.events.publish({ Type: 'confirmation', Confirmation, Answer }),
    );
    const { Approvals: mode = 'goals', Approvers: approvers = 'facilitators' } = Options;
    this.approvals = new Approvals({ mode, approvers, attendance: this.attendance, confirmations: this.confirmations });
    const header = {
      SessionID,
      AgentSessionID: plan.agentSessionID,
      StartedAt: this.startedAt,
      ProviderName,
      ControlMode,
    };
    const audit = auditDir ? new AuditWriter(auditDir, header, { onError, onFull: end }) : undefined;
    if (audit) this.events.streamFor('storage').Subscribe((event) => audit.record(event));
    this.secrets.redactHistory(audit, onError);
    this.screen = new ScreencastFanout(() => this.supervisor.browser, this.privacy, plan);
    this.supervisor = new BrowserSupervisor({
      ...plan,
      context: () => ({ ...context, Options: { ...Options, Viewport: this.viewport }, Secrets: this.secrets }),
      lifetime: this.arbiter.lifetime,
      onEvent: (event) => link.record(event),
      onRelaunch: (State, Reason) => {
        this.events.publish({ Type: 'relaunch', State, Reason });
        if (State === 'ready') return;
        link.record({ Type: 'dialog', Dialog: null });
        link.record({ Type: 'prompt', Prompt: null });
      },
      restore: (browser, url) => link.restore(browser, url),
      onGone: end,
    });
    this.#queue = new ActionQueue(this.supervisor);
    this.released = once(this.arbiter.lifetime, 'abort')
      .then(() => this.screen.remove())
      .catch(onError)
      .then(() => this.supervisor.close());
  }

  get hasEnded(): boolean {
    return this.arbiter.lifetime.aborted;
  }

  get isAgentActing(): boolean {
    return this.#agentActions > 0;
  }

  /** When anybody last did anything. */
  get lastActiveAt(): number {
    return this.isAgentActing ? Date.now() : this.#lastActiveAt;
  }

  /** As anyone but a private turn's holder may know it. */
  get url(): string {
    return this.privacy.privateTo
      ? this.privacy.pageFor('others').CurrentUrl
      : this.secrets.Redact(this.supervisor.url);
  }

  get openWords(): OpenWords {
    return { goal: this.goal, Help: this.arbiter.floor.Help, Confirmations: this.confirmations.open };
  }

  /** Resolves once the browser is up and `url`, if any, has settled. A failure ends the session. */
  async start(url?: string): Promise<void> {
    try {
      await this.supervisor.current();
      const opened = url ? await this.act({ Kind: 'navigate', Url: url }) : undefined;
      if (opened && !opened.success)
        throw new WheelhouseError('bad-input', `StartUrl did not open. ${renderReport(opened)}`, {
          forPeople: 'The start address did not open. Check it, and that this server may visit it.',
        });
      this.arbiter.lifetime.throwIfAborted();
    } catch (error) {
      await this.end('It failed to start.');
      throw error;
    }
  }

  end(Reason: string, by?: Person): Promise<void> {
    if (!this.hasEnded) {
      this.arbiter.close(Reason);
      this.events.publish({ Type: 'ended', Reason, By: by && personOf(by) });
    }
    return this.released;
  }

  stateFor(audience: Audience): SessionState {
    const { arbiter, privacy, plan } = this;
    return {
      SessionID: this.id,
      AgentSessionID: plan.agentSessionID,
      ProviderName: plan.context.ProviderName,
      ControlMode: arbiter.policy.mode,
      AutoGrant: arbiter.policy.autoGrant,
      Approvals: this.approvals.setting.mode,
      Approvers: this.approvals.setting.approvers,
      StartedAt: this.startedAt,
      Limits: this.supervisor.browser?.Limits ?? [],
      ...privacy.peopleFor(audience, arbiter.floor, this.attendance.people),
      HumanControlRequested: arbiter.floor.Requests.length > 0,
      ...privacy.pageFor(audience),
      ...(!privacy.privateTo && { CurrentUrl: this.url }),
      Viewport: this.viewport,
      ...privacy.wordsFor(audience, this.openWords),
      Recording: this.#isRecorded,
      Sequence: this.events.sequence,
    };
  }

  /** Carries out an agent's action and any that follow it, and never throws. A tool tells of it itself, so it is `quiet`. */
  async act(action: RemoteBrowserAction, options: PerformOptions = {}, quiet = false): Promise<ActionReport> {
    const steps = [action, ...(options.Then ?? [])];
    const reads = steps.every(isReadAction);
    const permission = reads ? this.arbiter.readerSignal() : this.arbiter.agentSignal();
    const progress = { begun: false, lost: false };
    const done: ActionReport[] = [];
    const perform = async (running: RunningBrowser, Signal: AbortSignal, step = action): Promise<ActionReport> => {
      const acts = !isReadAction(step) && step.Kind !== 'wait';
      const Next = steps[done.length + 1];
      Signal.throwIfAborted();
      if (acts) this.approvals.requireNoQuestion();
      progress.begun = true;
      const Gate = acts ? this.approvals.gateFor({ ...options, Signal }, this.#queue.aside) : undefined;
      const work = () =>
        running.browser.ExecuteAction(step, { Holder: 'Agent', Signal, Reader: options.Reader, Gate, Next });
      const result = await (reads ? work() : this.asAgent(work).finally(() => acts && this.approvals.endAction(step)));
      // A report was masked where the page was read. Another driver's words have not been.
      const report = 'Success' in result ? fromActionResult(this.secrets.Redact(result)) : result;
      const onlyLooksNext = steps.slice(done.length + 1).every(isReadAction);
      if (!Next || !report.success || (report.surprise && !onlyLooksNext)) return report;
      done.push(report);
      return perform(running, Signal, Next);
    };
    const last = await this.#queue
      .add(permission, options.Signal, perform, () => (progress.lost = true))
      .catch((error: unknown) => {
        const cause = error instanceof ActionError ? error.outcome : this.secrets.Redact(messageOf(error));
        if (progress.lost) {
          const outcome = say`${cause} Whether this took effect is unknown, and it is not repeated. ${hint`Use ${toolFor('inspect')} to see the page in its replacement.`}`;
          return reportOf(false, outcome, { url: this.url, fault: 'crashed' });
        }
        const interrupted = progress.begun && !reads && (permission.aborted || options.Signal?.aborted);
        return reportOf(false, say`${interrupted ? 'Interrupted, possibly part-way through. ' : ''}${cause}`, {
          url: this.url,
        });
      });
    const report = batchReport(done, last, steps.length);
    if (!reads && !quiet)
      this.events.publish({
        Type: 'action',
        Kind: action.Kind,
        Success: report.success,
        Summary: report.outcome ?? '',
        author: 'agent',
      });
    return report;
  }

  /** The agent's own request for approval. An approval lasts until it is spent, or the signal or the agent's turn ends. */
  async confirm(reason: string, options: ConfirmOptions): Promise<ConfirmationAnswer> {
    const permission = this.arbiter.agentSignal();
    const control = await this.#queue.add(permission, options.Signal, async ({ browser }, Signal) =>
      browser.FindControl?.(reason, options.Next, { Holder: 'Agent', Signal }),
    );
    const Signal = AbortSignal.any([permission, ...(options.Signal ? [options.Signal] : [])]);
    return this.approvals.confirm(reason, control, { ...options, Signal });
  }

  /** Looks at the page for the agent, in turn with its actions. */
  read<T>(look: (browser: IRemoteBrowserDriverSession) => Promise<T>): Promise<T> {
    return this.#queue.add(this.arbiter.readerSignal(), undefined, ({ browser }) => look(browser));
  }

  /** Credits the agent with the navigations that happen during `work`. */
  async asAgent<T>(work: () => Promise<T>): Promise<T> {
    this.#agentActions++;
    try {
      return await work();
    } finally {
      this.#agentActions--;
    }
  }

  /** Returns the arbiter's refusal, if any. `by` is whoever decided, for everyone to see. */
  control(command: ControlCommand, by?: Person): string | undefined {
    const named = 'Person' in command ? { ...command, Person: this.names.meet(command.Person) } : command;
    const refusal = this.arbiter.apply(named, by && this.names.current(personOf(by)));
    if (refusal) this.recordRefusal(command.Kind, refusal, by);
    return refusal;
  }

  /** Returns the refusal, if any. With a `participantID`, only that person's holding the floor counts. */
  routeInput(input: RemoteBrowserHumanInput, participantID?: string): string | undefined {
    const { arbiter } = this;
    const turn = arbiter.humanTurn(participantID);
    if (turn) {
      arbiter.noteActivity();
      this.supervisor.browser?.RouteHumanInput(input, turn);
      if (participantID && arbiter.floor.Away.length > 0)
        arbiter.apply({ Kind: 'return', ParticipantID: participantID });
      return undefined;
    }
    if (this.hasEnded) return 'The session has ended.';
    const { Holder, PrivateTo } = arbiter.floor;
    const refusal =
      PrivateTo && Holder && (participantID ?? Holder.ParticipantID) === Holder.ParticipantID
        ? `The page is private to ${PrivateTo.Name}. They, or a facilitator, must show it again first.`
        : `${Holder ? Holder.Name : 'The agent'} is driving. Request control, and send input once it is granted.`;
    const sender = this.attendance.people.find(({ ParticipantID }) => ParticipantID === participantID);
    this.recordRefusal(
      'input',
      refusal,
      sender ?? (participantID ? { ...ANONYMOUS, ParticipantID: participantID } : undefined),
    );
    return refusal;
  }

  /** Takes the wheel, or a place in the queue, from a person who may no longer be here. */
  removePerson(ParticipantID: string, by?: Person): string | undefined {
    this.events.publish({ Type: 'removed', ParticipantID, By: by && personOf(by) });
    return this.unseat(ParticipantID, by);
  }

  /** The same for one who stays, but may no longer drive. */
  unseat(ParticipantID: string, by?: Person): string | undefined {
    const { Holder, Requests } = this.arbiter.floor;
    if (Holder?.ParticipantID === ParticipantID) return this.control({ Kind: 'grant', To: 'Agent' }, by);
    const isWaiting = Requests.some((person) => person.ParticipantID === ParticipantID);
    return isWaiting ? this.control({ Kind: 'decline', ParticipantID }, by) : undefined;
  }

  /** Says what has come of it so far, or throws if nobody could ever help. */
  requestHelp(reason: string): Message {
    const refusal = this.arbiter.apply({ Kind: 'help', Reason: reason });
    if (refusal) throw new WheelhouseError('refused', refusal);
    const { Holder } = this.arbiter.floor;
    const then = 'You will be told when the wheel is back, and what they did.';
    if (Holder) return say`${describeHuman(Holder)} has the wheel and can see your reason. ${then}`;
    return this.attendance.people.some(({ Role }) => Role !== 'Agent' && Role !== 'Viewer')
      ? `Everyone watching can see your reason. Wait for a person to take the wheel. ${then}`
      : `Your reason is shown, but nobody who could take the wheel is connected yet. Ask the user to open their link. ${then}`;
  }

  noteActivity(): void {
    this.#lastActiveAt = Date.now();
  }

  /** A person without a connection has made a call. A facilitator who polls is asked for confirmations. */
  hearFrom(person: Attendee): void {
    this.attendance.hear(person);
    this.noteActivity();
  }

  /** Adds a line to the transcript that everyone sees. `speaker` is null for the agent. */
  recordSpeech(speaker: Person | null, text: string): void {
    this.events.publish({
      Type: 'speech',
      Speaker: speaker && personOf(speaker),
      Text: text.slice(0, 100_000),
      author: speaker ?? 'agent',
    });
  }

  announceRecording(On: boolean, by?: Person): void {
    this.#isRecorded = On;
    this.events.publish({ Type: 'recording', On, By: by && personOf(by) });
  }

  recordRefusal(Operation: string, Reason: string, who?: Person): void {
    const key = `${who?.ParticipantID} ${Operation}`;
    for (const [known, at] of this.#refusedAt) {
      // The oldest come first.
      if (Date.now() - at < REFUSAL_REPEAT_MS) break;
      this.#refusedAt.delete(known);
    }
    if (this.#refusedAt.has(key)) return;
    this.#refusedAt.set(key, Date.now());
    this.events.publish({ Type: 'refused', Operation, Reason, Who: who && this.names.current(personOf(who)) });
  }

  require(feature: RemoteBrowserFeature): void {
    requireFeature(this.plan.context.Features, feature, this.plan.context.ProviderName);
  }

  unsupported(feature: RemoteBrowserFeature, remedy: string): Error {
    return new RemoteBrowserCapabilityNotSupportedError(feature, this.plan.context.ProviderName, remedy);
  }
}
