import type { GoalState } from '@wheelhouse/base';

export const GOAL_STATUSES: Record<GoalState['Status'], string> = {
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
