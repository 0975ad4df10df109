import {
  MAX_WAIT_MS,
  fromActionResult,
  reportOf,
  within,
  type ActionReport,
  type IRemoteBrowserSession,
  type RemoteBrowserAction,
  type ToolCallOptions,
  type ToolName,
  type Turn,
} from '@wheelhouse/base';
import { CallQuestions } from './call-questions.ts';
import { patiently } from './patiently.ts';

/** `isRecordedApart` marks a reply about an action that outlived its call. That is recorded once, when it ends. */
export type LateReport = ActionReport & { isRecordedApart?: boolean };

const UNFINISHED: LateReport = {
  ...reportOf(
    false,
    'The action has not finished, and may be waiting for approval. Do not repeat it: call browser_Wait with no arguments for its outcome.',
  ),
  isRecordedApart: true,
};

/** One channel's actions. One that waits for a person may outlast its caller's patience, and is left to `browser_Wait`. */
export class ActionCalls {
  readonly #questions = new CallQuestions();
  readonly #unfinished = new Set<Promise<void>>();
  readonly #untold: ActionReport[] = [];

  async perform(
    session: IRemoteBrowserSession,
    tool: ToolName,
    action: RemoteBrowserAction,
    { Signal, Reader, AsksApproval, Confirm, WaitForGoal }: ToolCallOptions & Pick<Turn, 'Reader'>,
  ): Promise<LateReport> {
    if (!session.Perform) return fromActionResult(await session.ExecuteAction(action, { Signal }));
    const options = { Signal, Reader, AsksApproval, Confirm: WaitForGoal?.Confirm ?? Confirm };
    if (!WaitForGoal?.Until) return session.Perform(action, options);

    const startedAt = performance.now();
    const work = session.Perform(action, { ...options, Confirm: this.#questions.callbacksFor(options).Confirm });
    const report = await this.#questions.during(options, () => patiently(work, WaitForGoal));
    if (report) return report;
    const ending: Promise<void> = work.then((late) => {
      this.#unfinished.delete(ending);
      this.#untold.push(late);
      session.RecordToolCall?.(tool, late, Math.round(performance.now() - startedAt));
    });
    this.#unfinished.add(ending);
    return UNFINISHED;
  }

  /** Undefined if no action has outlived its call. */
  async collect(ms: number | undefined, { Signal, WaitForGoal }: ToolCallOptions): Promise<LateReport | undefined> {
    if (this.#untold.length === 0) {
      if (this.#unfinished.size === 0) return undefined;
      const ending = within(
        Promise.race(this.#unfinished),
        ms ?? (WaitForGoal?.Until ? Infinity : MAX_WAIT_MS),
        Signal,
      );
      await this.#questions.during(WaitForGoal, () => patiently(ending, WaitForGoal));
    }
    Signal?.throwIfAborted();
    const report = this.#untold.shift();
    if (report) return { ...report, isRecordedApart: true };
    return this.#unfinished.size > 0 ? UNFINISHED : reportOf(true, 'The action has ended. Another reply tells how.');
  }

  /** The outcomes that nobody has collected. */
  takeUntold(): ActionReport[] {
    return this.#untold.splice(0);
  }
}
