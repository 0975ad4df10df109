import { isAboutProgress, type ContextNote, type Outlook } from '@wheelhouse/base';

/** Tracks the browser's goal for the agent, and stops the ones that the agent began. */
export class GoalTracker {
  /** The latest step, until it has been spoken of. */
  progress: string | undefined;
  /** What stops each goal that the agent has asked for, oldest first. Only the first can be running. */
  #own: AbortController[] = [];
  #paused = false;
  #hasQuestion = false;
  #isBeingChecked = false;
  readonly #confirmations = new Set<string>();
  #interrupted = false;

  get current(): AbortController | null {
    return this.#own[0] ?? null;
  }

  /** Whether a goal has the page, or will take it again by itself. */
  get isUnderWay(): boolean {
    return this.#own.length > 0 || this.#paused;
  }

  /** Whether it has been stopped for someone who spoke, and has yet to say how far it got. */
  get isStopping(): boolean {
    return this.#interrupted;
  }

  /** Whether a goal, the agent's or anyone's, waits to be told a fact. */
  get hasQuestion(): boolean {
    return this.#hasQuestion;
  }

  begin(stop: AbortController): void {
    this.#own.push(stop);
  }

  /** A goal has ended, or was refused. Default: the one that was running. */
  end(stop = this.current): void {
    const wasRunning = stop === this.current;
    this.#own = this.#own.filter((other) => other !== stop);
    if (!wasRunning) return;
    this.progress = undefined;
    this.#paused = this.#hasQuestion = this.#isBeingChecked = this.#interrupted = false;
    this.#confirmations.clear();
  }

  /**
   * A goal that waits for a person is doing nothing that speech should stop, and stopping it would withdraw the very
   * question that they are talking about. Nor is one that is being checked, whose outcome they have just been told.
   */
  interrupt(hostStoppedGoal: boolean): void {
    const isWaiting = this.#paused || this.#isBeingChecked || this.#confirmations.size > 0;
    if (!hostStoppedGoal && (this.#own.length === 0 || isWaiting)) return;
    this.#interrupted = true;
    this.progress = undefined;
    this.abandon();
  }

  abandon(): void {
    for (const stop of this.#own) stop.abort();
  }

  follow(note: ContextNote): void {
    const { topic, text, event } = note;
    if (event?.Type === 'confirmation' && event.Confirmation.GoalID) {
      const { ConfirmationID } = event.Confirmation;
      if (event.Answer) this.#confirmations.delete(ConfirmationID);
      else this.#confirmations.add(ConfirmationID);
      this.progress = undefined;
    }
    if (!isAboutProgress(note)) return;
    const change = event?.Type === 'goal' ? event.Change : 'progress';
    this.#paused = change === 'paused';
    this.progress = topic === 'goal-progress' && change === 'progress' && !this.#interrupted ? text : undefined;
    if (event?.Type !== 'goal') return;
    this.#hasQuestion = Boolean(event.Goal.Question);
    this.followOutlook(event.Goal);
  }

  followOutlook({ Unchecked }: Outlook): void {
    this.#isBeingChecked = Boolean(Unchecked);
  }
}
