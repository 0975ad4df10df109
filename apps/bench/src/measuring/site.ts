import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { WORKBENCH } from '../calls/tool-tour.ts';

const LARGE_PAGE = 'library/stdtypes.html';
/** Only the calls suite opens this one, so nothing else has been tuned to it. */
const OTHER_LARGE_PAGE = 'library/os.html';
const TYPES: Record<string, string | undefined> = {
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
};

/** Both effects are computed by the page, so a tool that only echoes its arguments has not shown them. */
const controls = `<p id="count">Count 0</p><button onclick="count.textContent = 'Count ' + (window.n = (window.n ?? 0) + 1) + '.'">Add</button>
  <label>Name <input oninput="greeting.textContent = 'Hello ' + this.value.toUpperCase()"></label><p id="greeting"></p>`;

/** Ten elements to a row. */
function ledger(elements: number): string {
  const row = (index: number) =>
    `<tr><td><a href="#${index}">Entry ${index}</a><td><b>${(index * 7919) % 1000}</b>.00<td><span>due</span> <i>soon</i><td><button>Open</button>`;
  return `${controls}<table><tr><th>Name<th>Sum<th>State<th>Do${Array.from({ length: elements / 10 }, (_, index) => row(index)).join('')}</table>`;
}

export interface Site {
  small(visit: number): string;
  large(visit: number): string;
  ledger(elements: number, visit: number): string;
  workbench(large: boolean): string;
  /** A megabyte, as an attachment. */
  download: string;
  close(): void;
}

/** Serves the made-up pages, and Python's documentation for the large one, on loopback. */
export async function serveSite(docsDir: string): Promise<Site> {
  if (!existsSync(join(docsDir, LARGE_PAGE))) {
    throw new Error(
      `${join(docsDir, LARGE_PAGE)} is missing. Install Debian's python3.11-doc, or give Python's HTML documentation with --docs.`,
    );
  }
  const chapter = (await readFile(join(docsDir, OTHER_LARGE_PAGE), 'utf8')).replace(/^.*?<body>/s, '');
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://site');
    const send = (body: string | Buffer) =>
      response.writeHead(200, { 'content-type': TYPES[extname(pathname)] ?? 'text/html; charset=utf-8' }).end(body);
    const start = `<!doctype html><title>Sample</title><link rel="icon" href="data:,"><h1>Visit ${Number(searchParams.get('visit'))}.</h1>`;
    if (pathname === '/small') send(start + controls);
    else if (pathname === '/ledger') send(start + ledger(Number(searchParams.get('elements'))));
    else if (pathname === '/workbench')
      send(start.replace('Sample', 'Workbench') + WORKBENCH + (searchParams.has('large') ? chapter : ''));
    else if (pathname === '/download')
      response.writeHead(200, { 'content-disposition': 'attachment' }).end(Buffer.alloc(1024 ** 2));
    else readFile(join(docsDir, pathname)).then(send, () => response.writeHead(404).end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    small: (visit) => `${url}/small?visit=${visit}`,
    large: (visit) => `${url}/${LARGE_PAGE}?visit=${visit}`,
    ledger: (elements, visit) => `${url}/ledger?elements=${elements}&visit=${visit}`,
    workbench: (large) => `${url}/workbench${large ? '?large' : ''}`,
    download: `${url}/download`,
    close: () => server.close().closeAllConnections(),
  };
}
