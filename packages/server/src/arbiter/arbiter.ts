import {
  ActionError,
  WheelhouseError,
  describeHuman,
  say,
  type ControlChange,
  type Floor,
  type Person,
  type Turn,
} from '@wheelhouse/base';
import {
  agentFloor,
  automaticGrant,
  holds,
  nextDeadline,
  transition,
  type ControlCommand,
  type ControlPolicy,
} from './transition.ts';

export interface FloorChange {
  change: ControlChange;
  floor: Floor;
  who?: Person;
  by?: Person;
  /** Who they were until they were renamed. */
  was?: Person;
  /** The new holder's, when the floor has changed hands. */
  turn?: Turn;
}

/** Holds one session's floor and hands out the turns that go with it. */
export class Arbiter {
  #floor = agentFloor(Date.now());
  #activeAt = 0;
  #timer: NodeJS.Timeout | undefined;
  /** Aborts when control changes hands. */
  #tenure = new AbortController();
  /** Aborts when the page is made private. */
  #visibility = new AbortController();
  readonly #lifetime = new AbortController();

  constructor(
    readonly policy: ControlPolicy,
    private readonly onChange: (change: FloorChange) => void,
  ) {}

  get floor(): Floor {
    return this.#floor;
  }

  /** Aborts when the session ends. */
  get lifetime(): AbortSignal {
    return this.#lifetime.signal;
  }

  /** Returns the reason when the command is refused. */
  apply(command: ControlCommand, by?: Person): string | undefined {
    if (this.lifetime.aborted) return 'The session has ended.';
    const before = this.#floor;
    const next = transition(this.policy, before, command, Date.now());
    if ('refusal' in next) return next.refusal;
    const { floor, change, who, was } = next;
    if (!change) return undefined;
    this.#floor = floor;
    const turn = floor.Holder?.ParticipantID === before.Holder?.ParticipantID ? undefined : this.#changeHands();
    if (floor.PrivateTo && !before.PrivateTo) this.#visibility.abort(this.#whyNotAgent());
    if (!floor.PrivateTo && before.PrivateTo) this.#visibility = new AbortController();
    this.#awaitDeadline();
    this.onChange({ change, floor, who, by, was, turn });
    const grant = automaticGrant(this.policy, this.#floor, change);
    if (grant) this.apply(grant);
    return undefined;
  }

  /** Aborts when the agent may no longer act; it has already if a person is driving. */
  agentSignal(): AbortSignal {
    if (this.lifetime.aborted) return this.lifetime;
    return this.#floor.Holder || this.#floor.PrivateTo ? AbortSignal.abort(this.#whyNotAgent()) : this.#tenure.signal;
  }

  /** Aborts when the agent may no longer see the page. */
  readerSignal(): AbortSignal {
    if (this.lifetime.aborted) return this.lifetime;
    return this.#floor.PrivateTo ? AbortSignal.abort(this.#whyNotAgent()) : this.#visibility.signal;
  }

  /** A holder who cannot see the page, because someone else covered it, has no turn. */
  humanTurn(participantID?: string): Turn | undefined {
    const floor = this.#floor;
    const sees = holds(floor, floor.PrivateTo?.ParticipantID);
    if (!holds(floor, participantID) || !sees || this.lifetime.aborted) return undefined;
    return this.#turn;
  }

  /** Puts off the holder's idle timeout. */
  noteActivity(): void {
    this.#activeAt = Date.now();
  }

  close(reason: string): void {
    const ended = new WheelhouseError('not-found', `The browser session has ended. ${reason}`);
    clearTimeout(this.#timer);
    for (const controller of [this.#lifetime, this.#tenure, this.#visibility]) controller.abort(ended);
  }

  get #turn(): Turn {
    const { FloorHolder, Holder } = this.#floor;
    return { Holder: FloorHolder, Signal: this.#tenure.signal, ParticipantID: Holder?.ParticipantID };
  }

  #changeHands(): Turn {
    const ending = this.#tenure;
    this.#tenure = new AbortController();
    ending.abort(this.#whyNotAgent());
    return this.#turn;
  }

  #awaitDeadline(): void {
    clearTimeout(this.#timer);
    const deadline = () => nextDeadline(this.policy, this.#floor, this.#activeAt);
    const at = deadline()?.at;
    if (at === undefined) return;
    const check = () => {
      // Input since then may have put it off.
      const due = deadline();
      if (due && due.at <= Date.now()) this.apply(due.command);
      else this.#awaitDeadline();
    };
    this.#timer = setTimeout(check, Math.max(0, at - Date.now())).unref();
  }

  #whyNotAgent(): WheelhouseError {
    const { Holder, PrivateTo } = this.#floor;
    const human = describeHuman(PrivateTo ?? Holder);
    const message = PrivateTo
      ? say`${human} has made the page private${Holder ? ' and is driving' : ''}. You can neither read nor act until they, or a facilitator, show it again.`
      : Holder
        ? say`${human} is driving and has control of the browser. You can still read the page; act again once the wheel is handed back.`
        : 'The agent is driving.';
    return new ActionError('refused', message);
  }
}
