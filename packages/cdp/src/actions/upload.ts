import { basename } from 'node:path';
import { WheelhouseError, type ActionOf } from '@wheelhouse/base';
import { countOf, quote } from '../perception/wording.ts';
import { clickElement } from './pointer.ts';
import { TARGET_WAIT_MS, type Step } from '../context/action-context.ts';
import { locate, namesElement, tryToAcquire, type ElementTarget } from './targets.ts';

interface Receiver {
  multiple: boolean;
  give(files: string[]): Promise<unknown>;
}

export async function upload(step: Step, action: ActionOf<'upload'>): Promise<void> {
  const files = await Promise.all(action.Files.map((file) => step.browser.uploads.pathOf(file)));
  const receiver = namesElement(action)
    ? await receiverAt(step, action)
    : (openChooser(step) ?? (await receiverAt(step, { Selector: 'input[type=file]' })));
  if (files.length > 1 && !receiver.multiple)
    throw new WheelhouseError('bad-input', `That field takes one file, and ${files.length} were given.`);
  step.turn.Signal.throwIfAborted();
  step.tab.chooser = undefined;
  step.succeed(
    `Gave the page ${countOf(files.length, 'file')}: ${files
      .slice(0, 10)
      .map((file) => quote(basename(file), 80))
      .join(', ')}.`,
  );
  await step.ask(receiver.give(files));
}

function openChooser({ browser, tab: { chooser, frames } }: Step): Receiver | undefined {
  const document = chooser && frames.documentOf(chooser.frameId);
  if (!document) return undefined;
  const { multiple, backendNodeId } = chooser;
  return { multiple, give: (files) => browser.uploads.give(document, { backendNodeId }, files) };
}

/** A file input, seen or hidden, or else the chooser that a click on the target opens. */
async function receiverAt(step: Step, target: ElementTarget): Promise<Receiver> {
  const { document, id } = await step.retry(() => locate(step, target, true));
  const input = await step.ask(document.call('fileInputOf', id));
  if (input?.disabled)
    throw new WheelhouseError('refused', 'That file input is disabled. The page may need something else first.');
  if (input) {
    const give = (files: string[]) =>
      document.withHandle(input.id, (objectId) => step.browser.uploads.give(document, { objectId }, files));
    return { multiple: input.multiple, give };
  }
  step.tab.chooser = undefined;
  await clickElement(step, (isLast) => tryToAcquire(step, target, 'click', isLast));
  await step.until(() => step.tab.chooser, TARGET_WAIT_MS);
  const chooser = openChooser(step);
  if (!chooser)
    throw new WheelhouseError(
      'refused',
      'That is not a file input, and clicking it opened no file chooser. Give the button that picks files.',
    );
  return chooser;
}
