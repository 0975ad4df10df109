import type { Download, PageDialog } from '../browser/shapes.ts';
import { hint, quote, say, shortUrl, toolFor, type Message } from './message.ts';

/** Something that the browser did beside the page's content. */
export type Notice =
  | { kind: 'http-error'; status: number }
  | { kind: 'request-failed'; method: string; url: string; cause: number | Message }
  | { kind: 'script-error'; message: string }
  | { kind: 'blocked'; host: string; reason: Message }
  /** Without `failed`, a credential was withheld. */
  | { kind: 'auth'; failed?: boolean; reason: string }
  | { kind: 'tab'; change: 'opened' | 'closed'; tab: number }
  | { kind: 'download'; download: Download; path?: string }
  | { kind: 'file-chooser'; multiple: boolean }
  | { kind: 'limit'; reason: string }
  /** More of the kind before it. */
  | { kind: 'omitted'; count: number };

export function describeNotice(notice: Notice): Message {
  switch (notice.kind) {
    case 'http-error':
      return `The site answered with an error: HTTP ${notice.status}.`;
    case 'request-failed': {
      const { method, url, cause } = notice;
      return say`${method} ${shortUrl(url)} failed${typeof cause === 'number' ? ` with HTTP ${cause}.` : say`. ${cause}`}`;
    }
    case 'script-error':
      return `The page's script threw ${quote(notice.message, 200)}.`;
    case 'blocked':
      return say`A request to ${notice.host} was blocked. ${notice.reason}`;
    case 'auth':
      return `${notice.failed ? 'Authentication failed. ' : ''}${notice.reason}`;
    case 'tab':
      return notice.change === 'opened'
        ? `The page opened tab ${notice.tab}, which became the active one.`
        : `Tab ${notice.tab} closed.`;
    case 'download':
      return describeDownload(notice.download, notice.path);
    case 'file-chooser':
      return say`A file chooser is open, for ${notice.multiple ? 'one or more files' : 'one file'}. ${hint`Answer it with ${toolFor('upload')}.`}`;
    case 'limit':
      return notice.reason;
    case 'omitted':
      return `There were ${notice.count} more like that.`;
  }
}

function describeDownload({ DownloadID, FileName, State, Bytes }: Download, path: string | undefined): string {
  const file = `${quote(FileName, 120)} (${DownloadID})`;
  if (State === 'in-progress') return `The download of ${file} is under way. A later reply will say when it ends.`;
  return State === 'failed'
    ? `The download of ${file} failed.`
    : `Downloaded ${file}, ${Bytes} bytes${path ? `, to ${path}` : ''}.`;
}

export function describeDialog({ Kind, Message: text, DefaultText }: PageDialog): Message {
  if (Kind === 'beforeunload')
    return say`The page asks whether to leave it, since changes may be lost. ${hint`Answer with ${toolFor('dialog')}: accept leaves.`}`;
  const suggestion = DefaultText ? ` It suggests ${quote(DefaultText, 200)}.` : '';
  return say`${Kind === 'alert' ? 'An' : 'A'} ${Kind} dialog is open: ${quote(text, 600)}.${suggestion} ${hint`Answer it with ${toolFor('dialog')}.`}`;
}
