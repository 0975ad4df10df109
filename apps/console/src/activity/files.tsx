import { ignore, roleMay, type Download, type Recording } from '@wheelhouse/base';
import { saveDownload, saveRecording } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import type { SessionProps } from '../parts/session.ts';

function FileRow({
  name,
  detail,
  label,
  onSave,
}: {
  name: string;
  detail: string;
  label: string;
  onSave?: () => void;
}) {
  return (
    <li>
      <div class="who">
        <span class="name">{name}</span>
        <small>{detail}</small>
      </div>
      {onSave && (
        <button aria-label={label} onClick={onSave}>
          <Icon name="download" /> Save
        </button>
      )}
    </li>
  );
}

/** The files that this person may fetch, newest first. */
export function Downloads({ connection, attempt }: SessionProps) {
  const [downloads, setDownloads] = useState<Download[]>([]);
  useEffect(() => {
    if (!roleMay(connection.identity.Role, ['Participant']) || connection.status !== 'open') return undefined;
    // This fails only if the connection has dropped, and it runs again on reconnection.
    const list = () => void connection.call('listDownloads').then(setDownloads, ignore);
    const follow = ({ Type }: { Type: string }) => Type === 'download' && list();
    const subscriptions = [connection.on('event', follow), connection.on('private-event', follow)];
    list();
    return () => subscriptions.forEach((unsubscribe) => unsubscribe());
  }, [connection, connection.status]);
  if (downloads.length === 0) return null;
  return (
    <section class="panel downloads">
      <h2>Downloads</h2>
      <ol>
        {downloads.toReversed().map((download) => {
          const { DownloadID, FileName, State, Bytes } = download;
          const detail = State === 'completed' ? sizeOf(Bytes) : State === 'failed' ? 'Failed' : 'Downloading…';
          const save = State === 'completed' ? () => attempt(saveDownload(connection, download)) : undefined;
          return <FileRow key={DownloadID} name={FileName} detail={detail} label={`Save ${FileName}`} onSave={save} />;
        })}
      </ol>
    </section>
  );
}

/** A facilitator's switch, and the finished videos. Everyone else sees the mark in the header. */
export function Recordings({ connection, attempt }: SessionProps) {
  const [recordings, setRecordings] = useState<Recording[]>([]);
  const isOn = connection.state.Recording;
  useEffect(() => {
    // This fails if the server keeps no recordings, or if the connection has dropped. It runs again on reconnection.
    if (connection.status === 'open') connection.call('listRecordings').then(setRecordings, ignore);
  }, [connection, connection.status, isOn]);
  return (
    <section class="panel downloads recordings">
      <h2>
        Recordings
        <button onClick={() => attempt(connection.call('setRecording', { On: !isOn }))}>
          <Icon name="record" /> {isOn ? 'Stop recording' : 'Record'}
        </button>
      </h2>
      {recordings.length > 0 && (
        <ol>
          {recordings.toReversed().map((recording) => {
            const { RecordingID, StartedAt, Bytes } = recording;
            const name = `From ${new Date(StartedAt).toLocaleTimeString()}`;
            const save = () => attempt(saveRecording(connection, recording));
            return (
              <FileRow key={RecordingID} name={name} detail={sizeOf(Bytes)} label={`Save: ${name}`} onSave={save} />
            );
          })}
        </ol>
      )}
    </section>
  );
}

const UNITS = ['byte', 'kilobyte', 'megabyte', 'gigabyte'];

function sizeOf(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), UNITS.length - 1);
  const unitDisplay = power === 0 ? 'long' : 'short';
  const format = { style: 'unit', unit: UNITS[power], unitDisplay, maximumSignificantDigits: 3 } as const;
  return (bytes / 1000 ** power).toLocaleString(undefined, format);
}
