import type { Reported } from '../../protocol.ts';

/** Text and rows have no accessible name, so a ref to one stands for the text that it had. */
export const fingerprintOf = (element: Element | undefined): string => element?.textContent.slice(0, 500) ?? '';

export function isAsReported(element: Element, name: string, reported: Reported): boolean {
  if ('fingerprint' in reported) return fingerprintOf(element) === reported.fingerprint;
  // A long name is reported cut short.
  return (
    name === reported.name ||
    (reported.name.length > 50 && reported.name.endsWith('…') && name.startsWith(reported.name.slice(0, -1)))
  );
}
