import { read, utils, type WorkBook } from '@e965/xlsx';
import { Unreadable, type Piece } from './protocol.ts';
import { rowOf } from './rows.ts';

function open(content: Buffer): WorkBook {
  try {
    // `dateNF` stands for the one date format that follows the reader's locale.
    return read(content, { dense: true, cellHTML: false, sheetStubs: true, dateNF: 'yyyy-mm-dd' });
  } catch (error) {
    throw /password|encrypt/i.test(String(error)) ? new Unreadable('encrypted') : error;
  }
}

export function* workbookPieces(content: Buffer): Generator<Piece, void> {
  const { SheetNames, Sheets, Workbook } = open(content);
  for (const [index, name] of SheetNames.entries()) {
    const sheet = Sheets[name];
    const remark = !sheet ? ', damaged' : Workbook?.Sheets?.[index]?.Hidden ? ', hidden' : '';
    // The rows that exist, since a sheet may claim a million that do not.
    const rows = Object.values(sheet?.['!data'] ?? []).map((cells) =>
      // A program that writes a formula often leaves it to the spreadsheet to work out.
      rowOf(
        Array.from(cells, (cell) => (cell?.f && cell.t === 'z' ? `=${cell.f}` : cell ? utils.format_cell(cell) : '')),
      ),
    );
    const heading = `[Sheet ${index + 1} of ${SheetNames.length}${remark}: ${JSON.stringify(name)}]`;
    yield { text: `${[heading, ...rows.filter(Boolean)].join('\n')}\n` };
  }
}
