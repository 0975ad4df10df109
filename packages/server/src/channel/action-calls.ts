import {
  MAX_WAIT_MS,
  childController,
  fromActionResult,
  needsApproval,
  reportOf,
  within,
  type ActOptions,
  type ActionReport,
  type IRemoteBrowserSession,
  type PerformOptions,
  type RemoteBrowserAction,
  type SessionServices,
  type Steps,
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
  readonly #awaitingApproval = new Set<AbortController>();

  async perform(
    session: IRemoteBrowserSession,
    tool: ToolName,
    [action, ...Then]: Steps,
    { Signal, Reader, AsksApproval, Confirm, WaitForGoal }: ToolCallOptions & Pick<Turn, 'Reader'>,
  ): Promise<LateReport> {
    if (!session.Perform) return fromActionResult(await session.ExecuteAction(action, { Signal }));
    const options = { Signal, Reader, AsksApproval, Then, Confirm: WaitForGoal?.Confirm ?? Confirm };
    const gated = session as SessionServices;
    if (!WaitForGoal?.Until) return this.#run(gated, action, options);

    const startedAt = performance.now();
    const work = this.#run(gated, action, { ...options, Confirm: this.#questions.callbacksFor(options).Confirm });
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

  /** Cancels the action that waits for approval. Says whether there was one. */
  withdraw(): boolean {
    const calls = [...this.#awaitingApproval];
    for (const call of calls) call.abort();
    return calls.length > 0;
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

  async #run(session: SessionServices, action: RemoteBrowserAction, options: PerformOptions): Promise<ActionReport> {
    // Listening to the gate makes it read every control, which a call that is never asked about should not pay for.
    if (!needsApproval(session.Approvals, options)) return session.Perform(action, options);
    const call = childController(options.Signal);
    const OnGate: ActOptions['OnGate'] = (stage) => {
      if (stage === 'asking') this.#awaitingApproval.add(call);
      else this.#awaitingApproval.delete(call);
    };
    return session.Perform(action, { ...options, Signal: call.signal, OnGate }).finally(() => {
      this.#awaitingApproval.delete(call);
      call.abort('ended');
    });
  }
}
