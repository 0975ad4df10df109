import type { FastifyInstance } from 'fastify';
import type { Tokens } from '../access/tokens.ts';
import type { McpEndpoint } from '../mcp/mcp-endpoint.ts';
import type { SessionDirectory } from '../sessions/session-directory.ts';
import { admitting, type SessionRoute } from './operation-routes.ts';

/** A session's tools over MCP. The SDK is loaded by the first request. */
export function addMcpRoute(app: FastifyInstance, tokens: Tokens, sessions: SessionDirectory): void {
  let endpoint: Promise<McpEndpoint> | undefined;
  app.route<SessionRoute>({
    method: ['GET', 'POST', 'DELETE'],
    url: '/v1/sessions/:SessionID/mcp',
    onRequest: admitting('callTool', tokens, sessions),
    async handler(request, reply) {
      const { channel } = sessions.get(request.params.SessionID ?? '');
      const mcp = await (endpoint ??= import('../mcp/mcp-endpoint.ts').then(({ McpEndpoint }) => new McpEndpoint()));
      // Fastify sends nothing for a hijacked reply, not even the CORS headers that it has gathered.
      for (const [name, value] of Object.entries(reply.getHeaders())) if (value) reply.raw.setHeader(name, value);
      reply.hijack();
      await mcp.handle(channel, request.raw, reply.raw, request.body).catch((error: unknown) => {
        request.log.error({ err: error }, 'An MCP request failed.');
        reply.raw.destroy();
      });
    },
  });
  app.addHook('preClose', async () => (await endpoint)?.close());
}
