// Tells a file's format by its content, and loads only that format's library.
import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { unzipSync } from 'fflate';
import { filetypeextension } from 'magic-bytes.js';
import { MAX_FILE_BYTES, MAX_UNPACKED_BYTES, Unreadable, type Piece } from './protocol.ts';
import { encodingOf, textPieces } from './text.ts';

const SAMPLE_BYTES = 256 * 1024;
/** PDF readers let a server put this much in front of the file. */
const MAX_PDF_OFFSET = 1024;
const ZIP = 'PK\x03\x04';
/** The container of Office's older formats, and of its newer ones once they are encrypted. */
const COMPOUND_FILE = '\xd0\xcf\x11\xe0';

export async function* piecesOf(path: string): AsyncGenerator<Piece, void> {
  const sample = await buffer(createReadStream(path, { end: SAMPLE_BYTES - 1 }));
  const head = sample.toString('latin1', 0, MAX_PDF_OFFSET);
  if (head.startsWith(ZIP)) return yield* archivePieces(await load(path));
  if (head.startsWith(COMPOUND_FILE)) return yield* compoundPieces(await load(path));
  const encoding = await encodingOf(sample);
  const isNamedPdf = /\.pdf$/i.test(path);
  if (head.trimStart().startsWith('%PDF-') || ((isNamedPdf || !encoding) && head.includes('%PDF-')))
    return yield* (await import('./pdf.ts')).pdfPieces(await load(path));
  if (encoding) return yield* textPieces(path, encoding);
  const [format] = filetypeextension(sample);
  throw new Unreadable(!format && /\.(pdf|xlsx|docx)$/i.test(path) ? 'damaged' : 'unsupported', format);
}

async function load(path: string): Promise<Buffer> {
  if ((await stat(path)).size > MAX_FILE_BYTES) throw new Unreadable('too-large');
  return readFile(path);
}

async function* archivePieces(content: Buffer): AsyncGenerator<Piece, void> {
  const names: string[] = [];
  let unpacked = 0;
  // This lists the entries and unpacks none. An archive that understates their sizes meets the limit on memory.
  unzipSync(content, {
    filter({ name, originalSize }) {
      names.push(name);
      unpacked += originalSize;
      return false;
    },
  });
  const isDocument = names.some((name) => /^word\/document\d*\.xml$/i.test(name));
  const isWorkbook = names.some((name) => /^xl\/workbook\.(xml|bin)$/i.test(name));
  if (!isDocument && !isWorkbook) throw new Unreadable('unsupported', 'zip');
  if (unpacked > MAX_UNPACKED_BYTES) throw new Unreadable('too-large');
  if (isDocument) yield { text: await (await import('./document.ts')).documentText(content) };
  else yield* (await import('./workbook.ts')).workbookPieces(content);
}

async function* compoundPieces(content: Buffer): AsyncGenerator<Piece, void> {
  const hasStream = (name: string) => content.includes(`${name}\0`, 0, 'utf16le');
  if (hasStream('EncryptedPackage')) throw new Unreadable('encrypted');
  if (hasStream('WordDocument')) throw new Unreadable('unsupported', 'doc');
  if (!hasStream('Workbook')) throw new Unreadable('unsupported');
  yield* (await import('./workbook.ts')).workbookPieces(content);
}
