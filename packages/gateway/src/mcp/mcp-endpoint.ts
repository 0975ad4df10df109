import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, type McpHttpHandler } from '@modelcontextprotocol/server';
import type { ToolChannel } from '@wheelhouse/base';
import { z } from 'zod';
import { createMcpServer } from './mcp-server.ts';

/** An older client repeats this header of the reply to `initialize`, which tells its request ids from another's. */
const CLIENT_HEADER = 'mcp-session-id';

const idSchema = z.union([z.string(), z.number()]);
const messageSchema = z.object({
  method: z.string(),
  id: idSchema.optional(),
  params: z.object({ requestId: idSchema.optional() }).optional(),
});

interface Exchange {
  handler: McpHttpHandler;
  channel: ToolChannel;
  client: unknown;
  id: unknown;
  cancel: AbortController;
}

/** MCP over Streamable HTTP, for current and older clients. The session is in the address, so only running calls are kept. */
export class McpEndpoint {
  readonly #running = new Set<Exchange>();

  async handle(
    channel: ToolChannel,
    request: IncomingMessage,
    response: ServerResponse,
    parsedBody: unknown,
  ): Promise<void> {
    const { method, id, params } = messageSchema.safeParse(parsedBody).data ?? {};
    const client = request.headers[CLIENT_HEADER];
    if (method === 'initialize') response.setHeader(CLIENT_HEADER, randomUUID());
    // A current client cancels by hanging up, and an older one with a request of its own.
    if (method === 'notifications/cancelled') {
      for (const call of this.#running)
        if (call.channel === channel && call.client === client && call.id === params?.requestId) call.cancel.abort();
    }
    const cancel = new AbortController();
    const handler = createMcpHandler(() => createMcpServer(channel, cancel.signal));
    const exchange = { handler, channel, client, id, cancel };
    this.#running.add(exchange);
    try {
      await toNodeHandler(handler)(request, response, parsedBody);
    } finally {
      this.#running.delete(exchange);
      await handler.close();
    }
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#running, ({ handler }) => handler.close()));
  }
}
