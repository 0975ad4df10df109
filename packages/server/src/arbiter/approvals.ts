import { setTimeout } from 'node:timers/promises';
import {
  ActionError,
  childController,
  describeControl,
  ignore,
  needsApproval,
  pageOf,
  quote,
  say,
  shorten,
  type ApprovalGate,
  type ApprovalMode,
  type ApprovalOptions,
  type Approvers,
  type ConfirmOptions,
  type ConfirmationAnswer,
  type LiveControl,
  type OpenTab,
  type RemoteBrowserAction,
} from '@wheelhouse/base';
import { Attendance } from './attendance.ts';
import { Confirmations, OUTDATED } from './confirmations.ts';

/** How often the page is compared with what an open question says of it. */
const WATCH_EVERY_MS = 250;
/** A model's words must leave room for the page's. */
const MAX_WORDS_LENGTH = 600;
const MAX_REMEMBERED = 100;

type Caller = ApprovalOptions & { Signal: AbortSignal };

interface Denial {
  /** Undefined if the question named no control. Then it is about every one that commits. */
  control: LiveControl | undefined;
  goalID: string | undefined;
  wasAnswered: boolean;
}

interface Setting {
  mode: ApprovalMode;
  approvers: Approvers;
  attendance: Attendance;
  confirmations: Confirmations;
}

/** An amount in its name may change, and a page may have two buttons for one payment. */
function isSameControl(a: LiveControl, b: LiveControl): boolean {
  const meaning = ({ shown }: LiveControl) => `${shown.Name.replace(/[\d.,]/g, '')} ${shown.Context}`;
  return (a.commits === 'pay' && b.commits === 'pay') || meaning(a) === meaning(b);
}

const covers = ({ control: denied }: Denial, control: LiveControl) =>
  denied ? isSameControl(denied, control) : control.commits !== undefined;

/** Decides which of the agent's activations need a person's word, and holds the agent to what they said. */
export class Approvals {
  /** By tab. They last for as long as it stays on its page. */
  readonly #denials = new Map<number, { page: string; denials: Denial[] }>();
  #tabs: readonly OpenTab[] = [];
  #asking = false;
  #approval: { state: string; caller: Caller } | undefined;
  /** What the agent's last action spent an approval on. */
  #justApproved: LiveControl | undefined;
  readonly #spent = new Set<string>();
  readonly #listeners = new Set<() => void>();

  constructor(readonly setting: Setting) {}

  get isSomeoneToAsk(): boolean {
    const { attendance, approvers } = this.setting;
    return attendance.has(approvers === 'participants' ? 'Participant' : 'Facilitator');
  }

  /** Why a route that the gate cannot see into, such as raw CDP, may only read. */
  get whyOnlyReading(): ActionError | undefined {
    if (this.#asking) return awaitingAnswer();
    if (this.#denials.size === 0) return undefined;
    return new ActionError(
      'refused',
      'A step on this page was denied. Until a person approves it or the page is left, only the tools can act.',
    );
  }

  /** Tells of each change to `whyOnlyReading`. Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  followTabs(tabs: readonly OpenTab[]): void {
    this.#tabs = tabs;
    for (const [tab, { page }] of this.#denials) {
      if (page === this.#pageIn(tab)) continue;
      this.#denials.delete(tab);
      this.#changed();
    }
  }

  requireNoQuestion(): void {
    if (this.#asking) throw awaitingAnswer();
  }

  /** For one action. `aside` lets other calls be answered while it waits for a person. */
  gateFor(caller: Caller, aside: <T>(waiting: Promise<T>) => Promise<T>): ApprovalGate {
    const previous = this.#justApproved;
    this.#justApproved = undefined;
    const remembers = Boolean(this.#approval ?? this.whyOnlyReading);
    return {
      isWatching: remembers || this.#asks(caller) || caller.OnGate !== undefined,
      remembers,
      admit: (control) => this.#admit(control, caller, previous),
      ask: (control) => {
        caller.OnGate?.('asking', control.shown);
        return aside(this.#ask(`Press ${describeControl(control.shown)}?`, control, caller));
      },
    };
  }

  /** An approval is for the very next thing that the agent does to the page. */
  endAction({ Kind }: RemoteBrowserAction): void {
    if (Kind !== 'scroll' && Kind !== 'hover') this.#approval = undefined;
  }

  /** The agent's own request. What the page says is added to its words, so that this and its click are one question. */
  confirm(
    words: string,
    control: LiveControl | undefined,
    caller: Caller & ConfirmOptions,
  ): Promise<ConfirmationAnswer> {
    if (!control) return this.#ask(words, control, caller);
    const { Amount } = control.shown;
    const described = describeControl(control.shown);
    const numbers = (text: string): string[] => text.match(/\d[\d.,]*\d|\d/g) ?? [];
    const isStale = Amount && numbers(words).length > 0 && !numbers(words).includes(numbers(Amount).join());
    if (caller.Recorded && isStale) return this.#ask(`Press ${described}?`, control, caller);
    const addsFacts =
      (this.#asks(caller) || (caller.Recorded && Amount && !words.includes(Amount))) && !words.includes(described);
    const when = caller.Recorded && !Amount && numbers(words).length > 0 ? 'When this was recorded: ' : '';
    const withFacts = `${when}${shorten(words, MAX_WORDS_LENGTH)} (This presses ${described}.)`;
    return this.#ask(addsFacts ? withFacts : words, control, caller);
  }

  #asks(caller: Caller): boolean {
    return needsApproval(this.setting.mode, caller);
  }

  #admit(control: LiveControl, caller: Caller, previous: LiveControl | undefined): boolean {
    this.requireNoQuestion();
    const { shown, commits, state } = control;
    const approval = this.#approval;
    const isApproved =
      approval?.state === state && approval.caller.GoalID === caller.GoalID && !approval.caller.Signal.aborted;
    // The page's own "Are you sure?" belongs to the click that was approved, unless it names another amount.
    const isFollowUp = control.isDialog && !control.repeats && previous;
    if (isFollowUp && (shown.Amount ?? previous.shown.Amount) === previous.shown.Amount) return true;
    if (!isApproved && this.#needsApproval(control, caller)) return false;
    if (commits ?? isApproved) {
      this.#approval = undefined;
      caller.OnGate?.('sent', shown);
    }
    if (!isApproved) return true;
    this.#justApproved = control;
    this.#spent.add(state);
    if (this.#spent.size > MAX_REMEMBERED) this.#spent.delete(this.#spent.values().next().value ?? '');
    return true;
  }

  #needsApproval(control: LiveControl, caller: Caller): boolean {
    const denial = this.#denials.get(control.tab)?.denials.findLast((known) => covers(known, control));
    if (!denial) return control.commits !== undefined && this.#asks(caller);
    // A person who has said no is asked again only about another amount, or by a new goal.
    const isNew = !denial.wasAnswered || denial.control?.shown.Amount !== control.shown.Amount;
    if (caller.GoalID ? caller.GoalID !== denial.goalID : this.#asks(caller) && isNew) return true;
    throw new ActionError(
      'refused',
      say`${quote(control.shown.Name, 80)} was denied, so nothing was done. It stays refused on this page. A person can press it themselves, or approve it when a new goal asks.`,
    );
  }

  async #ask(words: string, control: LiveControl | undefined, caller: Caller): Promise<ConfirmationAnswer> {
    this.requireNoQuestion();
    const { confirmations } = this.setting;
    const { Confirm, GoalID, Signal } = caller;
    const again = control ? this.#pastOf(control) : '';
    const question = { Reason: words + again, ...(control && { Control: control.shown }), ...(GoalID && { GoalID }) };
    const tab = control?.tab ?? this.#tabs.find(({ Active }) => Active)?.Tab ?? 0;
    const page = this.#pageIn(tab);
    const open = childController(Signal);
    this.#asking = true;
    this.#approval = undefined;
    this.#changed();
    if (control) this.#watch(control, open).catch(ignore);
    const { answer, isUnanswered } =
      (Confirm ?? this.isSomeoneToAsk)
        ? await confirmations.ask(
            question,
            open.signal,
            Confirm && ((reason, closed) => Confirm(reason, closed, control?.shown)),
          )
        : confirmations.deny(question, NOBODY_TO_ASK);
    open.abort();
    this.#asking = false;
    if (answer.Approved && control) this.#approval = { state: control.state, caller };
    if (!answer.Withdrawn && page !== undefined && page === this.#pageIn(tab)) {
      const isSettled = (known: Denial) => (control ? covers(known, control) : !known.control);
      const denials = (this.#denials.get(tab)?.denials ?? []).filter((known) => !isSettled(known));
      if (!answer.Approved) denials.push({ control, goalID: GoalID, wasAnswered: !isUnanswered });
      if (denials.length > 0) this.#denials.set(tab, { page, denials });
      else this.#denials.delete(tab);
    }
    this.#changed();
    return answer;
  }

  #pastOf(control: LiveControl): string {
    if (this.#spent.has(control.state)) return ' The same was approved and pressed earlier.';
    const wasDenied = this.#denials
      .get(control.tab)
      ?.denials.some((known) => known.wasAnswered && covers(known, control));
    return wasDenied ? ' This was denied earlier.' : '';
  }

  async #watch(control: LiveControl, open: AbortController): Promise<void> {
    control.mark(open.signal);
    do await setTimeout(WATCH_EVERY_MS, undefined, { signal: open.signal, ref: false });
    while (!(await control.hasChanged()));
    open.abort(OUTDATED);
  }

  #pageIn(number: number): string | undefined {
    const tab = this.#tabs.find(({ Tab }) => Tab === number);
    return tab && pageOf(tab.Url);
  }

  #changed(): void {
    for (const listener of this.#listeners) listener();
  }
}

const NOBODY_TO_ASK = 'There was nobody to ask: no facilitator is connected, and there is no Confirm callback.';

const awaitingAnswer = () =>
  new ActionError(
    'refused',
    'A person is being asked to approve a step, so nothing was done. You can read the page; act again once they have answered.',
  );
