import { ActionError, ignore, joined, say, type ActionOf, type ActionTarget, type Message } from '@wheelhouse/base';
import { afterPart, type ActionContext } from '../context/action-context.ts';
import { chordOf } from '../input/keys.ts';
import type { Located } from '../perception/refs.ts';
import { fill } from './fill.ts';
import { press } from './keyboard.ts';
import { clickElement } from './pointer.ts';

/** A form is sent only if every field holds its value. */
export async function fillAndSubmit(ctx: ActionContext, action: ActionOf<'fill'>): Promise<void> {
  const { Submit } = action;
  if (!Submit) return fill(ctx, action).then(ignore);
  const unsent = 'Nothing was pressed to submit.';
  const page = ctx.document;
  const field = await fill(ctx, action).catch((error: unknown) => {
    ctx.fail(say`${ctx.outcome.message} ${unsent}`);
    throw error instanceof ActionError
      ? new ActionError(error.Code, say`${error.outcome} ${unsent}`, error.remarks)
      : error;
  });
  const { success, message: filled } = ctx.outcome;
  ctx.fail(say`${filled} ${unsent}`);
  if (!success || !field) return;
  // Some forms send themselves, and the next page may have a button of the same name.
  if (page.gone || page !== ctx.tab.frames.main) return void ctx.remarks.push('The page moved on by itself first.');
  ctx.unsettle();
  await submit(ctx, Submit, field, filled).catch((error: unknown) => {
    throw afterPart(ctx.outcome.success ? ctx.outcome.message : say`${filled} ${unsent}`, error);
  });
}

async function submit(
  ctx: ActionContext,
  control: true | ActionTarget,
  { document, id }: Located,
  filled: Message,
): Promise<void> {
  const click = (target: ActionTarget | Located) =>
    clickElement(ctx, target, {}, (label) => ctx.succeed(say`${filled} Clicked ${label}.`));
  if (control !== true) return click(control);

  const how = await ctx.ask(document.call('submitterOf', id));
  const [button, another] = how === 'Enter' ? [] : (how ?? []);
  if (button && !another) return click({ document, id: button.id });
  if (how === 'Enter' && (await ctx.ask(document.call('focusField', id, 'end')))) {
    ctx.succeed(say`${filled} Pressed Enter.`);
    return press(ctx, chordOf('Enter'));
  }
  const choices = Array.isArray(how) ? how.map((one) => ctx.browser.refs.mention(document, one)) : [];
  throw new ActionError(
    'refused',
    choices.length > 0
      ? say`Click the button that you mean: ${joined(choices, ', ')}.`
      : 'No button was found that sends the form. Click it yourself.',
  );
}
