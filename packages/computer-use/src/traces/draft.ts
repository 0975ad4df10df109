import type { TraceAction, TraceStep } from './trace.ts';

/** What was seen as a step was recorded. It decides what the trace keeps, and is not itself kept. */
export interface Observed {
  /** The address of the link that was clicked. */
  Href?: string;
  /** The text that the step brought up. */
  Shown?: string;
  /** The page answered with a complaint. */
  Refused?: boolean;
  /** The fields that had been filled in still held their values. */
  KeptValues?: boolean;
  /** The field held just what this step typed. */
  Replaced?: boolean;
  /** Nothing that the outline shows changed. */
  Idle?: boolean;
}

export type DraftStep = TraceStep & { Observed?: Observed };

/** The texts that an action enters. */
export function typedBy(action: TraceAction): string[] {
  if (action.Method === 'fill') return [action.Value].flat().filter((value) => typeof value === 'string');
  return action.Method === 'type' || action.Method === 'dialog' ? [action.Text ?? ''].filter(Boolean) : [];
}

/** The steps before one that a replay must not take, and a last one that says why. */
export function stoppingAt(steps: DraftStep[], index: number, Reason: string): DraftStep[] {
  const Precondition = steps[index]?.Precondition;
  return [...steps.slice(0, index), { Instruction: '', Action: { Method: 'stop', Reason }, Precondition }];
}
