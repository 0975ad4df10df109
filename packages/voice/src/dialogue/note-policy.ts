import type { ContextNote } from '@wheelhouse/base';

export const STOPPED_FOR_SPEECH =
  'It stopped only because someone spoke. Resume it, unless they asked you to stop or to do something else.';

/** Whether the agent should speak or act on a note now, or only know of it. */
export function callsForResponse({ topic, event }: ContextNote, goalIsUnderWay: boolean): boolean {
  // A goal goes on by itself once it has its answer, or the wheel.
  if (event?.Type === 'confirmation') return !event.Answer || !event.Confirmation.GoalID;
  if (event?.Type === 'control') return !goalIsUnderWay && (!!event.Note || event.Change === 'help-dismissed');
  return topic === 'goal' || topic === 'ended';
}
