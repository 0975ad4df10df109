import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Defer } from '@wheelhouse/base';
import envPaths from 'env-paths';
import { temporaryFolder } from './measuring/bench.ts';
import { mcpClient } from './measuring/interfaces.ts';
import { mustShow } from './measuring/samples.ts';

export const PEER_PACKAGES = ['@playwright/mcp@0.0.88', 'chrome-devtools-mcp@1.17.0', 'agent-browser@0.41.2'];

export const folderFor = (packages: string[]) =>
  join(envPaths('wheelhouse', { suffix: '' }).cache, 'bench', packages.join('_').replace(/\W/g, '-'));
const folder = folderFor(PEER_PACKAGES);

const peerCommand = (name: string): string => join(folder, 'node_modules/.bin', name);
export const agentBrowserBinary = join(
  folder,
  `node_modules/agent-browser/bin/agent-browser-${process.platform}-${process.arch}`,
);

/**
 * Installs packages in the cache, never in the project, unless `file` of theirs is there. No install script is run.
 * Returns that file's path.
 */
export function install(packages: string[], file: string): string {
  const prefix = folderFor(packages);
  const path = resolve(prefix, file);
  if (existsSync(path)) return path;
  mkdirSync(prefix, { recursive: true });
  execFileSync('npm', ['install', '--prefix', prefix, '--ignore-scripts', ...packages], { stdio: ['ignore', 2, 2] });
  return path;
}

export const installPeers = (): void => chmodSync(install(PEER_PACKAGES, agentBrowserBinary), 0o755);

type ToolCall = [name: string, args: Record<string, unknown>];

/** How one MCP server is started, and its quickest call for each job. */
export interface Contender {
  name: string;
  server: { command: string; args: string[]; env?: Record<string, string> };
  /** Finds the ref in a line of its outline. */
  ref: RegExp;
  open(url: string): ToolCall;
  look: ToolCall;
  click(ref: string): ToolCall;
  fill(ref: string, text: string): ToolCall;
  screenshot: ToolCall;
  /** For a server whose browser would outlive it. */
  close?: ToolCall;
}

export const WHEELHOUSE = 'Wheelhouse';

export function contenders(chrome: string): Contender[] {
  const asRoot = process.getuid?.() === 0;
  const playwright = (name: string, extra: string[]): Contender => ({
    name,
    server: {
      command: peerCommand('playwright-mcp'),
      args: [
        '--headless',
        '--isolated',
        '--executable-path',
        chrome,
        '--viewport-size',
        '1280x720',
        ...(asRoot ? ['--no-sandbox'] : []),
        ...extra,
      ],
    },
    ref: /ref=(\w+)/,
    open: (url) => ['browser_navigate', { url }],
    look: ['browser_snapshot', {}],
    click: (target) => ['browser_click', { target }],
    fill: (target, text) => ['browser_type', { target, text }],
    screenshot: ['browser_take_screenshot', { scale: 'css' }],
    close: ['browser_close', {}],
  });
  return [
    {
      name: WHEELHOUSE,
      server: { command: process.execPath, args: [resolve('dist/cli.js'), 'mcp'], env: { WHEELHOUSE_CHROME: chrome } },
      ref: /\[(e\d+)\]/,
      open: (url) => ['browser_OpenUrl', { url }],
      look: ['browser_Inspect', {}],
      click: (ref) => ['browser_Click', { ref }],
      fill: (ref, value) => ['browser_Fill', { fields: [{ ref, value }] }],
      screenshot: ['browser_Screenshot', {}],
    },
    playwright('@playwright/mcp', []),
    playwright('same, settle off', ['--timeout-settle', '0']),
    {
      name: 'chrome-devtools-mcp',
      server: {
        command: peerCommand('chrome-devtools-mcp'),
        args: [
          '--no-usage-statistics',
          '--no-performance-crux',
          '--headless',
          '--isolated',
          '--executablePath',
          chrome,
          '--viewport',
          '1280x720',
          ...(asRoot ? ['--chromeArg=--no-sandbox'] : []),
        ],
        env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' },
      },
      ref: /uid=(\w+)/,
      open: (url) => ['navigate_page', { pageId: 1, url }],
      look: ['take_snapshot', { pageId: 1 }],
      click: (uid) => ['click', { pageId: 1, uid, includeSnapshot: true }],
      fill: (uid, value) => ['fill', { pageId: 1, uid, value, includeSnapshot: true }],
      screenshot: ['take_screenshot', { pageId: 1 }],
    },
    {
      name: 'agent-browser',
      server: {
        command: agentBrowserBinary,
        args: ['mcp'],
        env: {
          AGENT_BROWSER_EXECUTABLE_PATH: chrome,
          AGENT_BROWSER_SESSION: `bench-${process.pid}`,
          ...(asRoot && { AGENT_BROWSER_ARGS: '--no-sandbox' }),
        },
      },
      ref: /ref=(\w+)/,
      open: (url) => ['agent_browser_open', { url }],
      // Its default outline has no text, so it would not show an action's effect.
      look: ['agent_browser_snapshot', { interactive: false }],
      click: (ref) => ['agent_browser_click', { selector: `@${ref}` }],
      fill: (ref, text) => ['agent_browser_fill', { selector: `@${ref}`, text }],
      screenshot: ['agent_browser_screenshot', {}],
      close: ['agent_browser_close', {}],
    },
  ];
}

/** An MCP client of one contender, which is yet to be connected. */
export function clientOf(defer: Defer, contender: Contender) {
  const cwd = temporaryFolder(defer);
  const client = mcpClient(defer);
  defer(() => contender.close && call(contender.close).catch(console.error));

  async function call([name, args]: ToolCall) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
    if (isError) throw new Error(`${contender.name} failed at ${name}: ${text}`);
    return { text, image: content.find((part) => part.type === 'image')?.data };
  }

  /** A second call is made only if neither the reply nor a snapshot file that it links to shows the effect. */
  async function untilRead(action: ToolCall, effect: string): Promise<string> {
    const { text } = await call(action);
    if (text.includes(effect)) return text;
    const file = /\[Snapshot\]\((.+)\)/.exec(text)?.[1];
    return mustShow(file ? readFileSync(join(cwd, file), 'utf8') : (await call(contender.look)).text, effect);
  }

  const refOf = (outline: string, element: string) =>
    contender.ref.exec(outline.split('\n').find((line) => line.includes(element)) ?? '')?.[1] ?? '';
  const start = (server: Contender['server']) =>
    client.connect(new StdioClientTransport({ ...server, cwd, stderr: 'ignore' }));
  return { client, start, call, untilRead, refOf };
}
