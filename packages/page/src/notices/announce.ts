import type { PageNotice } from '@wheelhouse/base';
import { report } from '../dom/bridge.ts';

/** Long enough for a secret to be whole when the server masks it. */
export const MAX_RAW_LENGTH = 64_000;
/** A page can ask, or pretend to, in a loop. */
const MAX_NOTICES_A_SECOND = 20;

let second = { from: -Infinity, count: 0 };

/** `source` is the id of an element whose notices may be withdrawn. */
export function announce(notice: PageNotice, source?: number): void {
  if (performance.now() - second.from > 1000) second = { from: performance.now(), count: 0 };
  if (++second.count <= MAX_NOTICES_A_SECOND) report({ kind: 'notice', notice, source });
}
