import cors from '@fastify/cors';
import { MAX_MESSAGE_BYTES, WheelhouseError } from '@wheelhouse/base';
import Fastify, {
  LogController,
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from 'fastify';
import type { OriginPolicy } from '../access/origins.ts';
import { toProblem } from '../calls/problems.ts';
import { readJson } from '../calls/read-json.ts';
import { acceptUpgrades } from '../socket/socket-route.ts';

const REQUEST_WAIT_MS = 120_000;
/** Probes and scrapers call a node by its own name. A page gains nothing here: metrics need a token. */
const ASKED_BY_ANY_NAME = new Set<string | undefined>(['/healthz', '/livez', '/metrics']);

function sendProblem(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const problem = toProblem(error, request.log);
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  reply.code(problem.status).type('application/problem+json').send(problem);
}

/** The server without its routes: what every request passes on the way in, and every failure on the way out. */
export async function createApp(
  origins: OriginPolicy,
  logger: FastifyBaseLogger | undefined,
): Promise<FastifyInstance> {
  const app = Fastify({
    loggerInstance: logger,
    logController: new LogController({ disableRequestLogging: true }),
    childLoggerFactory: (parent, bindings, options, { url = '' }) =>
      parent.child({ ...bindings, SessionID: /^\/v1\/sessions\/([\da-f-]{36})/.exec(url)?.[1] }, options),
    bodyLimit: MAX_MESSAGE_BYTES,
    requestTimeout: REQUEST_WAIT_MS,
    forceCloseConnections: true,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 1000 },
    frameworkErrors: sendProblem,
  });
  app.decorateRequest('caller', null);
  await acceptUpgrades(app);
  app.addHook('onRequest', (request, reply, done) => {
    // An upgrade that is refused loses its connection, which a proxy or another node must not keep for its next call.
    if (request.ws) reply.raw.shouldKeepAlive = false;
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    done(ASKED_BY_ANY_NAME.has(request.routeOptions.url) ? undefined : origins.refusalOf(request.headers));
  });
  if (origins.allowedOrigins.length > 0) {
    const exposedHeaders = ['content-disposition', 'mcp-session-id'];
    await app.register(cors, {
      origin: origins.allowedOrigins,
      methods: 'GET,POST,PATCH,DELETE',
      exposedHeaders,
      maxAge: 600,
    });
  }
  // Every body is JSON, whatever its label: `curl -d` calls it a form.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, async (_request: FastifyRequest, body: Buffer) =>
    readJson(body),
  );
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler(({ method, url }) => {
    throw new WheelhouseError(
      'not-found',
      `There is no ${method} ${url.slice(0, 200)}. The operations are listed in docs/http-api.md.`,
    );
  });
  return app;
}
