import type { ContextNote } from '@wheelhouse/base';

/** What the agent knows of the browser's goal, and its means to stop the one that it began. */
export class GoalWatch {
  /** The latest step, until it has been spoken of. */
  progress: string | undefined;
  /** What stops each goal that the agent has asked for, oldest first. Only the first can be running. */
  #own: AbortController[] = [];
  #paused = false;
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

  begin(stop: AbortController): void {
    this.#own.push(stop);
  }

  /** A goal has ended, or was refused. Default: the one that was running. */
  end(stop = this.current): void {
    const wasRunning = stop === this.current;
    this.#own = this.#own.filter((other) => other !== stop);
    if (!wasRunning) return;
    this.progress = undefined;
    this.#paused = this.#interrupted = false;
    this.#confirmations.clear();
  }

  /**
   * A goal that waits for a person is doing nothing that speech should stop, and stopping it would withdraw the very
   * question that they are talking about.
   */
  interrupt(): void {
    if (this.#own.length === 0 || this.#paused || this.#confirmations.size > 0) return;
    this.#interrupted = true;
    this.progress = undefined;
    this.abandon();
  }

  abandon(): void {
    for (const stop of this.#own) stop.abort();
  }

  follow({ topic, text, event }: ContextNote): void {
    if (event?.Type === 'confirmation' && event.Confirmation.GoalID) {
      const { ConfirmationID } = event.Confirmation;
      if (event.Answer) this.#confirmations.delete(ConfirmationID);
      else this.#confirmations.add(ConfirmationID);
      this.progress = undefined;
    }
    if (topic !== 'goal-progress') return;
    const change = event?.Type === 'goal' ? event.Change : 'progress';
    this.#paused = change === 'paused';
    this.progress = change === 'progress' && !this.#interrupted ? text : undefined;
  }
}
