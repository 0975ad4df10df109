import { readFile, readdir } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import {
  HEARTBEAT_MS,
  TIMED_OUT,
  callIDSchema,
  operations,
  parseInput,
  serverOperations,
  sessionOperations,
  within,
  type Operation,
  type OperationName,
} from '@wheelhouse/base';
import contentDisposition from 'content-disposition';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { bearerOf, type Caller } from '../access/tokens.ts';
import { dispatch, type DispatchedName } from '../calls/dispatch.ts';
import type { McpEndpoint } from '../mcp/mcp-endpoint.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';
import { queryReader } from './app.ts';

const optionalCallID = callIDSchema.optional();

export type SessionRoute = { Params: Partial<Record<string, string>> };

/** A hook that rejects an unauthorized caller, or a query with other than these fields, before the body is read. */
export function authorizing(name: OperationName, sessions: SessionRegistry, queryFields: string[] = []) {
  const readQuery = queryReader(queryFields);
  return async (request: FastifyRequest<SessionRoute>) => {
    const token = bearerOf(request.headers.authorization);
    request.setDecorator('caller', await sessions.authorize(token, name, request.params.SessionID));
    readQuery(request);
  };
}

/** One route for each operation of the table, apart from video signalling. */
export function addOperationRoutes(app: FastifyInstance, sessions: SessionRegistry): void {
  for (const name of Object.keys({ ...serverOperations, ...sessionOperations }) as DispatchedName[]) {
    const { Http }: Operation = operations[name];
    if (!Http) continue;
    app.route<SessionRoute>({
      method: Http.Method,
      url: Http.Path,
      onRequest: authorizing(name, sessions, Http.Query),
      async handler(request, reply) {
        const { SessionID: sessionID = '', ...fromPath } = request.params;
        const body = Http.BodyField ? { [Http.BodyField]: request.body } : request.body;
        const fromUrl = { ...(request.query as object), ...fromPath };
        const input = Object.keys(fromUrl).length > 0 ? Object.assign({}, body, fromUrl) : body;
        const callID = idempotencyKeyOf(request);
        // A call with an id outlives its connection, so that a retry finds its result.
        const signal = callID === undefined ? disconnectSignal(reply) : undefined;
        const caller = request.getDecorator<Caller>('caller');
        const running = dispatch(name, input, { caller, sessions, sessionID, signal }, callID);
        if (name === 'callTool' && (await within(running, HEARTBEAT_MS)) === TIMED_OUT)
          return reply.type('application/json').send(Readable.from(keptAlive(running)));
        const result = await running;
        return result instanceof File ? sendFile(reply, result) : reply.code(Http.Status ?? 200).send(result);
      },
    });
  }
}

/** A tool may wait for a person for longer than clients and proxies bear silence. JSON may begin with spaces. */
async function* keptAlive(result: Promise<unknown>): AsyncGenerator<string> {
  do yield ' ';
  while ((await within(result, HEARTBEAT_MS)) === TIMED_OUT);
  yield JSON.stringify(await result);
}

export const idempotencyKeyOf = ({ headers }: FastifyRequest): string | undefined =>
  parseInput(optionalCallID, headers['idempotency-key'], 'Idempotency-Key');

function disconnectSignal({ raw }: FastifyReply): AbortSignal {
  const abandoned = new AbortController();
  raw.once('close', () => raw.writableEnded || abandoned.abort());
  return abandoned.signal;
}

/** A page chose these bytes, so they are never offered as anything that a browser would run. */
function sendFile(reply: FastifyReply, file: File): FastifyReply {
  return reply
    .type('application/octet-stream')
    .headers({ 'content-length': file.size, 'content-disposition': contentDisposition(file.name) })
    .send(Readable.fromWeb(file.stream() as ReadableStream));
}

/** A session's tools over MCP. The SDK is loaded by the first request. */
export function addMcpRoute(app: FastifyInstance, sessions: SessionRegistry): void {
  let endpoint: Promise<McpEndpoint> | undefined;
  app.route<SessionRoute>({
    method: ['GET', 'POST', 'DELETE'],
    url: '/v1/sessions/:SessionID/mcp',
    onRequest: authorizing('callTool', sessions),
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

const TYPES: Partial<Record<string, string>> = {
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** Serves the console's few files from memory. They hold no secret: a link's token stays in its fragment. */
export async function addConsoleRoutes(app: FastifyInstance, folder: string, embedders: string[]): Promise<void> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    `frame-ancestors ${["'self'", ...embedders].join(' ')}`,
  ].join('; ');
  const serve = (url: string, type: string, content: string) =>
    app.get(url, (_request, reply) =>
      reply
        .type(`${type}; charset=utf-8`)
        .headers({ 'content-security-policy': policy, 'referrer-policy': 'no-referrer' })
        .send(content),
    );
  for (const name of await readdir(folder)) {
    const type = TYPES[extname(name)];
    if (type) serve(`/console/${name}`, type, await readFile(join(folder, name), 'utf8'));
  }
  // The page's addresses are relative, so that it works under a proxy's path too.
  const page = await readFile(join(folder, 'index.html'), 'utf8');
  serve('/s/:SessionID', 'text/html', page);
  serve('/', 'text/html', page.replaceAll('"../console/', '"console/'));
}
