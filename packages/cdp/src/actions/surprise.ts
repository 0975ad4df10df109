// Whether one step of a batch has left the page as the next one expects it.
import { pageOf, type Message, type Notice, type RemoteBrowserAction } from '@wheelhouse/base';
import type { PageDocument } from '../browser/frames.ts';
import type { ActionContext } from '../context/action-context.ts';

export interface Glance {
  document: PageDocument | undefined;
  address: string;
  modal?: number;
  warnings: string[];
}

export async function glance(ctx: ActionContext): Promise<Glance> {
  const { tab } = ctx;
  const answers = tab.dialog ? [] : await ctx.askAll((document) => document.call('glance')).catch(() => []);
  return {
    document: tab.frames.main,
    address: pageOf(tab.url),
    modal: answers.find(({ document }) => document === tab.frames.main)?.answer.modal,
    warnings: answers.flatMap(({ answer }) => answer.warnings),
  };
}

/** Actions that are taken in order to get somewhere else. */
const mayLeadOn = (action: RemoteBrowserAction): boolean =>
  action.Kind === 'fill' || action.Kind === 'type'
    ? Boolean(action.Submit)
    : !['hover', 'scroll', 'resize', 'drag'].includes(action.Kind);

/** Whether it can be aimed at a page that its author has not seen. Keys and points cannot. */
function needsNoView(action: RemoteBrowserAction): boolean {
  if (action.Kind === 'fill') return true;
  if (action.Kind === 'key' || action.Kind === 'drag') return false;
  if (action.Kind === 'type') return Boolean(action.Ref ?? action.Selector);
  return !('X' in action) || action.X === undefined;
}

/** What pages do all the time, or what the step was for. */
function isRoutine(notice: Notice, hasLoaded: boolean, next: RemoteBrowserAction): boolean {
  if (notice.kind === 'download') return notice.download.State !== 'failed';
  if (notice.kind === 'page') return notice.topic === 'copied' || (notice.topic === 'request' && notice.given);
  if (notice.kind === 'file-chooser') return next.Kind === 'upload';
  if (notice.kind === 'script-error' || notice.kind === 'request-failed') return hasLoaded;
  return (
    notice.kind === 'blocked' || notice.kind === 'omitted' || (notice.kind === 'tab' && notice.change === 'closed')
  );
}

export async function surpriseOf(
  ctx: ActionContext,
  step: { action: RemoteBrowserAction; next: RemoteBrowserAction; before: Glance; notices: Notice[] },
): Promise<Message | undefined> {
  const { action, next, before, notices } = step;
  const { tab } = ctx;
  // A step that was written for the page's own dialog is no yes to this.
  if (tab.dialog?.Kind === 'resubmit') return 'A dialog opened.';
  if (tab.dialog) return next.Kind === 'dialog' ? undefined : 'A dialog opened.';
  if (ctx.fault ?? (tab.crashed || tab.unreachable || tab.loads.pendingUrl)) return 'The page did not load.';
  const now = await glance(ctx);
  const hasLoaded = now.document !== before.document;
  // Waiting is the remedy for a page that is still busy. Many are never done loading, and the next step awaits its target.
  const allowsForBusy = next.Kind === 'wait' || (['navigate', 'wait'].includes(action.Kind) && needsNoView(next));
  const isRemarkable = ctx.hasWarned && !allowsForBusy;
  if (isRemarkable || !notices.every((notice) => isRoutine(notice, hasLoaded, next)))
    return 'Something else happened, as told below.';
  if (now.warnings.some((warning) => !before.warnings.includes(warning))) return 'The page shows a new warning.';
  const isNewView =
    hasLoaded || now.address !== before.address || (now.modal !== undefined && now.modal !== before.modal);
  return isNewView && !(mayLeadOn(action) && needsNoView(next)) ? 'Another page or a modal came up.' : undefined;
}
