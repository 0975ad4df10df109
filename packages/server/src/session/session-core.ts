import {
  DEFAULT_VIEWPORT,
  RemoteBrowserCapabilityNotSupportedError,
  Secrets,
  domainsOfStartUrl,
  type Download,
  type DriverEvent,
  type PageEvent,
  type Person,
  type RemoteBrowserControlMode,
  type RemoteBrowserFeature,
  type RemoteBrowserProvider,
  type SessionEvent,
  type SessionOptions,
  type Viewport,
} from '@wheelhouse/base';
import { Arbiter, type Clock, type FloorChange } from '../arbiter/arbiter.ts';
import { Attendance } from '../arbiter/attendance.ts';
import { Confirmations } from '../arbiter/confirmations.ts';
import { HandBack } from '../arbiter/hand-back.ts';
import { EventStream } from './event-stream.ts';
import { PageNews } from './page-news.ts';

export interface Timeouts {
  /** How long a person who has lost their connection keeps the wheel, or their place in the queue. Default: 15 s. */
  HolderGraceMs?: number;
  /** How long a holder may send no input. Default: 5 minutes. */
  HolderIdleMs?: number;
  /** How long a confirmation waits for its answer. Default: 2 minutes. */
  ConfirmationTimeoutMs?: number;
}

export interface SessionSettings {
  provider: RemoteBrowserProvider;
  mode: RemoteBrowserControlMode;
  options: SessionOptions;
  timeouts: Timeouts;
  clock: Clock;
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

/** The same refusal is recorded no more often, so that a stuck key cannot fill the log. */
const REFUSAL_REPEAT_MS = 5000;

const DOINGS = new Set<SessionEvent['Type']>(['tool', 'action', 'control', 'goal', 'presence', 'speech']);

/** What exists of a session before its browser does: the arbiter, the events, and what they last said. */
export class SessionCore {
  readonly provider: RemoteBrowserProvider;
  readonly onError: (error: unknown) => void;
  readonly secrets = new Secrets();
  readonly events: EventStream;
  readonly arbiter: Arbiter;
  readonly attendance: Attendance;
  readonly confirmations: Confirmations;
  readonly page: PageNews;
  readonly downloads = new Map<string, StoredDownload>();
  viewport: Viewport;
  isRecorded = false;
  /** When anybody last did anything. What a page does by itself does not count. */
  lastActiveAt: number;
  /** Lets the browser follow a change before anyone is told of it. */
  onFloorChange: ((change: FloorChange) => void) | undefined;
  readonly #clock: Clock;
  readonly #contextDomains: string[];
  readonly #handBack = new HandBack();
  readonly #refusedAt = new Map<string, number>();
  #agentActions = 0;
  /** Lags the floor for the moment in which the browser reports the last holder's last step. */
  #personDrives = false;

  constructor({ provider, mode, options, timeouts, clock, onError }: SessionSettings) {
    const {
      HolderGraceMs: graceMs = 15_000,
      HolderIdleMs: idleMs = 300_000,
      ConfirmationTimeoutMs = 120_000,
    } = timeouts;
    const now = () => clock.now();
    this.provider = provider;
    this.onError = onError;
    this.#clock = clock;
    this.viewport = options.Viewport ?? DEFAULT_VIEWPORT;
    this.events = new EventStream(this.secrets, now, onError);
    this.lastActiveAt = now();
    this.events.Subscribe(({ Type }) => DOINGS.has(Type) && this.noteActivity());
    this.arbiter = new Arbiter({ mode, autoGrant: options.AutoGrant ?? 'never', graceMs, idleMs }, clock, (change) =>
      this.#floorChanged(change),
    );
    this.attendance = new Attendance(now, (Person, Present) => {
      this.events.Publish({ Type: 'presence', Person, Present });
      this.arbiter.apply({ Kind: Present ? 'return' : 'leave', ParticipantID: Person.ParticipantID });
    });
    this.confirmations = new Confirmations(clock, ConfirmationTimeoutMs, (Confirmation, Answer) =>
      this.events.Publish({ Type: 'confirmation', Confirmation, Answer }),
    );
    this.page = new PageNews(
      (event) => this.events.Publish(event),
      (id, event) => this.attendance.tell(id, { Type: 'private-event', Event: this.secrets.Redact(event) }),
    );
    this.#contextDomains = [...(options.ContextDomains ?? domainsOfStartUrl(options.StartUrl))];
    this.secrets.Add(options.Context ?? {}, this.#contextDomains);
    this.secrets.AddAuth(options.Auth?.Bindings ?? []);
    this.secrets.OnRefused = (host, label) => void this.#offerHost(host, label);
  }

  noteActivity(): void {
    this.lastActiveAt = this.#clock.now();
  }

  get isAgentActing(): boolean {
    return this.#agentActions > 0;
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

  /** Binds these values, and no others, to the hosts that came with them. */
  addContext({
    Context,
    ContextDomains,
    StartUrl,
  }: Pick<SessionOptions, 'Context' | 'ContextDomains' | 'StartUrl'>): void {
    if (!Context) return;
    this.secrets.Add(Context, ContextDomains ?? (StartUrl ? domainsOfStartUrl(StartUrl) : this.#contextDomains));
    this.events.Publish({ Type: 'context', Labels: this.secrets.Labels });
  }

  /** Lets every value, and any later one, be typed on these hosts too. */
  allowContextOn(domains: readonly string[]): void {
    this.#contextDomains.push(...domains);
    this.secrets.Allow(domains);
  }

  record(event: Exclude<DriverEvent, { Type: 'lost' }>): void {
    const holder = this.arbiter.floor.Holder;
    switch (event.Type) {
      case 'page':
        return this.page.tell({ ...event, By: holder ? 'Human' : this.#agentActions > 0 ? 'Agent' : 'Page' });
      case 'download':
        return this.#recordDownload(event);
      case 'human-step':
        return this.#recordStep(event);
      case 'holder':
        if (holder && this.arbiter.humanTurn()) this.attendance.tell(holder.ParticipantID, this.secrets.Redact(event));
        return;
      case 'viewport':
        this.viewport = event.Viewport;
        return this.events.Publish(event);
      default:
        return this.page.tell(event);
    }
  }

  recordRefusal(Operation: string, Reason: string, who?: Person): void {
    const key = `${who?.ParticipantID} ${Operation}`;
    const now = this.#clock.now();
    for (const [known, at] of this.#refusedAt) if (now - at >= REFUSAL_REPEAT_MS) this.#refusedAt.delete(known);
    if (this.#refusedAt.has(key)) return;
    this.#refusedAt.set(key, now);
    this.events.Publish({
      Type: 'refused',
      Operation,
      Reason,
      Who: who && { ParticipantID: who.ParticipantID, Name: who.Name },
    });
  }

  unsupported(feature: RemoteBrowserFeature, remedy: string): Error {
    return new RemoteBrowserCapabilityNotSupportedError(feature, this.provider.Name, remedy);
  }

  #floorChanged(change: FloorChange): void {
    const { floor, who, by } = change;
    try {
      this.onFloorChange?.(change);
    } catch (error) {
      this.onError(error);
    }
    this.#personDrives = floor.Holder !== null;
    const Note = this.#handBack.noteFor(change, this.page.actual);
    if (floor.PrivateTo) this.page.keepPrivateTo(floor.PrivateTo);
    this.events.Publish({ Type: 'control', Change: change.change, ...floor, Who: who, By: by, Note });
    if (!this.arbiter.floor.PrivateTo) this.page.keepPrivateTo(null);
  }

  #recordStep(event: Extract<PageEvent, { Type: 'human-step' }>): void {
    if (!this.#personDrives || this.page.isPrivate) return;
    this.#handBack.add(event.Summary);
    this.page.tell(event);
  }

  #recordDownload({ Download, Path }: Extract<DriverEvent, { Type: 'download' }>): void {
    const { Holder, PrivateTo } = this.arbiter.floor;
    const origin = { CausedBy: PrivateTo ?? Holder, Private: PrivateTo !== null };
    const { CausedBy, Private } = this.downloads.get(Download.DownloadID) ?? origin;
    const redacted = this.secrets.Redact(Download);
    this.downloads.set(Download.DownloadID, { ...redacted, Path, CausedBy, Private });
    const Event = { Type: 'download', Download: redacted } as const;
    if (Private && CausedBy) this.attendance.tell(CausedBy.ParticipantID, { Type: 'private-event', Event });
    else this.events.Publish(Event);
  }

  async #offerHost(Host: string, label: string): Promise<void> {
    const Reason = `Let the agent use {{${label}}} on ${Host}?`;
    if (this.confirmations.open.some((open) => open.Reason === Reason)) return;
    const { Approved } = await this.confirmations.ask({ Reason, Host }, this.arbiter.lifetime);
    if (Approved) this.secrets.Allow([Host], label);
  }
}
