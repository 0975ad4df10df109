import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, type McpHttpHandler } from '@modelcontextprotocol/server';
import type { ToolChannel } from '@wheelhouse/base';
import { createMcpServer } from './mcp-server.ts';

/** MCP over Streamable HTTP, for current and older clients. It keeps no state: the session is in the address. */
export class McpEndpoint {
  readonly #busy = new Set<McpHttpHandler>();

  async handle(
    channel: ToolChannel,
    request: IncomingMessage,
    response: ServerResponse,
    parsedBody: unknown,
  ): Promise<void> {
    const handler = createMcpHandler(() => createMcpServer(channel));
    this.#busy.add(handler);
    try {
      await toNodeHandler(handler)(request, response, parsedBody);
    } finally {
      this.#busy.delete(handler);
      await handler.close();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#busy].map((handler) => handler.close()));
  }
}
