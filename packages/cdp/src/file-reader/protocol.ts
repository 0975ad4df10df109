// What the process that parses a file tells the server.

/** Of a PDF, a workbook or a document. Only the start of a text file is loaded, so that may be larger. */
export const MAX_FILE_BYTES = 200 * 1024 ** 2;
export const MAX_UNPACKED_BYTES = 200 * 1024 ** 2;
export const MAX_MEMORY_BYTES = 768 * 1024 ** 2;
export const MAX_TEXT_LENGTH = 8_000_000;

export type Fault = 'empty' | 'scanned' | 'encrypted' | 'damaged' | 'unsupported' | 'too-large' | 'too-slow';

export interface Piece {
  text: string;
  /** It is the start of a PDF's page. */
  isPage?: boolean;
}

export interface Ending {
  /** Why the text stops short, or there is none. */
  fault?: Fault;
  /** The extension that fits the content of a file that cannot be read. */
  format?: string;
}

export type ReaderMessage = { piece: Piece } | { ending: Ending };

export class Unreadable extends Error {
  constructor(
    readonly fault: Fault,
    readonly format?: string,
  ) {
    super(fault);
  }
}
