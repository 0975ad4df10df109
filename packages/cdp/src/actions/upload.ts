import { basename } from 'node:path';
import { WheelhouseError, countOf, joined, quoteEcho, say, type ActionOf } from '@wheelhouse/base';
import type { NodeID, PageDocument } from '../browser/frames.ts';
import { TARGET_WAIT_MS, type ActionContext } from '../context/action-context.ts';
import { clickElement } from './pointer.ts';
import { locate, namesElement, type ElementTarget } from './targets.ts';

type Receiver = { document: PageDocument; input: NodeID; multiple: boolean };

export async function upload(ctx: ActionContext, action: ActionOf<'upload'>): Promise<void> {
  const files = await Promise.all(action.Files.map((file) => ctx.browser.uploads.pathOf(file)));
  const receiver = namesElement(action)
    ? await receiverAt(ctx, action)
    : (openChooser(ctx) ?? (await receiverAt(ctx, { Selector: 'input[type=file]' })));
  if (files.length > 1 && !receiver.multiple)
    throw new WheelhouseError('bad-input', `That field takes one file, and ${files.length} were given.`);
  ctx.signal.throwIfAborted();
  ctx.tab.chooser = undefined;
  const names = files.slice(0, 10).map((file) => quoteEcho(basename(file), 80));
  ctx.succeed(say`Gave the page ${countOf(files.length, 'file')}: ${joined(names, ', ')}.`);
  await ctx.ask(ctx.browser.uploads.give(receiver.document, receiver.input, files));
}

function openChooser({ tab: { chooser, frames } }: ActionContext): Receiver | undefined {
  const document = chooser && frames.documentOf(chooser.frameId);
  return document && { document, input: { backendNodeId: chooser.backendNodeId }, multiple: chooser.multiple };
}

/** A file input, seen or hidden, or else the chooser that a click on the target opens. */
async function receiverAt(ctx: ActionContext, target: ElementTarget): Promise<Receiver> {
  const { document, id } = await ctx.retry(() => locate(ctx, target, true));
  const input = await ctx.ask(document.call('fileInputOf', id));
  if (input?.disabled)
    throw new WheelhouseError('refused', 'That file input is disabled. The page may need something else first.');
  if (input) return { document, input: input.id, multiple: input.multiple };
  ctx.tab.chooser = undefined;
  await clickElement(ctx, target);
  await ctx.until(() => ctx.tab.chooser, TARGET_WAIT_MS);
  const chooser = openChooser(ctx);
  if (!chooser)
    throw new WheelhouseError(
      'refused',
      'That is not a file input, and clicking it opened no file chooser. Give the button that picks files.',
    );
  return chooser;
}
