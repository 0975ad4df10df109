import type { OperationInput, OperationName, OperationOutput } from '@wheelhouse/base';
import type { Ways } from './ways.ts';

type Caller = { call(name: never, input: never): Promise<unknown> };

/**
 * Calls the operations once each, as the admin. One that is refused throws. Those of goals and of video signalling are
 * timed by their own suites.
 */
export async function tourOperations(
  { admin, session, socket, tools }: Ways,
  way: 'HTTP' | 'WebSocket',
  downloadUrl: string,
  time: <T>(name: string, work: () => Promise<T>) => Promise<T>,
): Promise<void> {
  const on =
    (caller: Caller) =>
    <Name extends OperationName>(name: Name, input?: OperationInput<Name>, row: string = name) =>
      time(row, () => caller.call(name as never, input as never)) as Promise<OperationOutput<Name>>;
  const call = on(way === 'HTTP' ? session : socket);

  for (const name of ['getSession', 'getLinks', 'getAdminLinks', 'listTools', 'getAudit'] as const) await call(name);
  await call('revokeLink', { Role: 'Viewer' });
  await call('updateContext', { Context: { code: 'one-time-code' }, ContextDomains: ['example.com'] });
  const { ParticipantID } = await call('addParticipant', { Name: 'Guest', Role: 'Participant' });
  await call('removeParticipant', { ParticipantID });
  await call('requestControl');
  await call('declineControl', {});
  await call('requestControl');
  await call('grantControl', { To: 'Human' });
  await call('sendInput', { Kind: 'pointer-move', X: 10, Y: 10 });
  await call('yieldControl');
  await call('takeControl');
  for (const Private of [true, false]) await call('setPrivate', { Private });
  await call('yieldControl');
  await call('setRecording', { On: true }, 'setRecording, on');
  await tools.Library('browser_Wait', { ms: 500 });
  await call('setRecording', { On: false }, 'setRecording, off');
  const [recording] = await call('listRecordings');
  await tools.Library('browser_OpenUrl', { url: downloadUrl });
  const [download] = await call('listDownloads');
  if (way === 'WebSocket') return;

  // Over a WebSocket it would change who is calling.
  await call('join', { Name: 'Guest' });
  await call('getRecording', { RecordingID: recording?.RecordingID ?? '' });
  await call('getDownload', { DownloadID: download?.DownloadID ?? '' });
  const { SessionID } = await on(admin)('createSession', { Profile: 'bench' }, 'createSession, cold');
  for (const name of ['listSessions', 'listProviders', 'listProfiles'] as const) await on(admin)(name);
  await on(admin.session(SessionID))('endSession');
  await on(admin)('deleteProfile', { Name: 'bench' });
}
