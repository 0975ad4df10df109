import { ActionError, hint, say, toolFor } from '@wheelhouse/base';
import type { PageDocument } from '../browser/frames.ts';
import type { ActionContext } from '../context/action-context.ts';
import { destinationOf } from '../network/hosts.ts';

/** The text to enter in a document. If it holds a secret, the step's input is bound to that document. */
export function fillLabels(ctx: ActionContext, document: PageDocument, text: string): string {
  const { context } = ctx.browser;
  if (!context.Secrets.IsLabelled(text)) return text;
  const filled = context.Secrets.Fill(text, destinationOf(ctx.tab.frames.originOf(document.frameId)));
  ctx.secretFor = document;

  return filled;
}

/** Call before each input event. Keys go wherever the focus is, and another site's frame can take it. */
export async function guardSecret(ctx: ActionContext): Promise<void> {
  const document = ctx.secretFor;
  if (!document) return;
  if (ctx.tab.frames.documentOf(document.frameId) === document && (await ctx.ask(document.call('maskFocused')))) return;
  throw new ActionError(
    'refused',
    say`The focus left the field, so the rest of the secret was not typed. ${hint`Use ${toolFor('fill')} to try again.`}`,
  );
}
