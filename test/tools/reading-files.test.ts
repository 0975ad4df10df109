import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { CFB, utils, write } from '@e965/xlsx';
import { describe, expect, it } from 'vitest';
import { docxOf, pageOf, pdfOf, zipOf } from '../../fixtures/src/documents.ts';
import { descendantsOf } from '../../fixtures/src/processes.ts';
import { takeOver } from '../drivers/providers.ts';
import { useAgent } from './agent.ts';

const agent = useAgent();
const headersFor = (name) => ({ 'content-disposition': `attachment; filename="${name}"` });
const attachment = (name, content) => (_request, response) => response.writeHead(200, headersFor(name)).end(content);
const read = async (args) => JSON.parse(await agent.ok('GetPageText', args));
const readers = () => descendantsOf().filter(({ command }) => command.includes('file-reader'));

function download(name, content) {
  agent.site.routes['/file'] = attachment(name, content);
  return agent.ok('OpenUrl', { url: `${agent.site.url}/file` });
}

async function textOf(file, content) {
  const reply = await download(file, content);
  return (await read({ file: /\((d\d+)\)/.exec(reply)[1] })).Text;
}

async function partsOf(file) {
  const parts = [await read({ file })];
  while (parts.at(-1).NextCursor) parts.push(await read({ cursor: parts.at(-1).NextCursor }));
  return parts.map(({ Text }) => Text);
}

describe('reading a download', () => {
  it('gives a PDF page by page, by its id or its name, and parses it once', async () => {
    const lines = (page) => Array.from({ length: 30 }, (_, line) => `Item ${line} of sheet ${page} costs little`);
    const pages = Array.from({ length: 12 }, (_, at) => (at === 1 ? '' : pageOf(...lines(at + 1))));
    expect(await download('Bill.pdf', pdfOf(pages))).toContain('browser_GetPageText with file d1 reads it.');
    const parts = await partsOf('bill.PDF');
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.join('').match(/^Item \d+ of sheet \d+ costs little$/gm)).toHaveLength(330);
    expect(parts[0]).toMatch(/^\[Page 1 of 12\]\nItem 0 .*\[Page 2 of 12: no text/s);
    rmSync(agent.handle.Downloads[0].Path);
    expect((await read({ file: 'D1', cursor: 'p12' })).Text).toMatch(/^\[Page 12 of 12\]\nItem 0 of sheet 12/);
    for (const cursor of ['p13', 'd1.999999', 'd2.10', 't1.10'])
      expect(await agent.fails('GetPageText', { file: 'd1', cursor })).toContain('That cursor is no NextCursor');
    expect(await agent.fails('GetPageText', { file: '../bill' })).toContain('It has: "Bill.pdf" (d1).');
  });

  it('reads Japanese by its character maps, and a filled form, whatever the file is called', async () => {
    const annotations = '<< /Subtype /Widget /FT /Tx /T (Payer) /V (Guest) /Rect [0 0 9 9] >>';
    const pdf = pdfOf(['BT /F1 10 Tf 50 750 Td <8d878c76> Tj ET'], { annotations, japanese: true });
    expect(await textOf('export.csv', pdf)).toBe('[Page 1 of 1]\n合計\nPayer: Guest\n');
  });

  it('puts figures beside their labels, and keeps columns of prose apart', async () => {
    const atRight = (...lines) => pageOf(...lines).replace('50 750', '300 750');
    const pdf = pdfOf([`${pageOf('Tax', 'Total', 'Pay soon')} ${atRight('4.20', 'EUR 84.20', 'Call us by 5')}`]);
    expect(await textOf('form.pdf', pdf)).toContain('Tax\t4.20\nTotal\tEUR 84.20\nPay soon\nCall us by 5');
  });

  const PRICES = 'Café;Größe\n€ 5;“x”';
  it.each([
    ['UTF-8 with a mark', Buffer.from(`\ufeff${PRICES.replace('\n', '\r\n')}`), PRICES],
    ['UTF-16', Buffer.from(`\ufeff${PRICES}`, 'utf16le').swap16(), PRICES],
    ['Windows-1252', Buffer.from('Caf\xe9;Gr\xf6\xdfe\n\x80 5;\x93x\x94', 'latin1'), PRICES],
    ['Shift JIS', Buffer.from('82b182cc8d878c7682cd0a'.repeat(9), 'hex'), 'この合計は\n'.repeat(9)],
  ])('decodes %s', async (_encoding, content, text) => {
    expect(await textOf('prices.csv', content)).toBe(text);
  });

  it('gives each sheet of a workbook as it is shown', async () => {
    const number = (v, z) => ({ t: 'n', v, z });
    const book = utils.book_new();
    const row = [number(46455, 'm/d/yy'), undefined, number(1234.5, '"$"#,##0.00'), number(0.25, '0%'), { f: 'C2*2' }];
    utils.book_append_sheet(book, utils.aoa_to_sheet([['Due', 'Note', 'Sum', 'Tax'], row]), 'Bills');
    utils.book_append_sheet(book, utils.aoa_to_sheet([['Paid']]), 'Old');
    expect(await textOf('book', write(book, { type: 'buffer', bookType: 'xlsx' }))).toBe(
      '[Sheet 1 of 2: "Bills"]\nDue | Note | Sum | Tax\n2027-03-09 |  | $1,234.50 | 25% | =C2*2\n[Sheet 2 of 2: "Old"]\nPaid\n',
    );
    expect(await textOf('old.xls', write(book, { type: 'buffer', bookType: 'xls' }))).toContain('$1,234.50 | 25%');
  });

  it("gives a document's paragraphs and tables", async () => {
    const paragraph = (text) => `<p><r><t>${text}</t></r></p>`;
    const row = (...cells) => `<tr>${cells.map((text) => `<tc>${paragraph(text)}</tc>`).join('')}</tr>`;
    const body = `${paragraph('Terms &amp; fees')}<tbl>${row('Item', 'Fee')}${row('Berth', '40')}</tbl>`;
    expect(await textOf('terms.docx', docxOf(body))).toBe('Terms & fees\nItem | Fee\nBerth | 40');
  });

  const hex = (bytes) => `<${'ab'.repeat(bytes)}>`;
  const LOCK = `/ID [${hex(16)} ${hex(16)}] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${hex(32)} /U ${hex(32)} >>`;
  const lockedWorkbook = CFB.utils.cfb_new();
  CFB.utils.cfb_add(lockedWorkbook, 'EncryptedPackage', Buffer.alloc(64));
  const bomb = docxOf(randomBytes(400_000).toString('hex'));
  bomb.writeUInt32LE(300e6, bomb.lastIndexOf('PK\x01\x02') + 24);
  it.each([
    ['scan.pdf', pdfOf(['0 0 99 99 re f']), 'probably scanned'],
    ['locked.pdf', pdfOf([pageOf('Total')], { trailer: LOCK }), 'encrypted'],
    ['locked.xlsx', CFB.write(lockedWorkbook, { type: 'buffer' }), 'encrypted'],
    ['cut.pdf', pdfOf([pageOf('Total')]).subarray(0, 60), 'damaged'],
    ['cut.docx', docxOf('').subarray(0, 90), 'damaged'],
    ['bomb.docx', bomb, 'too large'],
    ['all.zip', zipOf({ 'a.txt': 'a' }), 'a ZIP file'],
    ['photo.txt', Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex'), 'a PNG file'],
    ['none.csv', '', 'empty'],
  ])('says why %s cannot be read', async (file, content, cause) => {
    await download(file, content);
    expect(await agent.fails('GetPageText', { file })).toContain(cause);
  });

  it('stops parsing when the call is cancelled, or memory runs out', async () => {
    // Each round of decoding makes these bytes 64 times as many.
    const filters = `/Filter [${'/RunLengthDecode '.repeat(5)}] /Length`;
    const pdf = pdfOf(['\x81'.repeat(2)])
      .toString('latin1')
      .replace('/Contents 5 0 R', '/Contents [5 0 R]')
      .replace('/Length', filters);
    await download('bomb.pdf', Buffer.from(pdf, 'latin1'));
    const cancel = new AbortController();
    const call = agent.channel.ExecuteServerTool(
      'browser_GetPageText',
      { file: 'bomb.pdf' },
      { Signal: cancel.signal },
    );
    await expect.poll(readers).toHaveLength(1);
    const [first] = readers();
    cancel.abort();
    expect((await call).Output).toContain('cancelled');
    const again = agent.fails('GetPageText', { file: 'bomb.pdf' });
    await expect.poll(readers).toEqual([expect.not.objectContaining({ pid: first.pid })]);
    expect(await again).toContain('too large');
  });

  it('says where a very long text stops', async () => {
    await download('long.csv', 'row,of,words\n'.repeat(700_000));
    const id = agent.handle.Downloads.at(-1).DownloadID;
    expect((await read({ file: id })).Text).toMatch(/^(row,of,words\n)+$/);
    expect(await agent.fails('GetPageText', { cursor: `${id}.9000000` })).toContain('cannot be read that far');
  });

  it('waits for one that is under way, and works behind a dialog', async () => {
    let finish;
    const slow = (_request, response) => {
      response.writeHead(200, headersFor('slow.json')).write(' '.repeat(2000));
      finish = () => response.end('{"total": 42}');
    };
    await agent.open(`<a href="/slow" onclick="setTimeout(() => alert('Thanks'), 300)">Get</a>`, { '/slow': slow });
    await agent.ok('Click', { text: 'Get' });
    await expect.poll(() => agent.handle.Downloads.at(-1).FileName).toBe('slow.json');
    expect(await agent.fails('GetPageText')).toContain('Thanks');
    const reading = read({ file: 'slow.json' });
    setTimeout(() => finish(), 100);
    expect((await reading).Text).toContain('{"total": 42}');
    await agent.ok('Dialog', { accept: true });
  });

  it('masks a secret wherever a part ends, also one that became known after the first reading', async () => {
    const secret = 'correct horse battery staple';
    expect(await textOf('keys.txt', `${secret} `.repeat(4000))).toContain(secret);
    agent.handle.UpdateContext({ Context: { phrase: secret } });
    expect((await partsOf('keys.txt')).join('')).toBe('{{phrase}} '.repeat(4000));
  });

  it('knows nothing of a private download', async () => {
    const { handle } = agent;
    await agent.open('<a href="/own" style="position: fixed; inset: 0">Mine</a>', {
      '/own': attachment('own.txt', 'x'),
    });
    const id = `d${handle.Downloads.length + 1}`;
    const unknown = await agent.fails('GetPageText', { file: id });
    takeOver(handle);
    handle.SetPrivate(true);
    handle.RouteHumanInput({ Kind: 'pointer-click', X: 9, Y: 9 });
    await expect.poll(() => handle.Downloads.at(-1)).toMatchObject({ DownloadID: id, State: 'completed' });
    expect(await agent.fails('GetPageText', { file: 'keys.txt' })).toMatch(/private/i);
    await handle.HandBack();
    expect(await agent.fails('GetPageText', { file: id })).toContain(unknown);
    expect(await agent.fails('GetPageText', { file: 'own.txt' })).toContain('is not one of');
  });
});
