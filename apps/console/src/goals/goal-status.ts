import type { FailureReason, GoalState } from '@wheelhouse/base';

const GOAL_STATUSES: Record<GoalState['Status'], string> = {
  Running: 'Working',
  Paused: 'Paused',
  Completed: 'Done',
  Failed: 'Failed',
  Impossible: 'Not possible',
  MaxStepsReached: 'Out of steps',
  TimeBudgetExceeded: 'Out of time',
  Cancelled: 'Stopped',
  Error: 'Failed',
};

const FAILURES: Record<FailureReason, string> = {
  Denied: 'Not approved',
  MissingFact: 'Needs an answer',
  NotPossible: 'Not possible',
  LoopDetected: 'Stuck',
};

export function statusOf({ Status, FailureReason, Unchecked }: GoalState): string {
  if (FailureReason) return FAILURES[FailureReason];
  return Unchecked ? 'Checking' : GOAL_STATUSES[Status];
}
