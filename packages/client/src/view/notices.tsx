import { ignore, type Download, type PageEvent, type SessionEvent } from '@wheelhouse/base';
import { useEffect } from 'preact/hooks';
import { saveDownload } from '../session/clients.ts';
import type { SessionConnection } from '../session/session-connection.ts';

const NOTICE_MS = 12_000;

/** The files that this person's turns brought. Each is on offer until they save or dismiss it, also after the turn. */
export class OwnDownloads {
  readonly offered = new Map<string, Download>();
  /** Those that are not to be offered: another's, or dealt with. */
  readonly #passed = new Set<string>();

  constructor(
    private readonly connection: SessionConnection,
    private readonly onChange: () => void,
    signal: AbortSignal,
  ) {
    let drives = connection.driving;
    const hear = (event: SessionEvent | PageEvent) => {
      // By the events and not the state, which is ahead of those that were missed while offline.
      if (event.Type === 'control') drives = event.Holder?.ParticipantID === connection.identity.ParticipantID;
      if (event.Type === 'download') this.#update(event.Download, drives);
    };
    const subscriptions = [connection.on('event', hear), connection.on('private-event', hear)];
    signal.addEventListener('abort', () => subscriptions.forEach((unsubscribe) => unsubscribe()));
  }

  /** Catches up after an outage, or with `earlier` after a reload. A participant's list holds only their own. */
  refresh(earlier: boolean): void {
    const { connection } = this;
    const takesAll = earlier && connection.identity.Role === 'Participant';
    if (!takesAll && this.offered.size === 0) return;
    connection.call('listDownloads').then((all) => all.forEach((download) => this.#update(download, takesAll)), ignore);
  }

  dismiss({ DownloadID }: Download): void {
    this.offered.delete(DownloadID);
    this.#passed.add(DownloadID);
    this.onChange();
  }

  async save(download: Download): Promise<void> {
    await saveDownload(this.connection, download);
    this.dismiss(download);
  }

  #update(download: Download, isOwn: boolean): void {
    const { DownloadID } = download;
    if (this.#passed.has(DownloadID) || !(isOwn || this.offered.has(DownloadID)))
      return void this.#passed.add(DownloadID);
    this.offered.set(DownloadID, download);
    this.onChange();
  }
}

export function DownloadNotices({
  downloads,
  attempt,
}: {
  downloads: OwnDownloads;
  attempt: (work: Promise<unknown>) => void;
}) {
  return [...downloads.offered.values()].reverse().map((download) => {
    const { DownloadID, FileName, State } = download;
    const words = {
      completed: FileName,
      failed: `${FileName} could not be downloaded.`,
      'in-progress': `Downloading ${FileName}…`,
    };
    return (
      <div key={DownloadID} class="notice" part="notice" role="status">
        <span id={DownloadID}>{words[State]}</span>
        {State === 'completed' && (
          <button class="primary" aria-describedby={DownloadID} onClick={() => attempt(downloads.save(download))}>
            Save
          </button>
        )}
        {State !== 'in-progress' && (
          <button aria-describedby={DownloadID} onClick={() => downloads.dismiss(download)}>
            Dismiss
          </button>
        )}
      </div>
    );
  });
}

/** A passing message. */
export function Notice({ notice, onClose }: { notice: { text: string }; onClose: () => void }) {
  useEffect(() => {
    const timer = setTimeout(onClose, NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div class="notice" part="notice" role="alert">
      <span>{notice.text}</span>
      <button onClick={onClose}>Dismiss</button>
    </div>
  );
}
