import { roleMay, type Download } from '@wheelhouse/base';
import { saveDownload } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import { sizeOf } from '../parts/size-of.ts';
import type { SessionProps } from '../session/session-props.ts';

/** The files that this person may fetch, newest first. */
export function Downloads({ connection, attempt }: SessionProps) {
  const [downloads, setDownloads] = useState<Download[]>([]);
  useEffect(() => {
    if (!roleMay(connection.identity.Role, ['Participant']) || connection.status !== 'open') return undefined;
    // If this fails the connection has gone, and its return asks again.
    const list = () => void connection.call('listDownloads').then(setDownloads, () => undefined);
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
          return (
            <li key={DownloadID}>
              <div class="who">
                <span class="name">{FileName}</span>
                <small>{State === 'completed' ? sizeOf(Bytes) : State === 'failed' ? 'Failed' : 'Downloading…'}</small>
              </div>
              {State === 'completed' && (
                <button aria-label={`Save ${FileName}`} onClick={() => attempt(saveDownload(connection, download))}>
                  <Icon name="download" /> Save
                </button>
              )}
            </li>
          );
        })}
      </ol>
    </section>
  );
}
