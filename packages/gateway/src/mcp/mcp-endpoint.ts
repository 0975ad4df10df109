import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, type McpHttpHandler } from '@modelcontextprotocol/server';
import type { ToolChannel } from '@wheelhouse/base';
import { z } from 'zod';
import { HttpPrompts } from './http-prompts.ts';
import { createMcpServer } from './mcp-server.ts';
import { showsForms } from './questions.ts';

/** An older client repeats this header of the reply to `initialize`, which tells its request ids from another's. */
const CLIENT_HEADER = 'mcp-session-id';
/** Such a client says only at the start that it shows forms. Its header ends in this, so that nothing need be kept. */
const SHOWS_FORMS = '.forms';

const idSchema = z.union([z.string(), z.number()]);
const messageSchema = z.object({
  method: z.string().optional(),
  id: idSchema.optional(),
  params: z
    .object({
      requestId: idSchema.optional(),
      capabilities: z.object({ elicitation: z.record(z.string(), z.unknown()).optional() }).optional(),
    })
    .optional(),
  result: z.unknown().optional(),
});

interface Exchange {
  handler: McpHttpHandler;
  channel: ToolChannel;
  client: unknown;
  id: unknown;
  cancel: AbortController;
  prompts: HttpPrompts | undefined;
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
    const { method, id, params, result } = messageSchema.safeParse(parsedBody).data ?? {};
    const client = request.headers[CLIENT_HEADER];
    if (method === 'initialize')
      response.setHeader(
        CLIENT_HEADER,
        randomUUID() + (showsForms(params?.capabilities?.elicitation) ? SHOWS_FORMS : ''),
      );
    for (const call of this.#running) {
      if (call.channel !== channel || call.client !== client) continue;
      // A current client cancels by hanging up, and an older one with a request of its own.
      if (method === 'notifications/cancelled' && call.id === params?.requestId) call.cancel.abort();
      if (method === undefined && id !== undefined) call.prompts?.hear(id, result);
    }
    const cancel = new AbortController();
    const prompts = String(client).endsWith(SHOWS_FORMS) ? new HttpPrompts() : undefined;
    const handler = createMcpHandler(() => createMcpServer(channel, { cancelled: cancel.signal, prompts }));
    const exchange = { handler, channel, client, id, cancel, prompts };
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
