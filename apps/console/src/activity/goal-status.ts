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

export function statusOf({ Status, FailureReason, Unchecked, Question }: GoalState): string {
  if (FailureReason) return FAILURES[FailureReason];
  if (Status === 'Paused' && Question) return 'Waiting for an answer';
  return Unchecked ? 'Checking' : GOAL_STATUSES[Status];
}

const ENDINGS: Partial<Record<GoalState['Status'], string>> = {
  Failed: 'The agent could not reach the goal.',
  MaxStepsReached: 'The agent used all the steps that it was allowed.',
  TimeBudgetExceeded: 'The agent used all the time that it was allowed.',
  Error: 'The AI model or the browser ran into a problem.',
};

/** What a goal came to. Its `Detail` is `technical`, unless it is an account of the page or says who stopped it. */
export function endingOf(goal: GoalState): { text: string | undefined; technical?: string } {
  const { Status, FailureReason, Question, Answer, Detail, TakenOver } = goal;
  if (Question ?? Answer) return { text: Question ?? Answer };
  if (TakenOver) return { text: 'A person took the wheel.' };
  if (FailureReason === 'Denied') return { text: 'The goal ended without taking that step.' };
  return ENDINGS[Status] ? { text: ENDINGS[Status], technical: Detail } : { text: Detail };
}
