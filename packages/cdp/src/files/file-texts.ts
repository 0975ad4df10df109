import { fork } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { ignore } from '@wheelhouse/base';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import { MAX_MEMORY_BYTES, type Ending, type ReaderMessage } from '../file-reader/protocol.ts';

export const MAX_PARSING_MS = 30_000;
const MAX_KEPT_TEXTS = 4;

/** Shared by all sessions, so that together they cannot take the machine's memory. */
const readers = new PQueue({ concurrency: 4 });

/** A file's text, which grows while a process of its own parses the file. */
export class FileText {
  text = '';
  /** Where each of a PDF's pages begins. */
  readonly pages: number[] = [];
  /** Set once no more will come. */
  ending: Ending | undefined;
  readonly #ended = new AbortController();
  readonly #timer = setTimeout(() => this.stop(), MAX_PARSING_MS);

  constructor(
    path: string,
    private readonly onChange: () => void,
  ) {
    readers.add(() => this.#parse(path), { signal: this.#ended.signal }).catch(() => this.stop());
  }

  stop(): void {
    this.#end({ fault: 'too-slow' });
  }

  #end(ending: Ending): void {
    this.ending ??= ending;
    clearTimeout(this.#timer);
    this.#ended.abort();
    this.onChange();
  }

  #parse(path: string): Promise<unknown> {
    const asset = (name: string) => createRequire(import.meta.url).resolve(`#assets/${name}`);
    const child = fork(asset('file-reader/main.js'), [path], {
      // The file is a stranger's, so the process gets none of the server's keys.
      env: { CMAPS: dirname(asset('pdf/cmaps/LICENSE')) },
      // Out of reach, so that the process's own watch on its memory comes first, and no core is dumped.
      execArgv: [`--max-old-space-size=${(2 * MAX_MEMORY_BYTES) / 1024 ** 2}`],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      signal: this.#ended.signal,
      killSignal: 'SIGKILL',
    });
    child.on('error', ignore);
    child.on('message', (message: ReaderMessage) => this.#hear(message));
    child.on('close', (_code, signal) => this.#end({ fault: signal ? 'too-large' : 'damaged' }));
    return new Promise((resolve) => child.on('close', resolve));
  }

  #hear(message: ReaderMessage): void {
    if (this.ending) return;
    if ('ending' in message) return this.#end(message.ending);
    if (message.piece.isPage) this.pages.push(this.text.length);
    this.text += message.piece.text;
    this.onChange();
  }
}

/** The texts of the files that a session read last. It parses one file at a time. */
export class FileTexts {
  readonly #byPath = new LRUCache<string, FileText>({ max: MAX_KEPT_TEXTS, dispose: (text) => text.stop() });

  constructor(private readonly onChange: () => void) {}

  of(path: string): FileText {
    const known = this.#byPath.get(path);
    if (known) return known;
    const unfinished = [...this.#byPath.entries()].find(([, { ending }]) => !ending);
    if (unfinished) this.forget(unfinished[0]);
    const text = new FileText(path, this.onChange);
    this.#byPath.set(path, text);
    return text;
  }

  forget(path: string): void {
    this.#byPath.delete(path);
  }

  close(): void {
    this.#byPath.clear();
  }
}
