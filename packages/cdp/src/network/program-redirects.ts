import { isProgramAddress } from '@wheelhouse/page';
import type { Target } from '../browser/connection.ts';
import type { Tabs } from '../browser/tabs.ts';
import type { Paused } from './site-auth.ts';

/**
 * Ends a document's response that redirects to another program, and returns undefined for any other. Chrome would ask
 * whether to open the program, in a dialog that nothing can close and that takes all of the tab's input.
 */
export function stopProgramRedirect(tabs: Tabs, target: Target, paused: Paused): Promise<unknown> | undefined {
  const { requestId, frameId, responseStatusCode = 0, responseHeaders = [] } = paused;
  const url = responseHeaders.find(({ name }) => name.toLowerCase() === 'location')?.value.trim() ?? '';
  if (responseStatusCode < 300 || responseStatusCode > 399 || !isProgramAddress(url)) return undefined;
  tabs.tabOf(frameId)?.loads.leaveForProgram(frameId, url);
  return target.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
}
