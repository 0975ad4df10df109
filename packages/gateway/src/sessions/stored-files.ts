import { existsSync, openAsBlob } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { WheelhouseError, ignore, type Person, type Recording } from '@wheelhouse/base';
import { recordScreen, screenOf, type ScreenShare, type VideoOptions } from '@wheelhouse/media';
import {
  partsOf,
  type RemoteBrowserEngine,
  type RemoteBrowserSessionHandle,
  type StoredDownload,
} from '@wheelhouse/server';
import PQueue from 'p-queue';

export const DOWNLOADS_KEPT_MS = 60 * 60 * 1000;

/** The downloads of ended sessions, which the admin can still fetch for a while. */
export class KeptDownloads {
  readonly #kept = new Map<string, { downloads: StoredDownload[]; expiry: NodeJS.Timeout }>();

  constructor(
    private readonly folder: string | undefined,
    private readonly onError: (error: unknown) => void,
  ) {}

  of(sessionID: string): StoredDownload[] | undefined {
    return this.#kept.get(sessionID)?.downloads;
  }

  keep(sessionID: string, downloads: StoredDownload[]): void {
    if (this.folder === undefined) return;
    const expiry = setTimeout(() => void this.#discard(sessionID), DOWNLOADS_KEPT_MS).unref();
    this.#kept.set(sessionID, { downloads, expiry });
  }

  /** Deletes folders so old that no server, this or another on the same disk, can still have their session. */
  async discardAbandoned(sessionLifetimeMs: number): Promise<void> {
    if (!this.folder || !existsSync(this.folder)) return;
    for (const sessionID of await readdir(this.folder)) {
      const changed = await stat(join(this.folder, sessionID)).catch(ignore);
      const isAbandoned = changed && Date.now() - changed.mtimeMs > sessionLifetimeMs + DOWNLOADS_KEPT_MS;
      if (isAbandoned && /^[a-f\d-]{36}$/.test(sessionID)) await this.#discard(sessionID);
    }
  }

  /** Nothing could fetch them after a restart, so they go now. */
  async close(): Promise<void> {
    await Promise.all([...this.#kept.keys()].map((sessionID) => this.#discard(sessionID)));
  }

  async #discard(sessionID: string): Promise<void> {
    clearTimeout(this.#kept.get(sessionID)?.expiry);
    this.#kept.delete(sessionID);
    if (this.folder) await rm(join(this.folder, sessionID), { recursive: true, force: true }).catch(this.onError);
  }
}

const MAX_RECORDINGS = 100;
const MAX_RECORDED_BYTES = 2 * 1024 ** 3;

/** A file is named for when it began, so the folder is the whole index, and any node on the same disk can read it. */
const FILE_NAME = /^(\d{13})\.(webm|mkv)$/;

interface Recorder {
  steps: PQueue;
  running?: { id: string; share: ScreenShare; stoppedBy?: Person };
}

/** The videos that facilitators make of their sessions. They outlive the session and the server. */
export class Recordings {
  readonly #recorders = new Map<string, Recorder>();

  constructor(
    private readonly engine: RemoteBrowserEngine,
    private readonly folder: string | undefined,
    private readonly video: VideoOptions | undefined,
  ) {}

  /** Starts or stops the recording. Does nothing if it is already in that state. */
  set(handle: RemoteBrowserSessionHandle, on: boolean, by: Person): Promise<void> {
    const recorder = this.#recorders.get(handle.SessionID) ?? { steps: new PQueue({ concurrency: 1 }) };
    this.#recorders.set(handle.SessionID, recorder);
    return recorder.steps
      .add(async () => {
        const { running } = recorder;
        if (on && !running) await this.#start(handle, recorder, by);
        if (!on && running) {
          running.stoppedBy = by;
          await running.share.close();
        }
      })
      .finally(() => this.#forgetIfIdle(handle.SessionID));
  }

  /** The finished ones, oldest first. */
  async list(sessionID: string): Promise<Recording[]> {
    const recorder = this.#recorders.get(sessionID);
    // A file is finished a moment after its session has ended.
    if (!this.engine.GetSession(sessionID)) await recorder?.running?.share.closed;
    const runningID = this.engine.GetSession(sessionID) && recorder?.running?.id;
    const folder = this.#folderOf(sessionID);
    const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return [];
      throw error;
    });
    const finished = names.filter((name) => FILE_NAME.test(name) && name !== runningID).sort();
    return Promise.all(
      finished.map(async (RecordingID) => ({
        RecordingID,
        StartedAt: Number.parseInt(RecordingID),
        Bytes: (await stat(join(folder, RecordingID))).size,
      })),
    );
  }

  async open(sessionID: string, recordingID: string): Promise<File> {
    if (!(await this.list(sessionID)).some(({ RecordingID }) => RecordingID === recordingID)) {
      throw new WheelhouseError(
        'not-found',
        `There is no finished recording "${recordingID}". Stop a running one first, and list them for their ids.`,
      );
    }
    return new File([await openAsBlob(join(this.#folderOf(sessionID), recordingID))], recordingID);
  }

  async close(): Promise<void> {
    const finish = (recorder: Recorder) => recorder.steps.add(async () => recorder.running?.share.close());
    await Promise.all(Array.from(this.#recorders.values(), finish));
  }

  async #start(handle: RemoteBrowserSessionHandle, recorder: Recorder, by: Person): Promise<void> {
    const { SessionID } = handle;
    if (!this.video) {
      throw new WheelhouseError('unsupported', 'This server has no video encoder. Run "wheelhouse doctor" on it.');
    }
    const earlier = await this.list(SessionID);
    const maxBytes = earlier.reduce((left, { Bytes }) => left - Bytes, MAX_RECORDED_BYTES);
    if (maxBytes <= 0 || earlier.length >= MAX_RECORDINGS) {
      throw new WheelhouseError(
        'too-many',
        `A session may have ${MAX_RECORDINGS} recordings, of ${MAX_RECORDED_BYTES / 1024 ** 3} GB in all. Start another session.`,
      );
    }
    const id = `${Date.now()}.${this.video.codec === 'H264' ? 'mkv' : 'webm'}`;
    const file = join(this.#folderOf(SessionID), id);
    const share = await recordScreen(screenOf(this.engine, SessionID), file, { ...this.video, maxBytes });
    recorder.running = { id, share };
    partsOf(handle).session.announceRecording(true, by);
    // It also ends by itself: with the session, at the limit, or on a full disk.
    void share.closed.then(() => {
      const stoppedBy = recorder.running?.stoppedBy;
      recorder.running = undefined;
      partsOf(handle).session.announceRecording(false, stoppedBy);
      this.#forgetIfIdle(SessionID);
    });
  }

  #forgetIfIdle(sessionID: string): void {
    const recorder = this.#recorders.get(sessionID);
    if (recorder && !recorder.running && recorder.steps.size + recorder.steps.pending === 0)
      this.#recorders.delete(sessionID);
  }

  #folderOf(sessionID: string): string {
    if (!this.folder)
      throw new WheelhouseError('unsupported', 'Nothing is recorded. Give the gateway a recordingsDir.');
    if (!/^[\w-]+$/.test(sessionID)) throw new WheelhouseError('not-found', 'There is no such session. Check its id.');
    return join(this.folder, sessionID);
  }
}
