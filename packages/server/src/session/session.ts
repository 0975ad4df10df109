import { once, setMaxListeners } from 'node:events';
import {
  ANONYMOUS,
  ActionError,
  DEFAULT_VIEWPORT,
  RemoteBrowserCapabilityNotSupportedError,
  WheelhouseError,
  childController,
  describeHuman,
  fromActionResult,
  hint,
  ignore,
  isGiven,
  isReadAction,
  maskStrings,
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
  type CallOptions,
  type Download,
  type DriverEvent,
  type IRemoteBrowserDriverSession,
  type Message,
  type Person,
  type RemoteBrowserAction,
  type RemoteBrowserFeature,
  type RemoteBrowserHumanInput,
  type RemoteBrowserProviderContext,
  type SecretContext,
  type SessionEvent,
  type SessionState,
  type Turn,
  type Viewport,
} from '@wheelhouse/base';
import PQueue from 'p-queue';
import { Arbiter, HandBack, type FloorChange } from '../arbiter/arbiter.ts';
import { Attendance } from '../arbiter/attendance.ts';
import { Confirmations } from '../arbiter/confirmations.ts';
import type { ControlCommand } from '../arbiter/transition.ts';
import { AuditWriter } from './audit-log.ts';
import { EventLog } from './event-log.ts';
import { Privacy, type Audience, type OpenWords, type View } from './privacy.ts';
import { ScreencastFanout } from './screencast-fanout.ts';
import { SessionSecrets } from './session-secrets.ts';
import { BrowserSupervisor, type RunningBrowser } from './supervisor.ts';

const MAX_QUEUED_ACTIONS = 256;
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

export interface StoredDownload extends Download {
  /** Where the completed file is on this machine. */
  Path?: string;
  /** Who was driving when it began; null for the agent. */
  CausedBy: Person | null;
  /** It began while the page was private, so only the person who caused it may know of it. */
  Private: boolean;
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
  readonly confirmations: Confirmations;
  readonly supervisor: BrowserSupervisor;
  readonly screen: ScreencastFanout;
  readonly downloads = new Map<string, StoredDownload>();
  /** Resolves once the browser has been released. */
  readonly released: Promise<void>;
  viewport: Viewport;

  /** The running goal, or else the last one. */
  goal: OpenWords['goal'];

  /** The agent's calls run one at a time, in order of arrival. */
  readonly #queue = new PQueue({ concurrency: 1 });

  readonly #handBack = new HandBack();
  readonly #refusedAt = new Map<string, number>();
  #lastActiveAt = this.startedAt;
  #agentActions = 0;
  #isRecorded = false;
  /** Whose turn was the last private one. */
  #lastPrivate: Person | null = null;
  /** The current holder's. It lags the arbiter while the browser reports the last holder's last step. */
  #turn: Turn | undefined;

  constructor(readonly plan: SessionPlan) {
    const { context, auditDir, onError } = plan;
    const { SessionID, ProviderName, ControlMode, Options } = context;
    const {
      HolderGraceMs: graceMs = 15_000,
      HolderIdleMs: idleMs = 300_000,
      ConfirmationTimeoutMs = 120_000,
    } = plan.timeouts ?? {};
    const end = (reason: string) => void this.end(reason);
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
    this.arbiter = new Arbiter(policy, (change) => this.#controlChanged(change));
    this.confirmations = new Confirmations(ConfirmationTimeoutMs, (Confirmation, Answer) =>
      this.events.publish({ Type: 'confirmation', Confirmation, Answer }),
    );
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
      onEvent: (event) => this.#record(event),
      onRelaunch: (State, Reason) => {
        this.events.publish({ Type: 'relaunch', State, Reason });
        if (State === 'ready') return;
        this.#record({ Type: 'dialog', Dialog: null });
        this.#record({ Type: 'prompt', Prompt: null });
      },
      restore: (browser, url) => this.#restore(browser, url),
      onGone: end,
    });
    this.released = once(this.arbiter.lifetime, 'abort')
      .then(() => this.screen.remove())
      .catch(onError)
      .then(() => this.supervisor.close());
  }

  get hasEnded(): boolean {
    return this.arbiter.lifetime.aborted;
  }

  /** When anybody last did anything. */
  get lastActiveAt(): number {
    return this.#agentActions > 0 ? Date.now() : this.#lastActiveAt;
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
        throw new WheelhouseError('bad-input', `StartUrl did not open. ${renderReport(opened)}`);
      this.arbiter.lifetime.throwIfAborted();
    } catch (error) {
      await this.end('It failed to start.');
      throw error;
    }
  }

  end(Reason: string): Promise<void> {
    if (!this.hasEnded) {
      this.arbiter.close(Reason);
      this.events.publish({ Type: 'ended', Reason });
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
      StartedAt: this.startedAt,
      Limits: this.supervisor.browser?.Limits ?? [],
      ...privacy.namesFor(audience, { ...arbiter.floor, People: this.attendance.people }),
      HumanControlRequested: arbiter.floor.Requests.length > 0,
      ...privacy.pageFor(audience),
      ...(!privacy.privateTo && { CurrentUrl: this.url }),
      Viewport: this.viewport,
      ...privacy.wordsFor(audience, this.openWords),
      Recording: this.#isRecorded,
      Sequence: this.events.sequence,
    };
  }

  /** Carries out one of the agent's actions, and never throws. A tool tells of its action itself, so it is `quiet`. */
  async act(
    action: RemoteBrowserAction,
    options: CallOptions & Pick<Turn, 'Reader'> = {},
    quiet = false,
  ): Promise<ActionReport> {
    const reads = isReadAction(action);
    const permission = reads ? this.arbiter.readerSignal() : this.arbiter.agentSignal();
    const progress = { begun: false, lost: false };
    const perform = async ({ browser }: RunningBrowser, Signal: AbortSignal) => {
      progress.begun = true;
      const work = () => browser.ExecuteAction(action, { Holder: 'Agent', Signal, Reader: options.Reader });
      return reads ? work() : this.asAgent(work);
    };
    const result = await this.#enqueue(permission, options.Signal, perform, () => (progress.lost = true)).catch(
      (error: unknown) => {
        const cause = error instanceof ActionError ? error.outcome : this.secrets.Redact(messageOf(error));
        if (progress.lost) {
          const outcome = say`${cause} Whether this took effect is unknown, and it is not repeated. ${hint`Use ${toolFor('inspect')} to see the page in its replacement.`}`;
          return reportOf(false, outcome, { url: this.url, fault: 'crashed' });
        }
        const interrupted = progress.begun && !reads && (permission.aborted || options.Signal?.aborted);
        return reportOf(false, say`${interrupted ? 'Interrupted, possibly part-way through. ' : ''}${cause}`, {
          url: this.url,
        });
      },
    );
    // A report was masked where the page was read. Another driver's words have not been.
    const report = 'Success' in result ? fromActionResult(this.secrets.Redact(result)) : result;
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

  /** Looks at the page for the agent, in turn with its actions. */
  read<T>(look: (browser: IRemoteBrowserDriverSession) => Promise<T>): Promise<T> {
    return this.#enqueue(this.arbiter.readerSignal(), undefined, ({ browser }) => look(browser));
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
    const refusal = this.arbiter.apply(command, by && personOf(by));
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
    const { Holder, Requests } = this.arbiter.floor;
    this.events.publish({ Type: 'removed', ParticipantID, By: by && personOf(by) });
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
    this.events.publish({ Type: 'refused', Operation, Reason, Who: who && personOf(who) });
  }

  require(feature: RemoteBrowserFeature): void {
    requireFeature(this.plan.context.Features, feature, this.plan.context.ProviderName);
  }

  unsupported(feature: RemoteBrowserFeature, remedy: string): Error {
    return new RemoteBrowserCapabilityNotSupportedError(feature, this.plan.context.ProviderName, remedy);
  }

  /** The work's signal aborts when `permission` or `cancel` does, or the browser is lost. It is never tried again. */
  async #enqueue<T>(
    permission: AbortSignal,
    cancel: AbortSignal | undefined,
    work: (browser: RunningBrowser, signal: AbortSignal) => Promise<T>,
    onLost?: () => void,
  ): Promise<T> {
    permission.throwIfAborted();
    if (cancel?.aborted) throw cancelled();
    if (this.#queue.size >= MAX_QUEUED_ACTIONS)
      throw new WheelhouseError('too-many', `${MAX_QUEUED_ACTIONS} calls are already waiting. Wait for their replies.`);
    setMaxListeners(0, permission);
    const call = childController(permission);
    const { signal } = call;
    setMaxListeners(0, signal);
    cancel?.addEventListener('abort', () => call.abort(cancelled()), { signal });
    const run = async () => {
      const running = await this.supervisor.current();
      signal.throwIfAborted();
      running.lost.addEventListener('abort', () => (onLost?.(), call.abort(running.lost.reason)), { signal });
      return work(running, signal);
    };
    return this.#queue.add(run, { signal }).finally(() => call.abort('ended'));
  }

  async #restore({ browser, lost }: RunningBrowser, Url: string): Promise<void> {
    if (this.privacy.privateTo) browser.SetPrivate?.(this.privacy.privateTo.ParticipantID);
    await this.screen.restart();
    // Nobody's turn: it puts back what was there, whoever is driving.
    const turn = { Holder: 'Agent', Signal: AbortSignal.any([this.arbiter.lifetime, lost]) } as const;
    await this.asAgent(() => browser.ExecuteAction({ Kind: 'navigate', Url }, turn)).catch(ignore);
    if (this.#turn) browser.BeginTurn?.(this.#turn);
  }

  #record(event: Exclude<DriverEvent, { Type: 'lost' }>): void {
    const { privacy } = this;
    const { Holder, PrivateTo } = this.arbiter.floor;
    switch (event.Type) {
      case 'page':
        return privacy.record({ ...event, By: Holder ? 'Human' : this.#agentActions > 0 ? 'Agent' : 'Page' });
      case 'download': {
        const { Download, Path } = event;
        const privateTo = PrivateTo ?? (event.PrivateTo ? this.#lastPrivate : null);
        const { CausedBy, Private } = this.downloads.get(Download.DownloadID) ?? {
          CausedBy: privateTo ?? Holder,
          Private: privateTo !== null,
        };
        this.downloads.set(Download.DownloadID, { ...this.secrets.Redact(Download), Path, CausedBy, Private });
        return privacy.record({ Type: 'download', Download }, { privateTo: Private ? CausedBy : null });
      }
      case 'human-step':
        if (this.#turn?.Holder !== 'Human' || privacy.privateTo) return;
        this.#handBack.add(
          typeof event.Summary === 'string' ? this.secrets.Redact(event.Summary, isGiven) : event.Summary,
        );
        return privacy.record(event);
      case 'holder':
        if (!Holder || !this.arbiter.humanTurn()) return;
        // What they typed into a masked field is theirs to see, whatever it matches.
        return this.attendance.tell(
          Holder.ParticipantID,
          event.Message.Kind === 'masked'
            ? event
            : maskStrings(event, (privacy.viewFor(Holder, { privateTo: Holder }) as View).maskPage),
        );
      case 'viewport':
        this.viewport = event.Viewport;
        return this.events.publish(event);
      default:
        return privacy.record(event);
    }
  }

  /** The browser follows a change before anyone is told of it. */
  #controlChanged(changed: FloorChange): void {
    const { change, floor, who, by, turn } = changed;
    const { browser } = this.supervisor;
    try {
      if (turn) browser?.BeginTurn?.(turn);
      // A dropped connection never sends its releases, and what was begun in private must end there.
      const holderTurn =
        ['away', 'covered', 'uncovered'].includes(change) && this.arbiter.humanTurn(who?.ParticipantID);
      if (holderTurn) browser?.RouteHumanInput({ Kind: 'release' }, holderTurn);
      if (floor.PrivateTo !== this.privacy.privateTo) browser?.SetPrivate?.(floor.PrivateTo?.ParticipantID);
      // A frame on its way may still show what was private.
      if (this.privacy.privateTo && !floor.PrivateTo) this.screen.restart().catch(this.plan.onError);
    } catch (error) {
      this.plan.onError(error);
    }
    this.#turn = turn ?? this.#turn;
    const Note = this.#handBack.noteFor(changed, this.privacy.page);
    if (floor.PrivateTo) this.#lastPrivate = this.privacy.privateTo = floor.PrivateTo;
    this.events.publish({ Type: 'control', Change: change, ...floor, Who: who, By: by, Note, author: 'agent' });
    if (!this.arbiter.floor.PrivateTo) this.privacy.end();
  }
}

const cancelled = () => new WheelhouseError('refused', 'The call was cancelled.');
