import {
  isGoalOver,
  type GoalState,
  type OperationOutput,
  type SessionEventListener,
  type SessionState,
  type ToolCallOptions,
} from '@wheelhouse/base';
import type { CallArguments } from '../http/request.ts';

const POLL_MS = 250;
/** With events, asking is only to learn of a connection that has closed for good. */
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
  const stop = () => void session.call('stopGoal', { GoalID }).catch(() => undefined);
  if (Signal?.aborted) stop();
  Signal?.addEventListener('abort', stop, { once: true });
  if (!WaitForGoal) return undefined;

  let changes = 0;
  let wake: (() => void) | undefined;
  const unsubscribe = subscribe?.(({ Type }) => {
    if (Type !== 'goal') return;
    changes++;
    wake?.();
  });
  const nextChange = () =>
    new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, subscribe ? POLL_BESIDE_EVENTS_MS : POLL_MS);
      wake = () => resolve(clearTimeout(timer));
    });
  try {
    for (let step = 0; ; step = goal.StepCount) {
      const seen = changes;
      goal = await session.call('getGoal', { GoalID });
      if (isGoalOver(goal)) return goal;
      if (goal.Progress && goal.StepCount > step)
        WaitForGoal.OnProgress?.({ Step: goal.StepCount, Message: goal.Progress });
      if (seen === changes) await nextChange();
    }
  } finally {
    unsubscribe?.();
    Signal?.removeEventListener('abort', stop);
  }
}
