import { closeSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  AUDIT_VERSION,
  WheelhouseError,
  isHistory,
  messageOf,
  parseInput,
  type AuditHeader,
  type AuditLog,
  type Matcher,
  type SessionEvent,
} from '@wheelhouse/base';
import { z } from 'zod';
import { redactEntry } from './privacy.ts';

/** Nobody expects talk to be kept. */
const TALK = new Set<SessionEvent['Type']>(['speech', 'speech-cut']);

const MAX_AUDIT_BYTES = 128 * 1024 ** 2;
const MAX_UNWRITTEN_BYTES = 1024 ** 2;

const headerSchema = z.looseObject({
  Format: z.literal('wheelhouse-audit'),
  Version: z.literal(AUDIT_VERSION, `this release reads version ${AUDIT_VERSION}; upgrade Wheelhouse`),
  SessionID: z.string(),
  AgentSessionID: z.string().optional(),
  ProviderName: z.string(),
  ControlMode: z.string(),
  StartedAt: z.number(),
});
const entrySchema = z.looseObject({ Type: z.string(), Sequence: z.int(), At: z.number() });

const fileOf = (folder: string, sessionID: string) => join(folder, `${sessionID}.jsonl`);

interface AuditTroubles {
  onError(error: unknown): void;
  /** A session must not go on unrecorded. */
  onFull(reason: string): void;
}

/** Appends one session's events to its file, which only this user can read. Each is on disk before anyone hears of it. */
export class AuditWriter {
  readonly #path: string;
  /** What a full disk refused. It is tried again with the next event. */
  #unwritten = Buffer.alloc(0);
  #bytes = 0;

  constructor(
    folder: string,
    about: Omit<AuditHeader, 'Format' | 'Version'>,
    private readonly troubles: AuditTroubles,
  ) {
    this.#path = fileOf(folder, about.SessionID);
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      this.#append({ Format: 'wheelhouse-audit', Version: AUDIT_VERSION, ...about } satisfies AuditHeader);
    } catch (cause) {
      throw new WheelhouseError(
        'unavailable',
        `The audit log cannot be written: ${messageOf(cause)}. Check WHEELHOUSE_DATA_DIR.`,
        { cause },
      );
    }
  }

  record(event: SessionEvent): void {
    if (!isHistory(event) || TALK.has(event.Type)) return;
    const wasFailing = this.#unwritten.length > 0;
    try {
      this.#append(event);
    } catch (error) {
      if (!wasFailing) this.troubles.onError(error);
    }
    if (this.#bytes > MAX_AUDIT_BYTES) this.troubles.onFull(`Its audit log reached ${MAX_AUDIT_BYTES / 1024 ** 2} MB.`);
    if (this.#unwritten.length > MAX_UNWRITTEN_BYTES)
      this.troubles.onFull('Its audit log could not be written. The disk may be full.');
  }

  /** Masks a secret in the entries that were written before it was known. The file is whole at every moment. */
  redact(added: Matcher): void {
    const rewritten = (text: string) =>
      text.replace(/^\{"Type":.*(?=\n)/gm, (line) =>
        added.candidates(line).length > 0 ? JSON.stringify(redactEntry(JSON.parse(line) as SessionEvent, added)) : line,
      );
    const written = readFileSync(this.#path);
    // What a full disk refused may begin in the middle of a line.
    const before = Buffer.concat([written, this.#unwritten]).toString();
    const after = added.candidates(before).length > 0 ? rewritten(before) : before;
    if (after === before) return;
    writeFileSync(`${this.#path}.new`, after, { mode: 0o600 });
    renameSync(`${this.#path}.new`, this.#path);
    this.#unwritten = Buffer.alloc(0);
  }

  #append(line: object): void {
    this.#unwritten = Buffer.concat([this.#unwritten, Buffer.from(`${JSON.stringify(line)}\n`)]);
    const file = openSync(this.#path, 'a', 0o600);
    try {
      while (this.#unwritten.length > 0) {
        const written = writeSync(file, this.#unwritten);
        this.#bytes += written;
        this.#unwritten = this.#unwritten.subarray(written);
      }
    } finally {
      closeSync(file);
    }
  }
}

export async function readAuditLog(folder: string, sessionID: string): Promise<AuditLog> {
  const missing = new WheelhouseError('not-found', 'There is no audit log of that session. Check its id.');
  if (!/^[\w-]+$/.test(sessionID)) throw missing;
  const bytes = await readFile(fileOf(folder, sessionID)).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? missing : error;
  });
  const lines = new TextDecoder().decode(bytes).split('\n');
  const [header, ...entries] = lines.flatMap((line, index): unknown[] => {
    try {
      return line.trim() ? [JSON.parse(line)] : [];
    } catch (cause) {
      // A crash can leave the last line unfinished.
      if (index === lines.length - 1) return [];
      throw new WheelhouseError(
        'unavailable',
        `Line ${index + 1} of the audit log is damaged. Restore the file from a backup.`,
        { cause },
      );
    }
  });
  return {
    ...parseInput(headerSchema, header, 'audit log'),
    Entries: parseInput(z.array(entrySchema), entries, 'audit log') as unknown[] as SessionEvent[],
  };
}
