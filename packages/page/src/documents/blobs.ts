// The files behind the page's `blob:` addresses. A page revokes an address as soon as it has used it, and its policy
// may forbid fetching one.
import { report } from '../dom/bridge.ts';

/** How long after its address was revoked the server can still have a file. */
const GRACE_MS = 5000;

const blobs = new Map<string, Blob>();

export const blobAt = (url: string): Blob | undefined => blobs.get(url);

const isPdf = (url: string) => blobs.get(url.replace(/#.*/s, ''))?.type === 'application/pdf';

export function keepBlob(event: Event): void {
  const { url, blob } = ((event as CustomEvent).detail ?? {}) as { url?: unknown; blob?: unknown };
  if (typeof url === 'string' && blob instanceof Blob) blobs.set(url, blob);
}

export function releaseBlob(event: Event): void {
  const url = String((event as CustomEvent).detail);
  // The navigation to it may be held back.
  if (isPdf(url)) event.preventDefault();
  if (!blobs.has(url)) return;
  setTimeout(() => {
    blobs.delete(url);
    URL.revokeObjectURL(url);
  }, GRACE_MS);
}

let held: { url: string; replaces: boolean } | undefined;

/** A file goes with the document that made it, so that is not left for its own PDF until the server has read it. */
export function holdNavigation(event: NavigateEvent): void {
  const { url } = event.destination;
  if (!isPdf(url) || event.downloadRequest !== null || !event.cancelable || held?.url === url) return;
  event.preventDefault();
  held = { url, replaces: event.navigationType === 'replace' };
  report({ kind: 'leaving-for-blob', url });
}

export function resumeNavigation(): void {
  if (held) location[held.replaces ? 'replace' : 'assign'](held.url);
}
