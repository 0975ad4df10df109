import { once } from 'node:events';
import type { ConfigFile } from '@wheelhouse/server';
import { createEngine } from '../wiring/engine.ts';
import { owning, stopRequested } from '../wiring/lifetime.ts';
import { OwnBrowser, type BrowserChoice } from '../wiring/own-browser.ts';

/** Standard output carries only the protocol. */
export async function mcp(settings: ConfigFile, { headed, profile }: BrowserChoice): Promise<void> {
  const stopped = stopRequested();
  await owning(async (own) => {
    const engine = createEngine(settings, { AllowLoopbackOnPurpose: true, OnError: console.error });
    const browser = new OwnBrowser(engine, settings, { headed, profile });
    own(() => browser.close());
    // No window must appear, nor a profile be taken, merely because an editor has started its MCP servers.
    if (!headed && !profile) await browser.prepare();
    const { serveMcpOnStdio } = await import('@wheelhouse/gateway/mcp-stdio');
    const server = serveMcpOnStdio(browser, console.error);
    own(() => server.close());
    await Promise.race([stopped, once(process.stdin, 'end')]);
  });
}
