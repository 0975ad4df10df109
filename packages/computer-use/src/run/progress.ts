import type { StepRecord } from '../results.ts';

/** What people hear of a step. The controller's words say what it meant to do, so alone they suit only one that worked. */
export function progressOf({ ControllerReasoning, ActionResults, Error }: StepRecord): string | undefined {
  if (ActionResults.some(({ Category }) => Category === 'ConfirmationDenied'))
    return 'A step was not approved, so it was not taken.';
  if (!Error && ActionResults.every(({ Success }) => Success)) return ControllerReasoning || undefined;
  return ControllerReasoning ? `Did not go as planned: ${ControllerReasoning}` : 'A step did not go as planned.';
}
