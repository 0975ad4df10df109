import { createServer } from 'node:http';
import { pdfFile } from '../../../../fixtures/src/pdf-file.ts';
import { listen, type Bench } from '../measuring/bench.ts';
import { openInterfaces } from '../measuring/interfaces.ts';
import { Samples, format, markdownTable, mustShow, targetsTable } from '../measuring/samples.ts';

const SIZES = [2, 500];
const LINES_ON_A_PAGE = 44;

/** Each visit has other bytes, since a file that is shown again is not saved again. */
function statement(pages: number, visit: number): Buffer {
  const linesOf = (page: number) =>
    Array.from(
      { length: LINES_ON_A_PAGE },
      (_, line) =>
        `Visit ${visit}, entry ${page}.${line}: paid by standing order to the account that was agreed in writing`,
    );
  return pdfFile(Array.from({ length: pages }, (_, page) => ({ lines: linesOf(page + 1) })));
}

/** A short PDF and a long one, shown in the browser and read as a download, through each interface. */
export default async function documents({ engine, site, rounds, defer }: Bench): Promise<string> {
  const { tools } = await openInterfaces(defer, { engine });
  let file: Buffer | undefined;
  const server = createServer((_request, response) =>
    response.writeHead(200, { 'content-type': 'application/pdf' }).end(file),
  );
  const url = await listen(defer, server);
  const samples = new Samples();
  let visit = 0;
  for (let round = 0; round < rounds; round++)
    for (const [name, call] of Object.entries(tools))
      for (const pages of SIZES) {
        const measure = async (row: string, tool: string, args: Record<string, unknown>, effect: string) =>
          mustShow(await samples.time(row, `${name} ${pages}`, () => call(`browser_${tool}`, args)), effect);
        file = statement(pages, ++visit);
        await measure('Open', 'OpenUrl', { url: `${url}/${visit}.pdf` }, `Visit ${visit}, entry 1.0`);
        await measure('Scroll', 'Scroll', {}, `entry 1.${LINES_ON_A_PAGE - 1}`);
        await measure('Find on the last page', 'Inspect', { find: `entry ${pages}.7` }, `Page ${pages} of`);
        await measure('Find again', 'Inspect', { find: `entry ${pages}.8` }, `Page ${pages} of`);
        await call('browser_OpenUrl', { url: site.small(visit) });
        await measure('Read the download', 'GetPageText', { file: `${visit}.pdf` }, `Visit ${visit}, entry 1.0`);
      }
  const names = Object.keys(tools);
  const cell = (row: string, name: string) =>
    SIZES.map((pages) => format(samples.percentile(row, `${name} ${pages}`))).join(' / ');
  const rows = samples.rows.map((row) => [row, ...names.map((name) => cell(row, name))]);
  const slowest = Math.max(...names.map((name) => samples.percentile('Open', `${name} 500`)));
  const table = markdownTable([`p50 in ms: ${SIZES.join(' / ')} pages`, ...names], rows);
  return `${table}\n\n${targetsTable([['Opening 500 pages, ms', slowest, 'at most', 1000]])}`;
}
