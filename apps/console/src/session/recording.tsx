import type { Recording } from '@wheelhouse/base';
import { saveRecording } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import { sizeOf } from '../parts/size-of.ts';
import type { SessionProps } from './session-props.ts';

/** A facilitator's switch, and the finished videos. Everyone else sees the mark in the header. */
export function Recordings({ connection, attempt }: SessionProps) {
  const [recordings, setRecordings] = useState<Recording[]>([]);
  const isOn = connection.state.Recording;
  useEffect(() => {
    // If this fails, the server keeps none or the connection has gone, and its return asks again.
    if (connection.status === 'open') connection.call('listRecordings').then(setRecordings, () => undefined);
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
            const name = `From ${new Date(recording.StartedAt).toLocaleTimeString()}`;
            return (
              <li key={recording.RecordingID}>
                <div class="who">
                  <span class="name">{name}</span>
                  <small>{sizeOf(recording.Bytes)}</small>
                </div>
                <button aria-label={`Save: ${name}`} onClick={() => attempt(saveRecording(connection, recording))}>
                  <Icon name="download" /> Save
                </button>
              </li>
            );
          })}
        </ol>
      )}
    </section>
  );
}
