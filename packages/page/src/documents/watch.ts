import { onSignal, report } from '../dom/bridge.ts';
import { SIGNAL } from '../protocol.ts';
import { holdNavigation, keepBlob, releaseBlob } from './blobs.ts';
import { printCopy } from './print-copy.ts';

const MAX_PRINT_LENGTH = 32 * 1024 ** 2;

function reportPrint(): void {
  if (document.contentType === 'application/pdf') return;
  const html = printCopy();
  report({ kind: 'print', title: document.title, html: html.length <= MAX_PRINT_LENGTH ? html : undefined });
}

/** Call once the bridge has been taken. */
export function watchDocuments(): void {
  onSignal(SIGNAL.print, reportPrint);
  onSignal(SIGNAL.blobMade, keepBlob);
  onSignal(SIGNAL.blobRevoked, releaseBlob);
  (window as { navigation?: Navigation }).navigation?.addEventListener('navigate', holdNavigation);
  // Chrome's own viewer masks nothing and runs the file's scripts, so it goes before it has started.
  if (document.contentType === 'application/pdf')
    document.addEventListener('DOMContentLoaded', () => (document.body = document.createElement('body')));
}
