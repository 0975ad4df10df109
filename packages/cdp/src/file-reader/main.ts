// The process that parses one file, sends its text piece by piece, and exits.
import { Worker } from 'node:worker_threads';
import { piecesOf } from './formats.ts';
import { MAX_MEMORY_BYTES, MAX_TEXT_LENGTH, Unreadable, type Ending, type ReaderMessage } from './protocol.ts';

/** Small enough that receiving one does not hold up the server. */
const MAX_MESSAGE_LENGTH = 100_000;

// On a thread of its own, since a parser may never yield. V8's own limit would not count buffers.
const WATCHDOG = `setInterval(() => {
  if (process.memoryUsage.rss() > ${MAX_MEMORY_BYTES} || process.ppid !== ${process.ppid}) process.kill(process.pid, 'SIGKILL');
}, 20)`;

const send = (message: ReaderMessage) => new Promise((resolve) => process.send?.(message, resolve));

async function sendText(path: string): Promise<Ending> {
  let room = MAX_TEXT_LENGTH;
  for await (const { text, isPage } of piecesOf(path)) {
    for (let at = 0; at < text.length; at += MAX_MESSAGE_LENGTH) {
      if (room <= 0) return { fault: 'too-large' };
      const slice = text.slice(at, at + MAX_MESSAGE_LENGTH);
      room -= slice.length;
      await send({ piece: { text: slice, isPage: isPage && at === 0 } });
    }
  }
  return room === MAX_TEXT_LENGTH ? { fault: 'empty' } : {};
}

new Worker(WATCHDOG, { eval: true });
const ending = await sendText(process.argv[2] ?? '').catch((error: unknown): Ending =>
  error instanceof Unreadable ? { fault: error.fault, format: error.format } : { fault: 'damaged' },
);
await send({ ending });
process.exit();
