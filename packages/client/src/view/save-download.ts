import type { Download } from '@wheelhouse/base';
import { SessionClient } from '../http/session-client.ts';
import type { SessionConnection } from '../socket/session-connection.ts';

/** Long enough for any browser to have begun writing the file. */
const KEPT_MS = 60_000;

/** Saves one of the session's completed downloads on this person's own device. */
export async function saveDownload({ address }: SessionConnection, { DownloadID, FileName }: Download): Promise<void> {
  const href = URL.createObjectURL(await new SessionClient(address).call('getDownload', { DownloadID }));
  Object.assign(document.createElement('a'), { href, download: FileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
