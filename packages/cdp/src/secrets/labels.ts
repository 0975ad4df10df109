// Puts secret values in place of their labels, at the last moment.
import { WheelhouseError } from '@wheelhouse/base';
import type { Step } from '../context/action-context.ts';
import type { PageDocument } from '../browser/frames.ts';
import { destinationOf, parseWebAddress } from '../network/hosts.ts';

/** The text to enter in a document. If it holds a secret, the step's input is bound to that document. */
export function fillLabels(step: Step, document: PageDocument, text: string): string {
  const { context, masks } = step.browser;
  if (!context.Secrets.IsLabelled(text)) return text;
  const filled = context.Secrets.Fill(text, destinationOf(step.tab.frames.originOf(document.frameId)));
  step.secretFor = document;
  masks.prepareDocuments();
  return filled;
}

/** Call before each input event. Keys go wherever the focus is, and another site's frame can take it. */
export async function guardSecret(step: Step): Promise<void> {
  const document = step.secretFor;
  if (!document) return;
  if (step.tab.frames.documentOf(document.frameId) === document && (await step.ask(document.call('maskFocused'))))
    return;
  throw new WheelhouseError(
    'refused',
    'The focus left the field, so the rest of the secret was not typed. Use browser_Fill to try again.',
  );
}

export function fillLabelsInAddress(step: Step, written: string): string {
  const { Secrets } = step.browser.context;
  if (!Secrets.IsLabelled(written)) return written;
  const withEach = (standIn: string) => parseWebAddress(written.replace(/\{\{[^{}]*\}\}/g, standIn));
  const { origin } = withEach('a');
  if (origin !== withEach('b').origin) {
    throw new WheelhouseError('bad-input', 'A label may be in the path or query of an address, but not in its host.');
  }
  return Secrets.Fill(written, { ...destinationOf(origin), encode: encodeURIComponent });
}
