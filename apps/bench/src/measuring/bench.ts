import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { DEFAULT_PROVIDER_NAME, type Defer } from '@wheelhouse/base';
import { WheelhouseClient } from '@wheelhouse/client';
import { registerBuiltInDrivers } from '@wheelhouse/drivers';
import { startGateway, type GatewayOptions } from '@wheelhouse/gateway';
import { RemoteBrowserEngine, type RemoteBrowserEngineOptions } from '@wheelhouse/server';

/** What every suite is given. */
export interface Bench {
  /** Its sessions may reach loopback. */
  engine: RemoteBrowserEngine;
  site: Site;
  /** The path of the one Chrome that Wheelhouse and its peers use. */
  chrome: string;
  rounds: number;
  /** Whether `--only` lets this contender run. */
  includes: (contender: string) => boolean;
  /** Closes things after the suite, before the engine. */
  defer: Defer;
}

/** The default export of each file in `suites/`. It resolves to Markdown. */
export type Suite = (bench: Bench) => Promise<string>;

export function temporaryFolder(defer: Defer): string {
  const folder = mkdtempSync(join(tmpdir(), 'bench-'));
  defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Resolves to the server's address. */
export async function listen(defer: Defer, server: Server, host = '127.0.0.1'): Promise<string> {
  await once(server.listen(0, host), 'listening');
  defer(() => server.close().closeAllConnections());
  return `http://${host}:${(server.address() as AddressInfo).port}`;
}

export function createEngine(
  defer: Defer,
  chrome: string,
  options: RemoteBrowserEngineOptions = {},
  Engine = RemoteBrowserEngine,
): RemoteBrowserEngine {
  registerBuiltInDrivers();
  const Providers = [{ Name: DEFAULT_PROVIDER_NAME, Configuration: { ExecutablePath: chrome } }];
  const engine = new Engine({ AllowPrivate: true, Providers, ...options });
  defer(() => engine.Close());
  return engine;
}

export const ADMIN_TOKEN = randomUUID();

/** A gateway in this process. Its sessions end before it closes. */
export async function openGateway(defer: Defer, options: Omit<GatewayOptions, 'adminToken'>) {
  const gateway = await startGateway({ ...options, adminToken: ADMIN_TOKEN });
  defer(() => options.engine.ReconcileOrphans().then(() => gateway.close()));
  return { url: gateway.url, admin: new WheelhouseClient({ url: gateway.url, token: ADMIN_TOKEN }) };
}

/** The built `wheelhouse serve`, as a process of its own. The caller stops it. */
export async function spawnServer(env: object, nodeFlags: string[] = []) {
  const child = spawn(process.execPath, [...nodeFlags, 'dist/cli.js', 'serve', '--port', '0', '--allow-private'], {
    env: { ...process.env, ...env, WHEELHOUSE_TOKEN: ADMIN_TOKEN },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');
  const said = await Promise.race([once(child.stdout ?? child, 'data'), exited]);
  const url = /listening on (\S+)/.exec(String(said))?.[1];
  if (!url) throw new Error('The server did not start.');
  return { child, exited, url, pid: child.pid ?? 0, admin: new WheelhouseClient({ url, token: ADMIN_TOKEN }) };
}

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

/** Something for every tool to act on. Each effect is computed by the page. */
const WORKBENCH = `<p id="said"></p><script>const say = (text) => (said.textContent = text.toUpperCase())</script>
  <button id="press" onclick="say('pressed')" onmouseenter="say('hovered')">Press</button>
  <button id="ask" onclick="say('answer ' + confirm('Sure?'))">Ask</button>
  <input id="words" aria-label="Words" oninput="say(value)" onkeydown="event.key === 'Escape' && say('escaped')">
  <input id="file" type="file" aria-label="File" onchange="say(files[0].name)">
  <span id="box" draggable="true">Box</span>
  <span id="bin" ondragover="return false" ondrop="say('dropped'); return false">Bin</span>
  <a id="on" href="#on" onclick="say('went on')">On</a>
  <script>onhashchange = () => say('at ' + (location.hash || 'start')); onresize = () => say('width ' + innerWidth)</script>
  <div style="position: absolute; top: 1500px">Far down</div>`;

/** Ten elements to a row. */
function ledger(elements: number): string {
  const row = (index: number) =>
    `<tr><td><a href="#${index}">Entry ${index}</a><td><b>${(index * 7919) % 1000}</b>.00<td><span>due</span> <i>soon</i><td><button>Open</button>`;
  return `${controls}<table><tr><th>Name<th>Sum<th>State<th>Do${Array.from({ length: elements / 10 }, (_, index) => row(index)).join('')}</table>`;
}

/** Serves the made-up pages, and Python's documentation for the large one, on loopback. */
export async function serveSite(defer: Defer, docsDir: string) {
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
  const url = await listen(defer, server);
  return {
    small: (visit: number) => `${url}/small?visit=${visit}`,
    large: (visit: number) => `${url}/${LARGE_PAGE}?visit=${visit}`,
    ledger: (elements: number, visit: number) => `${url}/ledger?elements=${elements}&visit=${visit}`,
    workbench: (large: boolean) => `${url}/workbench${large ? '?large' : ''}`,
    /** A megabyte, as an attachment. */
    download: `${url}/download`,
  };
}

export type Site = Awaited<ReturnType<typeof serveSite>>;
