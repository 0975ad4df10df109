import { ignore, type Message } from '@wheelhouse/base';
import type { Point } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import type { PageDocument } from '../browser/frames.ts';
import type { ActionContext } from '../context/action-context.ts';
import type { Located } from '../perception/refs.ts';
import { acquire } from './targets.ts';

/** For what a page shows once a drag has entered it. */
const OVERLAY_TIMEOUT_MS = 600;
/** The page is shown the files instead. An editor accepts no drag that holds nothing at all. */
const EMPTY_TEXT: Protocol.Input.DragData = { items: [{ mimeType: 'text/plain', data: '' }], dragOperationsMask: 19 };

type DragStep = Protocol.Input.DispatchDragEventRequest['type'];

interface Drop {
  document: PageDocument;
  /** Where the drag enters. Default: the middle of the view. */
  over?: Located;
  /** Finds a zone that shows only during a drag. */
  revealed?: () => Promise<Located | undefined>;
  done: Message;
}

/** Drags files in from outside the browser and drops them. Says whether the page took them. */
export async function drop(ctx: ActionContext, files: string[], { document, over, revealed, done }: Drop) {
  const { outcome, tab } = ctx;
  const { Width, Height } = ctx.tabs.viewport;
  const pointOf = async (zone: Located): Promise<Point> => {
    const { point, scrolled } = await acquire(ctx, zone, { purpose: 'hover' });
    // The browser routes the pointer to another process by what it last painted.
    if (scrolled || document.session !== tab.session) await ctx.ask(ctx.document.call('painted'));
    return point;
  };
  let point = over ? await pointOf(over) : { x: Width / 2, y: Height / 2 };
  const send = (type: DragStep, data = EMPTY_TEXT) =>
    tab.session.send('Input.dispatchDragEvent', { type, ...point, data });
  const step = (type: DragStep) => {
    ctx.signal.throwIfAborted();
    return ctx.ask(send(type));
  };
  let isHeld = false;
  try {
    await ctx.ask(ctx.browser.uploads.give(document, await ctx.ask(document.call('addCarrier')), files));
    await ctx.ask(document.call('beginDrag'));
    isHeld = true;
    await step('dragEnter');
    await step('dragOver');
    await ctx.ask(document.call('settle', OVERLAY_TIMEOUT_MS));
    const zone = await revealed?.();
    if (zone) point = await pointOf(zone);
    // A zone accepts a drag only on the move after the one that enters it.
    await step('dragOver');
    await step('dragOver');
    ctx.succeed(done);
    isHeld = ctx.signal.aborted;
    await step('drop');
    const isTaken = await ctx.ask(document.call('wasDropTaken'));
    // Uploaders often draw on a loop of their own, which settling does not follow.
    if (isTaken) await ctx.ask(document.call('painted'));
    else ctx.outcome = outcome;
    return isTaken;
  } finally {
    // With no operation allowed, the page sees the drag leave, and takes its overlay down. `dragCancel` tells it nothing.
    if (isHeld) send('drop', { items: [], dragOperationsMask: 0 }).catch(ignore);
    document.call('endDrag').catch(ignore);
  }
}
