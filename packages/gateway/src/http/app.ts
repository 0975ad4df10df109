import { isIP, isIPv6 } from 'node:net';
import cors from '@fastify/cors';
import websocket from '@fastify/websocket';
import {
  MAX_MESSAGE_BYTES,
  WheelhouseError,
  messageOf,
  parseInput,
  parseJson,
  problemFor,
  type Problem,
} from '@wheelhouse/base';
import Fastify, {
  LogController,
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from 'fastify';
import { z } from 'zod';

export function webUrl(written: string, setting: string): URL {
  const url = URL.parse(written.trim());
  if (url && /^https?:$/.test(url.protocol) && !url.hostname.includes('*')) return url;
  throw new WheelhouseError(
    'bad-input',
    `${setting} has "${written}". Write a full address, such as https://meet.example.com.`,
  );
}

/** Keeps other sites' pages from reaching the server through a visitor's browser. */
export class OriginPolicy {
  /** The other sites that may call the server and embed the console. */
  readonly allowedOrigins: string[];
  readonly #hostnames: Set<string>;

  constructor(
    listenHost: string,
    private readonly publicUrl: URL | undefined,
    allowedOrigins: readonly string[],
  ) {
    this.allowedOrigins = allowedOrigins.map((origin) => webUrl(origin, 'WHEELHOUSE_ALLOWED_ORIGINS').origin);
    this.#hostnames = new Set(['localhost', listenHost.toLowerCase(), publicUrl?.hostname ?? 'localhost']);
  }

  refusalOf({ host = '', origin }: { host?: string; origin?: string }): WheelhouseError | undefined {
    const hostname = URL.parse(`http://${host}`)?.hostname ?? '';
    // DNS rebinding needs a name, so an address is always safe to answer.
    if (!this.#hostnames.has(hostname) && !isIP(hostname.replace(/^\[|\]$/g, ''))) {
      return new WheelhouseError(
        'forbidden',
        `This server does not answer to the host "${host}". Set WHEELHOUSE_PUBLIC_URL to the address that people use.`,
      );
    }
    if (origin === undefined || origin === this.publicUrl?.origin || this.allowedOrigins.includes(origin))
      return undefined;
    if (URL.parse(origin)?.host === host.toLowerCase()) return undefined;
    return new WheelhouseError(
      'forbidden',
      `Pages from "${origin}" may not call this server. Add that origin to WHEELHOUSE_ALLOWED_ORIGINS.`,
    );
  }
}

const MAX_NESTING = 32;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads a body or a message. An empty one is undefined. */
export function readJson(bytes: Uint8Array): unknown {
  let value: unknown;
  try {
    const text = utf8.decode(bytes);
    value = text.trim() === '' ? undefined : parseJson(text);
  } catch (error) {
    throw new WheelhouseError('bad-input', `Send one JSON object, in UTF-8. ${messageOf(error)}`);
  }
  if (nestsDeeperThan(MAX_NESTING, value)) {
    throw new WheelhouseError('bad-input', `The JSON is nested more than ${MAX_NESTING} deep. Send a flatter one.`);
  }
  return value;
}

function nestsDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => nestsDeeperThan(depth - 1, item));
}

/** Gives a hook that spells a request's query parameters as these fields, and refuses any other. */
export function queryReader(fields: string[]): (request: FastifyRequest) => void {
  const schema = z.strictObject(Object.fromEntries(fields.map((field) => [field, z.string().optional()])));
  return (request) => void (request.query = parseInput(schema, request.query, 'query parameters'));
}

/** An expected failure's message is safe to send. Anything else may hold internals, so it goes only to the log. */
export function toProblem(error: unknown, log: FastifyBaseLogger): Problem {
  if (error instanceof WheelhouseError) return problemFor(error);
  if (error instanceof Error && 'statusCode' in error) {
    if (error.statusCode === 413) {
      const message = `The body is larger than ${MAX_MESSAGE_BYTES / 1024 ** 2} MiB. Send less at a time.`;
      return problemFor(new WheelhouseError('too-large', message));
    }
    if (Number(error.statusCode) < 500) return problemFor(new WheelhouseError('bad-input', error.message));
  }
  log.error({ err: error }, 'A call failed unexpectedly.');
  const failure = new WheelhouseError(
    'unavailable',
    "The server failed to carry out this call. The server's log has the cause.",
  );
  return { ...problemFor(failure), status: 500, title: 'Internal Server Error' };
}

const REQUEST_TIMEOUT_MS = 120_000;
const CLOSE_TIMEOUT_MS = 500;
/** Probes and scrapers call a node by its own name. A page gains nothing here: metrics need a token. */
const ANY_HOST_PATHS = new Set<string | undefined>(['/healthz', '/livez', '/metrics']);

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
    requestTimeout: REQUEST_TIMEOUT_MS,
    forceCloseConnections: true,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 1000 },
    frameworkErrors: sendProblem,
  });
  app.decorateRequest('caller', null);
  const options = { maxPayload: MAX_MESSAGE_BYTES, closeTimeout: CLOSE_TIMEOUT_MS };
  // Before every hook, so that an upgrade which a hook refuses is still cleaned up.
  await app.register(websocket, {
    options,
    errorHandler(error, socket, request) {
      request.log.debug({ err: error }, 'A WebSocket failed.');
      socket.close();
    },
  });
  app.addHook('onRequest', (request, reply, done) => {
    // An upgrade that is refused loses its connection, which a proxy or another node must not keep for its next call.
    if (request.ws) reply.raw.shouldKeepAlive = false;
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    done(ANY_HOST_PATHS.has(request.routeOptions.url) ? undefined : origins.refusalOf(request.headers));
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

/** The address of a server that listens on `host`. If that is every address, it is reached at `instead`. */
export function httpUrl(host: string, port: number, instead = '127.0.0.1'): string {
  const reachable = host === '0.0.0.0' || host === '::' ? instead : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}
