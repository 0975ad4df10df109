import { TIMED_OUT, hint, ignore, say, toolFor, type RemoteBrowserAction } from '@wheelhouse/base';
import type { ActionContext } from '../context/action-context.ts';

const OPEN_TIMEOUT_MS = 8000;
const READ_TIMEOUT_MS = 20_000;
const OVERDUE_TIMEOUT_MS = 500;

const STILL_READING = say`The PDF is still being read, so pages may be missing. ${hint`Use ${toolFor('wait')}.`}`;

/** Whether an action looks for something that may be on any page of a PDF. */
export function readsWholePage(action: RemoteBrowserAction): boolean {
  if (action.Kind === 'inspect') return Boolean(action.Find ?? action.Cursor);
  return action.Kind === 'getPageText' || (action.Kind !== 'type' && 'Text' in action && Boolean(action.Text));
}

/** Waits for printouts, and until the tab's PDFs show the pages in view. With `whole`, until every page can be read. */
export async function awaitDocuments(ctx: ActionContext, whole = false): Promise<void> {
  const { documents } = ctx.browser;
  if (documents.work.isIdle && documents.viewersIn(ctx.tab).length === 0) return;
  ctx.previews.clear();
  await ctx.until(() => documents.work.isIdle || ctx.tab.dialog, OPEN_TIMEOUT_MS);
  const { tab } = ctx;
  const viewers = documents.viewersIn(tab);
  const ready = Promise.all(viewers.map((viewer) => viewer.ready(whole).catch(ignore)));
  const isCutOff = () => tab.dialog ?? tab.loads.pendingUrl;
  const ms = viewers.some(({ overdue }) => overdue) ? OVERDUE_TIMEOUT_MS : whole ? READ_TIMEOUT_MS : OPEN_TIMEOUT_MS;
  if ((await ctx.race(ready, isCutOff, ms)) !== TIMED_OUT || isCutOff()) return;
  for (const viewer of viewers) viewer.overdue = true;
  if (!ctx.remarks.includes(STILL_READING)) ctx.warn(STILL_READING);
}
