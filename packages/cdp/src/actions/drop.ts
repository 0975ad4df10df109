import type { Message } from '@wheelhouse/base';
import type { Point } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { ActionContext } from '../context/action-context.ts';
import { dragFiles } from '../files/drag.ts';
import type { Located } from '../perception/refs.ts';
import { acquire } from './targets.ts';

/** For what a page shows once a drag has entered it. */
const OVERLAY_TIMEOUT_MS = 600;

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
  const isTaken = await dragFiles(ctx.browser.uploads, files, {
    tab,
    document,
    signal: ctx.signal,
    ask: (work) => ctx.ask(work),
    point: over ? await pointOf(over) : { x: Width / 2, y: Height / 2 },
    async entered() {
      await ctx.ask(document.call('settle', OVERLAY_TIMEOUT_MS));
      const zone = await revealed?.();
      return zone && pointOf(zone);
    },
    dropping: () => ctx.succeed(done),
  });
  // Uploaders often draw on a loop of their own, which settling does not follow.
  if (isTaken) await ctx.ask(document.call('painted'));
  else ctx.outcome = outcome;
  return isTaken;
}
