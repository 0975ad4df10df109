import {
  answerOf,
  messageOf,
  reportOf,
  shorten,
  unlessAborted,
  type Confirm,
  type ConfirmationAnswer,
} from '@wheelhouse/base';
import type { RunReport } from '../adapters/base-adapter.ts';

/** For a browser that has no gate. */
export async function askCaller(
  confirm: Confirm | undefined,
  reason: string,
  signal: AbortSignal,
): Promise<ConfirmationAnswer> {
  if (!confirm) return { Approved: false, Detail: 'There was nobody to ask.' };
  return answerOf(await confirm(reason, signal), 'The caller');
}

/** The answer as an action's report. A failure to ask counts as a denial. */
export async function confirmation(
  reason: string,
  ask: () => Promise<ConfirmationAnswer>,
  signal: AbortSignal,
): Promise<RunReport> {
  const { Approved, Outdated, Detail } = await unlessAborted(signal, ask).catch(
    (error: unknown): ConfirmationAnswer => ({ Approved: false, Detail: `Asking failed: ${messageOf(error)}` }),
  );
  signal.throwIfAborted();
  if (Approved) return reportOf(true, 'Confirmation was approved. Go ahead.');
  if (Outdated) return reportOf(false, 'The page changed while a person was asked. Check it, and ask again.');
  const denial = reportOf(false, `Confirmation was denied. ${Detail} The question was: ${shorten(reason, 300)}`, {
    remarks: ['Do not take that step.'],
  });
  return { ...denial, category: 'ConfirmationDenied' };
}
