import { existsSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { StoredDownload } from '@wheelhouse/server';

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
      const changed = await stat(join(this.folder, sessionID)).catch(() => undefined);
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
