import { resolve } from 'node:path';
import { agentBrowserBinary, peerCommand } from './install.ts';

export type ToolCall = [name: string, args: Record<string, unknown>];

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
