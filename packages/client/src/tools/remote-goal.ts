import {
  ignore,
  isGoalOver,
  within,
  type GoalState,
  type OperationOutput,
  type SessionEventListener,
  type SessionState,
  type ToolCallOptions,
} from '@wheelhouse/base';
import type { CallArguments } from '../transport.ts';

const POLL_MS = 250;
/** With events, polling only serves to notice a connection that has closed for good. */
const POLL_BESIDE_EVENTS_MS = 5000;

export interface RemoteSession {
  readonly state?: SessionState;
  call<Name extends 'listTools' | 'callTool' | 'getSession' | 'getGoal' | 'stopGoal'>(
    name: Name,
    ...rest: CallArguments<Name>
  ): Promise<OperationOutput<Name>>;
}

/** Ties the goal that has just begun to its call's signal. If the call waits for it, resolves to how it ended. */
export async function followGoal(
  session: RemoteSession,
  subscribe: ((listener: SessionEventListener) => () => void) | undefined,
  { Signal, WaitForGoal }: ToolCallOptions,
): Promise<GoalState | undefined> {
  let goal = (Signal ?? WaitForGoal) && (await session.call('getSession')).Goal;
  if (!goal) return undefined;
  const { GoalID } = goal;
  // It fails only if the goal or the session is out of reach, which the next call reports.
  const stop = () => void session.call('stopGoal', { GoalID }).catch(ignore);
  if (Signal?.aborted) stop();
  Signal?.addEventListener('abort', stop, { once: true });
  if (!WaitForGoal) return undefined;

  let wake: () => void = ignore;
  const unsubscribe = subscribe?.(({ Type }) => Type === 'goal' && wake());
  try {
    for (let step = 0; ; step = goal.StepCount) {
      const changed = new Promise<void>((resolve) => (wake = resolve));
      goal = await session.call('getGoal', { GoalID });
      if (isGoalOver(goal)) return goal;
      if (goal.Progress && goal.StepCount > step)
        WaitForGoal.OnProgress?.({ Step: goal.StepCount, Message: goal.Progress });
      await within(changed, subscribe ? POLL_BESIDE_EVENTS_MS : POLL_MS);
    }
  } finally {
    unsubscribe?.();
    Signal?.removeEventListener('abort', stop);
  }
}
