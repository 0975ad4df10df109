import type { Download, Recording } from '@wheelhouse/base';
import { SessionClient } from '../http/session-client.ts';
import type { SessionConnection } from '../socket/session-connection.ts';

/** Long enough for any browser to have begun writing the file. */
const KEPT_MS = 60_000;

function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** Saves one of the session's completed downloads on this person's own device. */
export async function saveDownload({ address }: SessionConnection, { DownloadID, FileName }: Download): Promise<void> {
  save(await new SessionClient(address).call('getDownload', { DownloadID }), FileName);
}

/** Saves one of the session's finished recordings on this person's own device. */
export async function saveRecording({ address }: SessionConnection, { RecordingID }: Recording): Promise<void> {
  save(await new SessionClient(address).call('getRecording', { RecordingID }), `wheelhouse-${RecordingID}`);
}
