// Node 20 lacks these two.
import 'core-js/es/array-buffer/transfer-to-fixed-length.js';
import 'core-js/es/promise/with-resolvers.js';
import type { PDFPageProxy } from 'pdfjs-dist';
import { linesOf } from './pdf-lines.ts';
import { Unreadable, type Piece } from './protocol.ts';

interface Annotation {
  fieldName?: string;
  /** The field's name for people. */
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  password?: boolean;
  hidden?: boolean;
}

async function open(content: Buffer) {
  // PDF.js makes one as it loads, and uses it only to draw.
  Object.assign(globalThis, { DOMMatrix: Object });
  // With its worker loaded here, it starts no other.
  const [{ getDocument }] = await Promise.all([
    import('pdfjs-dist/legacy/build/pdf.mjs'),
    import('pdfjs-dist/legacy/build/pdf.worker.mjs' as string),
  ]);
  return getDocument({
    data: new Uint8Array(content.buffer, content.byteOffset, content.length),
    cMapUrl: `${process.env.CMAPS}/`,
    verbosity: 0,
  }).promise.catch((error: unknown) => {
    throw error instanceof Error && error.name === 'PasswordException' ? new Unreadable('encrypted') : error;
  });
}

export async function* pdfPieces(content: Buffer): AsyncGenerator<Piece, void> {
  const pdf = await open(content);
  // Pages without text wait for one that has some, since a file with none is refused.
  const waiting: Piece[] = [];
  let [hasText, isDamaged] = [false, false];
  for (let number = 1; number <= pdf.numPages; number++) {
    const text = await pdf
      .getPage(number)
      .then(textOf)
      .catch(() => undefined);
    const remark = text ? '' : text === undefined ? ': damaged' : ': no text, so blank or scanned';
    waiting.push({ text: `[Page ${number} of ${pdf.numPages}${remark}]\n${text ? `${text}\n` : ''}`, isPage: true });
    hasText ||= Boolean(text);
    isDamaged ||= text === undefined;
    if (hasText) yield* waiting.splice(0);
  }
  if (!hasText) throw new Unreadable(isDamaged ? 'damaged' : 'scanned');
}

async function textOf(page: PDFPageProxy): Promise<string> {
  const [{ items }, annotations] = await Promise.all([page.getTextContent(), page.getAnnotations()]);
  page.cleanup();
  const printed = linesOf(items.filter((item) => 'str' in item));
  // What was filled into a form is not among the page's text.
  const filled = (annotations as Annotation[])
    .filter(({ fieldValue, password, hidden }) => fieldValue?.length && fieldValue !== 'Off' && !password && !hidden)
    .map(({ alternativeText, fieldName, fieldValue }) => `${alternativeText || fieldName}: ${String(fieldValue)}`);
  return [...printed, ...new Set(filled)].join('\n').trim();
}
