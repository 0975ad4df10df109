import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { TextDecoder, getBOMEncoding } from '@exodus/bytes/encoding.js';
import type { Piece } from './protocol.ts';

/** The detector tells these well. Among the Latin encodings it only guesses, and the web's default is likelier. */
const DISTINCT_ENCODINGS = /^(Shift_JIS|EUC-JP|EUC-KR|GB18030|Big5|windows-125[1356]|KOI8-R)$/;
const MIN_CONFIDENCE = 30;
const DETECTOR_BYTES = 16_000;
/** Text has hardly any control characters, and compressed data has one in ten. */
const MAX_CONTROL_SHARE = 0.02;

/** The encoding of a file that begins like this, unless it is not text. */
export async function encodingOf(sample: Buffer): Promise<string | undefined> {
  const encoding = getBOMEncoding(sample) ?? unmarkedUtf16(sample);
  if (encoding) return encoding;
  const controls = sample.filter((byte) => byte < 9 || (byte > 13 && byte < 26)).length;
  if (controls > sample.length * MAX_CONTROL_SHARE) return undefined;
  // A long file's sample may end inside a character.
  const cuts = sample.length > DETECTOR_BYTES ? [0, 1, 2, 3] : [0];
  if (cuts.some((cut) => isUtf8(sample.subarray(0, sample.length - cut)))) return 'utf-8';
  const [guess] = (await import('chardet')).analyse(sample.subarray(0, DETECTOR_BYTES));
  return guess && guess.confidence >= MIN_CONFIDENCE && DISTINCT_ENCODINGS.test(guess.name)
    ? guess.name
    : 'windows-1252';
}

/** Without its mark, UTF-16 shows by a zero beside each Latin letter. */
function unmarkedUtf16(sample: Buffer): string | undefined {
  const start = sample.toString('latin1', 0, 16);
  if (/^([\t-~]\0){8}/.test(start)) return 'utf-16le';
  return /^(\0[\t-~]){8}/.test(start) ? 'utf-16be' : undefined;
}

export async function* textPieces(path: string, encoding: string): AsyncGenerator<Piece, void> {
  const decoder = new TextDecoder(encoding);
  let carried = '';
  for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
    const text = carried + decoder.decode(bytes, { stream: true });
    carried = text.endsWith('\r') ? '\r' : '';
    yield { text: text.slice(0, text.length - carried.length).replace(/\r\n?/g, '\n') };
  }
  yield { text: decoder.decode() };
}
