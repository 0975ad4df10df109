import { quote } from '../results/message.ts';
import { describeUnchecked, type GoalProgress, type GoalState } from './goal.ts';

/** What is said of a goal's outcome ahead of the verdict. */
export type Outlook = Pick<GoalProgress, 'Unchecked' | 'Unconfirmed'>;

/** The part of it that is news to someone who knew the goal as `before`. */
export function outlookSince(before: GoalState | undefined, { GoalID, Unchecked, Unconfirmed }: GoalState): Outlook {
  const known = before?.GoalID === GoalID ? before : undefined;
  return {
    ...(Unchecked && Unchecked !== known?.Unchecked && { Unchecked }),
    ...(Unconfirmed && Unconfirmed !== known?.Unconfirmed && { Unconfirmed }),
  };
}

/** Undefined unless the goal has taken a step since, or has news of its outcome. */
export function progressSince(before: GoalState | undefined, now: GoalState): GoalProgress | undefined {
  const outlook = outlookSince(before, now);
  const hasStepped = now.Progress && (now.StepCount !== before?.StepCount || now.Progress !== before.Progress);
  if (!hasStepped && !outlook.Unchecked && !outlook.Unconfirmed) return undefined;
  return { Step: now.StepCount, Message: now.Progress ?? '', ...outlook };
}

/** The correction, then the outcome. Undefined if there is neither. */
export function describeOutlook({ Unchecked, Unconfirmed }: Outlook): string | undefined {
  const lines = [
    Unconfirmed &&
      `Correction: this earlier outcome was not confirmed, so do not rely on it: ${quote(Unconfirmed, 600)}`,
    Unchecked && describeUnchecked(Unchecked),
  ];
  return lines.filter(Boolean).join('\n') || undefined;
}
