import {
  Secrets,
  ignore,
  isGiven,
  maskStrings,
  type Download,
  type DriverEvent,
  type Person,
  type Turn,
  type Viewport,
} from '@wheelhouse/base';
import { Approvals } from '../arbiter/approvals.ts';
import { Arbiter, type FloorChange } from '../arbiter/arbiter.ts';
import { Attendance } from '../arbiter/attendance.ts';
import { HandBack } from '../arbiter/hand-back.ts';
import type { Names } from '../arbiter/names.ts';
import { EventLog } from './event-log.ts';
import { Privacy, type View } from './privacy.ts';
import { ScreencastFanout } from './screencast-fanout.ts';
import { BrowserSupervisor, type RunningBrowser } from './supervisor.ts';

export interface StoredDownload extends Download {
  /** Where the completed file is on this machine. */
  Path?: string;
  /** Who was driving when it began; null for the agent. */
  CausedBy: Person | null;
  /** It began while the page was private, so only the person who caused it may know of it. */
  Private: boolean;
}

interface Owner {
  plan: { onError: (error: unknown) => void };
  secrets: Secrets;
  privacy: Privacy;
  events: EventLog;
  arbiter: Arbiter;
  attendance: Attendance;
  names: Names;
  approvals: Approvals;
  supervisor: BrowserSupervisor;
  screen: ScreencastFanout;
  downloads: Map<string, StoredDownload>;
  viewport: Viewport;
  isAgentActing: boolean;
  asAgent<T>(work: () => Promise<T>): Promise<T>;
}

/** Keeps a session and its driver in step: what the browser reports goes to its audience, and the browser follows the floor. */
export class DriverLink {
  readonly #handBack = new HandBack((person) => this.session.names.current(person));
  /** Whose turn was the last private one. */
  #lastPrivate: Person | null = null;
  /** The current holder's. It lags the arbiter while the browser reports the last holder's last step. */
  #turn: Turn | undefined;

  constructor(private readonly session: Owner) {}

  async restore({ browser, lost }: RunningBrowser, Url: string): Promise<void> {
    if (this.session.privacy.privateTo) browser.SetPrivate?.(this.session.privacy.privateTo.ParticipantID);
    await this.session.screen.restart();
    // Nobody's turn: it puts back what was there, whoever is driving.
    const turn = { Holder: 'Agent', Signal: AbortSignal.any([this.session.arbiter.lifetime, lost]) } as const;
    await this.session.asAgent(() => browser.ExecuteAction({ Kind: 'navigate', Url }, turn)).catch(ignore);
    if (this.#turn) browser.BeginTurn?.(this.#turn);
  }

  record(event: Exclude<DriverEvent, { Type: 'lost' }>): void {
    const { privacy } = this.session;
    const { Holder, PrivateTo } = this.session.arbiter.floor;
    switch (event.Type) {
      case 'page':
        return privacy.record({ ...event, By: Holder ? 'Human' : this.session.isAgentActing ? 'Agent' : 'Page' });
      case 'download': {
        const { Download, Path } = event;
        const privateTo = PrivateTo ?? (event.PrivateTo ? this.#lastPrivate : null);
        const { CausedBy, Private } = this.session.downloads.get(Download.DownloadID) ?? {
          CausedBy: privateTo ?? Holder,
          Private: privateTo !== null,
        };
        this.session.downloads.set(Download.DownloadID, {
          ...this.session.secrets.Redact(Download),
          Path,
          CausedBy,
          Private,
        });
        return privacy.record({ Type: 'download', Download }, { privateTo: Private ? CausedBy : null });
      }
      case 'human-step': {
        const { Turn: turn = this.#turn, ...step } = event;
        if (!turn || privacy.privateTo) return;
        const told =
          typeof step.Summary === 'string' ? this.session.secrets.Redact(step.Summary, isGiven) : step.Summary;
        const Who = this.#handBack.add(told, turn.Signal);
        return Who && privacy.record({ ...step, Who });
      }
      case 'holder':
        if (!Holder || !this.session.arbiter.humanTurn()) return;
        // What they typed into a masked field is theirs to see, whatever it matches.
        return this.session.attendance.tell(
          Holder.ParticipantID,
          event.Message.Kind === 'masked'
            ? event
            : maskStrings(event, (privacy.viewFor(Holder, { privateTo: Holder }) as View).maskPage),
        );
      case 'tabs':
        this.session.approvals.followTabs(event.Tabs);
        return privacy.record(event);
      case 'viewport':
        this.session.viewport = event.Viewport;
        return this.session.events.publish(event);
      default:
        return privacy.record(event);
    }
  }

  /** The browser follows a change before anyone is told of it. */
  controlChanged(changed: FloorChange): void {
    const { change, floor, who, by, was, turn } = changed;
    const { browser } = this.session.supervisor;
    try {
      if (turn) browser?.BeginTurn?.(turn);
      // A dropped connection never sends its releases, and what was begun in private must end there.
      const holderTurn =
        ['away', 'covered', 'uncovered'].includes(change) && this.session.arbiter.humanTurn(who?.ParticipantID);
      if (holderTurn) browser?.RouteHumanInput({ Kind: 'release' }, holderTurn);
      if (floor.PrivateTo?.ParticipantID !== this.session.privacy.privateTo?.ParticipantID)
        browser?.SetPrivate?.(floor.PrivateTo?.ParticipantID);
      // A frame on its way may still show what was private.
      if (this.session.privacy.privateTo && !floor.PrivateTo)
        this.session.screen.restart().catch(this.session.plan.onError);
    } catch (error) {
      this.session.plan.onError(error);
    }
    this.#turn = turn ?? this.#turn;
    const note = this.#handBack.follow(changed, this.session.privacy.page);
    if (floor.PrivateTo) this.#lastPrivate = this.session.privacy.privateTo = floor.PrivateTo;
    this.session.events.publish({
      Type: 'control',
      Change: change,
      ...floor,
      Who: who,
      By: by,
      Was: was,
      ...note,
      author: 'agent',
    });
    if (!this.session.arbiter.floor.PrivateTo) this.session.privacy.end();
  }
}
