import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { ToolChannel } from '@wheelhouse/base';
import { createMcpServer } from './mcp-server.ts';

/** Serves the channel on this process's standard input and output, for current and older clients. */
export function serveMcpOnStdio(channel: ToolChannel, onerror?: (error: Error) => void): { close(): Promise<void> } {
  return serveStdio(() => createMcpServer(channel), { onerror });
}
